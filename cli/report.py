"""`capacity report`: a campaign as one page."""

from pathlib import Path

import click

import capacity

from . import options
from .output import note


@click.command("report")
@click.argument("files", nargs=-1, type=options.PATH)
@click.option("--reference", is_flag=True, help="Read the shipped data in place of FILES.")
@options.model
@options.disorder
@options.kappa
@click.option("--out", type=options.PATH, required=True, metavar="FILE.html", help="The page.")
def command(files: tuple[Path, ...], reference: bool, out: Path, **experiment: str) -> None:
    """Write one self-contained page on a campaign.

    It has what was run and how to rerun it, the summary, the probability curves, and, where the
    trials support them, the entropy and the extrapolation.

    FILES are trial files, histogram files, or tables with the columns N,M_N[,trials].
    --model, --disorder and --kappa choose the experiment of --reference.

    \b
    Example:
      capacity report trials.csv --out report.html
    """
    from capacity.analysis.shipped import reference_files

    if reference == bool(files):
        raise click.UsageError("give either FILES or --reference")
    if files:
        options.refuse(experiment, "needs --reference; a report covers all of FILES")
    capacity.write_report(files or reference_files(**experiment), out)
    note(f"Wrote {out}; open it in any browser.")
