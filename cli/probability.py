from pathlib import Path
from typing import TYPE_CHECKING

import click

from .analysis import print_by_series, reads_trials
from .plotting import Plot, plot_options

if TYPE_CHECKING:
    from capacity.analysis.selection import Selection


@click.command("probability")
@click.option(
    "--alpha",
    "alphas",
    multiple=True,
    metavar="A",
    help="A density α, exactly as typed; may be repeated.  [default: the whole curve]",
)
@click.option(
    "--confidence", default=0.95, show_default=True, help="Level of the interval [low, high]."
)
@reads_trials
@plot_options("curves", "collapse")
def command(
    files: list[Path],
    only: "Selection",
    plot: Plot | None,
    output_format: str,
    alphas: tuple[str, ...],
    confidence: float,
) -> None:
    """P(M_N/N ≥ α), with exact binomial intervals.

    FILES are trial files, histogram files, or tables with the columns N,M_N[,trials].
    The plot always shows the whole curves.

    \b
    Example:
      capacity probability --reference --alpha 0.75 --alpha 0.9 --N 16,32,64
    """
    from capacity.analysis.probabilities import check_request, probability
    from capacity.storage.results import load_results

    check_request(alphas, confidence)
    results = load_results(files)
    table = probability(results, alphas, confidence=confidence, **only)
    if plot:
        from capacity.presentation.trial_plots import probability_figure

        plot.save(probability_figure, probability(results, confidence=confidence, **only))
    print_by_series(table, output_format)
