import json
import sys
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

import click

from . import options

if TYPE_CHECKING:
    import pandas as pd


def _print_json(pieces: "Iterable[pd.DataFrame]") -> None:
    """One object a line, as the table may not fit in memory."""
    opening = "[\n"
    for piece in pieces:
        kappa = Decimal(piece["kappa"].iloc[0])
        piece["kappa"] = float(kappa) if Decimal(repr(float(kappa))) == kappa else str(kappa)
        sys.stdout.write(opening + ",\n".join(map(json.dumps, piece.to_dict("records"))))
        opening = ",\n"
    click.echo("[]" if opening == "[\n" else "\n]")


@click.command("counts")
@click.argument("files", nargs=-1, required=True, type=options.PATH)
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "csv", "json"]),
    default="csv",
    show_default=True,
    help="How to print the result.",
)
def command(files: tuple[Path, ...], output_format: str) -> None:
    """Export Z(M) from trial files, one row for each trial and M.

    \b
    Example:
      capacity counts run.csv > counts.csv
    """
    from capacity.campaigns.frames import iter_counts

    pieces = iter_counts(files)
    if output_format == "json":
        _print_json(piece for piece in pieces if len(piece))
        return
    first = True
    for piece in pieces:
        if output_format == "csv":
            piece.to_csv(sys.stdout, index=False, header=first, lineterminator="\n")
        elif len(piece):
            click.echo(piece.to_string(index=False))
        first = False
