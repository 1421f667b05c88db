from typing import TYPE_CHECKING

import click

from .analysis import print_by_series, reads_trials
from .output import note
from .plotting import Plot, plot_options

if TYPE_CHECKING:
    from capacity.analysis.selection import Selection
    from capacity.storage.results import Results


@click.command("entropy")
@plot_options("entropy", "unsolvable")
@reads_trials
def command(files: "Results", only: "Selection", plot: Plot | None, output_format: str) -> None:
    """The mean of log Z/N against α, beside the annealed line.

    FILES are trial files with counts. Instances with Z = 0 have no logarithm: they are left
    out of the mean, and the column `empty` gives their share.

    \b
    Example:
      capacity entropy --reference --N 24 --plot entropy.png
    """
    from capacity.analysis.entropies import entropy

    table = entropy(files, **only)
    if plot:
        from capacity.presentation.trial_plots import entropy_figure

        plot.save(entropy_figure, table)
    print_by_series(table, output_format)
    note("entropy: mean of log Z/N in nats, over instances with Z > 0. empty: share with Z = 0.")
