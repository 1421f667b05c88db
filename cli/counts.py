import sys
from pathlib import Path

import click

from . import options
from .analysis import records
from .output import print_json_lines, print_table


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
    from capacity.storage.frames import iter_counts

    pieces = iter_counts(files)
    if output_format == "json":
        print_json_lines(record for piece in pieces for record in records(piece))
        return
    for place, piece in enumerate(pieces):
        if output_format == "csv":
            piece.to_csv(sys.stdout, index=False, header=not place, lineterminator="\n")
        else:
            print_table(records(piece))
