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
    """The mean of log Z/N against α, beside the annealed and replica-symmetric values.

    FILES are trial files with counts. Instances with Z = 0 have no logarithm: they are left
    out of the mean, and the column `unsolvable` gives their share. Also gives the variance of
    log Z, and the α at which each size's curve would reach zero.

    \b
    Example:
      capacity entropy --reference --N 24 --plot entropy.png
    """
    from capacity.analysis.entropies import SIZE, entropy

    table = entropy(files, **only)
    if plot:
        from capacity.presentation.trial_plots import entropy_figure

        plot.save(entropy_figure, table)
    if output_format == "table":
        zeros = ["zero", "zero_error"]
        print_by_series(table.drop(columns=zeros), output_format)
        click.echo()
        print_by_series(table[SIZE + zeros].drop_duplicates(SIZE), output_format)
    else:
        print_by_series(table, output_format)
    note(
        "entropy: mean of log Z/N in nats, over instances with Z > 0. variance: of their log Z.\n"
        "unsolvable: share with Z = 0. zero: the α at which the curve's tangent reaches 0; it "
        "tends to lie above α⋆."
    )
