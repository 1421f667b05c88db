"""`capacity report`: a campaign as one page."""

from pathlib import Path
from typing import Any

import click

import capacity

from . import options
from .analysis import files_or_reference, load, table_options
from .output import note


@click.command("report")
@files_or_reference
@table_options
@click.option("--out", type=options.PATH, required=True, metavar="FILE.html", help="The page.")
def command(files: tuple[Path, ...], reference: bool, out: Path, **hints: Any) -> None:  # noqa: ANN401
    """Write one self-contained page on a campaign.

    It has what was run and how to rerun it, the summary, the probability curves, and, where the
    trials support them, the entropy and the extrapolation.

    FILES are trial files, histogram files, or tables with the columns N,M_N[,trials].
    --model, --disorder and --kappa choose the experiment of --reference, or supply what a table
    lacks.

    \b
    Example:
      capacity report trials.csv --out report.html
    """
    results = load(files, reference, hints)
    if files:
        results.refuse_unused(hints)
    capacity.write_report(results, out)
    note(f"Wrote {out}; open it in any browser.")
