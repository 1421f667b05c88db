"""A user's pattern matrix, from a text table, a Matrix Market file or a .npy file."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from capacity.errors import InputError
from capacity.files.account import PatternFile
from capacity.files.arrays import MAX_TEXT_ENTRIES, read_matrix_market, read_npy
from capacity.files.datasets import Wishes, from_array, from_layout
from capacity.files.layout import Layout
from capacity.files.tables import Row, Table, display_name, open_bytes
from capacity.model.labels import Classes
from capacity.model.patterns import Patterns

MAX_LINES = 1_000_000


def read_pattern_file(
    path: Path | str,
    labels: str | None = None,
    *,
    classes: Classes | None = None,
    bias: bool = False,
    ignore: Sequence[str] = (),
    header: bool | None = None,
    index: bool | None = None,
) -> PatternFile:
    """The matrix in a file, or in stdin for "-", and the account of what was read.

    Text gives an array of Decimals, so 0.1 stays one tenth. `labels` is "first", "last", "none",
    or the name or number of the column whose class gives each row its sign. `classes` picks two,
    as (−1, +1). `bias` adds a column of ones, and `ignore` leaves columns out. `header` and `index`
    say whether the table has column and row names; left at None, a doubt raises InputError.
    """
    name, wishes = display_name(path), Wishes(labels, classes, bias, ignore)
    with open_bytes(path) as stream:
        if stream.peek(6).startswith(np.lib.format.MAGIC_PREFIX):
            G = read_npy(stream, name)
        else:
            lines = _all_lines(table := Table(stream, name))
            if not lines[0].text.lower().lstrip("% ").startswith("matrixmarket"):
                return from_layout(Layout(table, lines, header, index, wishes.names), wishes)
            G = read_matrix_market(table, lines)
    if header or index or ignore:
        raise InputError(f"{name} is a bare matrix, so --header, --index and --ignore do not apply")
    return from_array(G, name, wishes)


def read_patterns(
    path: Path | str,
    labels: str | None = None,
    *,
    note: Callable[[str], None] = lambda message: None,
    **options: Any,  # noqa: ANN401
) -> Patterns:
    """The matrix alone from `read_pattern_file`, with its options. `note` is told the account."""
    read = read_pattern_file(path, labels, **options)
    for message in [*str(read.account).splitlines(), *read.account.doubts]:
        note(message)
    return read.G


def _all_lines(table: Table) -> list[Row]:
    lines, entries, size = [], 0, 0
    for row in table.lines:
        lines.append(row)
        entries, size = entries + len(row.cells), size + len(row.text)
        if entries > MAX_TEXT_ENTRIES or len(lines) > MAX_LINES or size > 30 * MAX_TEXT_ENTRIES:
            limits = f"{MAX_TEXT_ENTRIES:,} entries, {MAX_LINES:,} lines and 150 MB"
            raise InputError(f"{table.name} is past the limits for text, {limits}; use a .npy file")
    return lines
