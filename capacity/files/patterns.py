"""A user's pattern matrix, from a text table, a Matrix Market file or a .npy file."""

import io
import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy

from capacity.errors import InputError
from capacity.files.account import PatternFile
from capacity.files.datasets import Wishes, from_array, from_layout
from capacity.files.layout import TableLayout
from capacity.files.tables import Row, Table, display_name, open_bytes
from capacity.model.instances import MAX_ENTRIES
from capacity.model.labels import Classes
from capacity.model.patterns import Patterns, as_patterns

MAX_TEXT_ENTRIES, MAX_LINES, MAX_MEGABYTES = 5_000_000, 1_000_000, 150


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
    """The matrix in the file at `path`, or in stdin for "-", and the account of what was read.

    Text gives an array of Decimals, so 0.1 stays one tenth. `labels` is "first", "last", "none", or
    the name or number of the column whose class gives each row its sign. `classes` picks two, as
    (−1, +1). `bias` adds a column of ones, and `ignore` leaves columns out. `header` and `index`
    say whether the table has column and row names; left at None, a doubt raises InputError.
    """
    name, wishes = display_name(path), Wishes(labels, classes, bias, ignore)
    with open_bytes(path) as stream:
        if stream.peek(6).startswith(npy.MAGIC_PREFIX):
            G = _read_npy(stream, name)
        else:
            lines = _all_lines(table := Table(stream, name))
            if not lines[0].text.lower().lstrip("% ").startswith("matrixmarket"):
                return from_layout(TableLayout(table, lines, header, index), wishes)
            G = _read_matrix_market(table, lines)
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
    """The matrix alone from `read_pattern_file`, which takes `path`, `labels` and the `options`.

    `note` is called with the account of what was read, so `note=print` shows it.
    """
    read = read_pattern_file(path, labels, **options)
    for message in [*str(read.account).splitlines(), *read.account.doubts]:
        note(message)
    return read.G


def _all_lines(table: Table) -> list[Row]:
    lines, entries, size = [], 0, 0
    for row in table.lines:
        lines.append(row)
        entries, size = entries + len(row.cells), size + len(row.text)
        if entries > MAX_TEXT_ENTRIES or len(lines) > MAX_LINES or size > MAX_MEGABYTES * 10**6:
            limits = f"{MAX_TEXT_ENTRIES:,} entries, {MAX_LINES:,} lines or {MAX_MEGABYTES} MB"
            raise InputError(f"{table.name} has over {limits} of text; use a .npy file")
    return lines


def _read_npy(stream: io.BufferedReader, name: str) -> Patterns:
    try:
        old = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
        shape, by_columns, dtype = read_header(stream)
        if dtype.kind not in "biuf" or math.prod(shape) > MAX_ENTRIES:
            raise ValueError(f"it must hold at most {MAX_ENTRIES:,} real numbers")
        array = np.empty(shape, dtype, order="F" if by_columns else "C")
        if stream.readinto(array.ravel("K").view(np.uint8).data) < array.nbytes or stream.read(1):
            raise ValueError("it is cut short, or more follows the array")
        return as_patterns(array)
    except (ValueError, TypeError, SyntaxError, TokenError, MemoryError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"{name} is not a usable .npy file: {cause}") from None


def _read_matrix_market(table: Table, lines: list[Row]) -> Patterns:
    """SciPy would round the entries to floats, so it places their serial numbers instead."""
    from scipy.io import mmread
    from scipy.sparse import coo_array

    banner = lines[0].text.replace("pattern", "integer")
    size, *rows = (row for row in lines if any(row.cells) and not row.comment)
    places, valued = 2 * ("coordinate" in banner.lower()), banner == lines[0].text
    if math.prod(table.number(size, at) for at in range(len(size.cells))[:2]) > MAX_TEXT_ENTRIES:
        raise table.error(size, f"the limit is {MAX_TEXT_ENTRIES:,} entries; use a .npy file")
    rows = [table.fit(row, places + valued) for row in rows]
    values = [table.number(row, places) if valued else Decimal(1) for row in rows]
    body = (" ".join([*row.cells[:places], str(at)]) for at, row in enumerate(rows, 1))
    try:
        placed = coo_array(mmread(io.BytesIO("\n".join([banner, size.text, *body, ""]).encode())))
        if placed.nnz != placed.tocsr().nnz:
            raise ValueError("an entry is given twice")
    except (ValueError, OverflowError, MemoryError) as error:
        raise InputError(f"{table.name} is not a usable Matrix Market file: {error}") from None
    # A skew-symmetric matrix has negative serial numbers, which count from the end.
    entries = np.array([Decimal(0), *values, *(value.copy_negate() for value in values[::-1])])
    return as_patterns(entries[placed.toarray().astype(int)])
