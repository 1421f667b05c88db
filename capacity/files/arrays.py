"""Matrices in the formats that state their own shape: NumPy's .npy and Matrix Market."""

import io
import math
from decimal import Decimal
from tokenize import TokenError
from typing import BinaryIO

import numpy as np
from numpy.lib import format as npy

from capacity.errors import InputError
from capacity.files.tables import Row, Table
from capacity.model.instances import MAX_ENTRIES
from capacity.model.patterns import Patterns, as_patterns

MAX_TEXT_ENTRIES = 5_000_000


def read_npy(stream: BinaryIO, name: str) -> Patterns:
    try:
        old = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if old else npy.read_array_header_2_0
        shape, by_columns, dtype = read_header(stream)
        if dtype.kind not in "biuf" or not 0 <= math.prod(shape) <= MAX_ENTRIES:
            raise ValueError(f"it must hold at most {MAX_ENTRIES:,} real numbers")
        array = np.empty(shape, dtype, order="F" if by_columns else "C")
        if stream.readinto(array.ravel("K").view(np.uint8)) < array.nbytes or stream.read(1):
            raise ValueError("it is cut short, or more follows the array")
        return as_patterns(array)
    except (ValueError, TypeError, SyntaxError, TokenError, MemoryError) as error:
        raise InputError(
            f"{name} is not a usable .npy file: {str(error).splitlines()[0]}"
        ) from None


def read_matrix_market(table: Table, lines: list[Row]) -> Patterns:
    """SciPy would round the entries, so it places their serial numbers instead."""
    from scipy.io import mmread

    banner = lines[0].text.lower()
    size, *rows = (row for row in lines if any(row.cells) and not row.comment)
    places, valued = 2 * ("coordinate" in banner), "pattern" not in banner
    if (
        math.prod(table.whole_number(table.fit(size, 2 + places // 2), at) for at in (0, 1))
        > MAX_TEXT_ENTRIES
    ):
        raise table.error(size, f"the limit is {MAX_TEXT_ENTRIES:,} entries; use a .npy file")
    rows = [table.fit(row, places + valued) for row in rows]
    values = [table.number(row, places) if valued else Decimal(1) for row in rows]
    body = (" ".join([*row.cells[:places], str(at)]) for at, row in enumerate(rows, 1))
    banner = banner.replace("matrixmarket", "MatrixMarket").replace("pattern", "integer")
    try:
        placed = mmread(io.StringIO("\n".join([banner, " ".join(size.cells), *body, ""])))
        if places and placed.nnz != placed.tocsr().nnz:
            raise ValueError("an entry is given twice")
    except (ValueError, OverflowError, MemoryError) as error:
        raise InputError(f"{table.name} is not a usable Matrix Market file: {error}") from None
    # A skew-symmetric matrix has negative serial numbers, which count from the end.
    entries = np.array([Decimal(0), *values, *(value.copy_negate() for value in values[::-1])])
    return as_patterns(entries[(placed.toarray() if places else placed).astype(int)])
