"""Results on stdout, as a table, CSV or JSON; messages on stderr."""

import csv
import json
import math
import sys
from collections.abc import Container, Iterable, Mapping, Sequence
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


def with_error(value: float, error: float) -> str:
    if not error > 0:
        return f"{value:.4g}"
    decimals = max(0, 1 - math.floor(math.log10(error)))
    return f"{value:.{decimals}f} ± {error:.{decimals}f}"


def print_setting(N: int, rows: int, setting: str) -> None:
    click.echo(f"N = {N}, {rows} row{'s' * (rows != 1)}, {setting}\n")


def headline(text: str, meaning: str) -> None:
    click.echo(f"{click.style(text, bold=True)}: {meaning}.")


def print_spins(name: str, x: Iterable[int]) -> None:
    click.echo(f"{name}: " + " ".join(f"{spin:+d}" for spin in x))


def print_json(value: object) -> None:
    click.echo(json.dumps(_plain(value), indent=2, allow_nan=False))


def print_json_lines(records: Iterable[Record]) -> None:
    """A list with one object a line, for a table that may not fit in memory."""
    opening = "[\n"
    for record in records:
        sys.stdout.write(opening + json.dumps(record, default=_plain))
        opening = ",\n"
    click.echo("[]" if opening == "[\n" else "\n]")


def print_csv(records: Sequence[Record]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows(records[:1])
    writer.writerows([_cell(value) for value in record.values()] for record in records)


def aligned(rows: Sequence[Sequence[str]], left: Container[int] = ()) -> list[str]:
    """Lines in which the cells stand in columns, set to the right but for those in `left`."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    layout = "  ".join(f"{{:{'<' if i in left else '>'}{width}}}" for i, width in enumerate(widths))
    return [layout.format(*row) for row in rows]


def charted(lines: Sequence[str], charts: Sequence[str]) -> list[str]:
    """The first line is the heading, and each line has a chart beside it."""
    heading, *rest = (f"{a}  {b}".rstrip() for a, b in zip(lines, charts, strict=True))
    return [click.style(heading, bold=True), *rest]


def print_table(records: Sequence[Record], title: str = "", digits: int = 6) -> None:
    if title:
        click.secho(title, bold=True)
    if records:
        rows = [[_cell(value, f".{digits}g") for value in record.values()] for record in records]
        first = enumerate(records[0].values())
        words = [i for i, value in first if isinstance(value, str) and value[:1].isalpha()]
        heading, *lines = aligned([list(records[0]), *rows], left=words)
        click.echo("\n".join([click.style(heading, bold=True), "─" * len(heading), *lines]))


def print_records(
    records: Sequence[Record], output_format: str, title: str = "", digits: int = 6
) -> None:
    if output_format == "json":
        print_json(records)
    elif output_format == "csv":
        print_csv(records)
    else:
        print_table(records, title, digits)
