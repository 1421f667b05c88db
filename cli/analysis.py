"""What the commands that analyse trials share: their inputs, and tables for each experiment."""

from collections.abc import Callable
from decimal import Decimal
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from capacity.model.experiment import DISORDERS, MODELS

from . import options
from .output import Record, print_records, print_table

if TYPE_CHECKING:
    import pandas as pd

Command = Callable[..., None]

_PARAMETERS = [
    click.argument("files", nargs=-1, type=options.PATH),
    click.option("--reference", is_flag=True, help="Read the shipped data in place of FILES."),
    click.option("--model", type=click.Choice(MODELS), help="Only this model."),
    click.option("--disorder", type=click.Choice(DISORDERS), help="Only this law of the rows."),
    click.option("--kappa", metavar="K", help="Only this margin."),
    click.option("--N", "sizes", metavar="SIZES", help="Only these sizes: 24, 8,12,16 or 8:40:4."),
    click.option("--parity", type=click.Choice(["even", "odd"]), help="Only even or odd N."),
    options.output_format,
]


def reads_trials(run: Command) -> Command:
    """Adds the shared parameters, and calls `run(files, only, output_format, …)`."""

    @wraps(run)
    def command(files: tuple[Path, ...], reference: bool, **rest: Any) -> None:  # noqa: ANN401
        from capacity.analysis.shipped import reference_files

        if reference == bool(files):
            raise click.UsageError("give either FILES or --reference")
        given = {name: rest.pop(name) for name in ("model", "disorder", "kappa")}
        experiment = {name: value for name, value in given.items() if value is not None}
        only = {name: rest.pop(name) for name in ("parity", "sizes")}
        chosen = reference_files(**experiment) if reference else files
        run(files=chosen, only=experiment | only, **rest)

    for parameter in reversed(_PARAMETERS):
        command = parameter(command)
    return command


def records(table: "pd.DataFrame") -> list[Record]:
    if "kappa" in table:
        table = table.assign(kappa=table["kappa"].map(Decimal))
    return [dict(zip(table.columns, row, strict=True)) for row in table.itertuples(index=False)]


def print_by_series(table: "pd.DataFrame", output_format: str) -> None:
    """For the eye, one table a series under its name. Otherwise one flat table."""
    from capacity.analysis.selection import EXPERIMENT, split

    if output_format != "table":
        print_records(records(table), output_format)
        return
    for place, (series, rows) in enumerate(split(table).items()):
        if place:
            click.echo()
        print_table(records(rows.drop(columns=EXPERIMENT)), str(series), digits=5)
