from typing import TYPE_CHECKING

import click

from .analysis import print_by_series, reads_trials
from .plotting import Plot, plot_options

if TYPE_CHECKING:
    from capacity.analysis.selection import Selection
    from capacity.storage.results import Results


@click.command("summary")
@plot_options("capacity", "variance")
@reads_trials
def command(files: "Results", only: "Selection", plot: Plot | None, output_format: str) -> None:
    """Mean, variance and quantiles of M_N, and the capacity M_N/N.

    FILES are trial files, histogram files, or tables with the columns N,M_N[,trials].

    \b
    Example:
      capacity summary --reference --plot summary.png
    """
    from capacity.analysis.summaries import summary

    table = summary(files, **only)
    if plot:
        from capacity.presentation.trial_plots import summary_figure

        plot.save(summary_figure, table)
    print_by_series(table, output_format)
