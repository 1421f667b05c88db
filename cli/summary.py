from pathlib import Path
from typing import TYPE_CHECKING

import click

from .analysis import print_by_series, reads_trials

if TYPE_CHECKING:
    from capacity.analysis.selection import Selection


@click.command("summary")
@reads_trials
def command(files: list[Path], only: "Selection", plot: Path | None, output_format: str) -> None:
    """Mean, variance and quantiles of M_N, and the capacity M_N/N.

    FILES are trial files, histogram files, or tables with the columns N,M_N[,trials].

    \b
    Example:
      capacity summary --reference --plot summary.png
    """
    from capacity.analysis.summaries import summary

    table = summary(files, **only)
    if plot:
        from capacity.presentation.style import save_figure
        from capacity.presentation.trial_plots import summary_figure

        save_figure(summary_figure(table), plot)
    print_by_series(table, output_format)
