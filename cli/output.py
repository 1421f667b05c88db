"""Results on stdout, as a table, CSV or JSON; messages on stderr."""

import csv
import json
import math
import sys
from collections.abc import Mapping, Sequence
from decimal import Decimal

import click

Record = Mapping[str, object]


def note(message: str) -> None:
    click.echo(message, err=True)


def _plain(value: object) -> object:
    """The value in JSON's terms, which have no NaN (null) or infinity ("inf", "-inf")."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Decimal):
        return float(value) if Decimal(repr(float(value))) == value else str(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def _cell(value: object, float_format: str = "") -> str:
    if isinstance(value, Decimal):
        return str(value)
    value = _plain(value)
    if isinstance(value, list):
        return " ".join(_cell(item, float_format) for item in value)
    if isinstance(value, float):
        return format(value, float_format)
    return "" if value is None else str(value)


def print_json(value: object) -> None:
    click.echo(json.dumps(_plain(value), indent=2, allow_nan=False))


def print_csv(records: Sequence[Record]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows(records[:1])
    writer.writerows([_cell(value) for value in record.values()] for record in records)


def print_table(records: Sequence[Record], title: str = "", digits: int = 6) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, value in records[0].items() if records else ():
        words = isinstance(value, str) and value[:1].isalpha()
        table.add_column(Text(name), justify="left" if words else "right")
    for record in records:
        table.add_row(*(Text(_cell(value, f".{digits}g")) for value in record.values()))
    if title:
        click.secho(title, bold=True)
    # A narrow terminal may wrap a line, but must never cut a number short.
    Console(width=10_000).print(table)


def print_records(
    records: Sequence[Record], output_format: str, title: str = "", digits: int = 6
) -> None:
    if output_format == "json":
        print_json(records)
    elif output_format == "csv":
        print_csv(records)
    else:
        print_table(records, title, digits)
