"""A user's matrix: checking it, and writing each constraint in whole numbers."""

import math
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from capacity.errors import InputError
from capacity.model.experiment import MAX_DECIMAL_EXPONENT, Model, least_field

Number = int | float | Decimal | Fraction
# Lists, DataFrames and arrays of any real type, Decimals and Fractions included.
MatrixLike = Any
Patterns = NDArray[Any]

LARGEST_EXACT_INTEGER = 2**53


def _exact_entry(value: object, row: int, column: int) -> Number:
    place = f"row {row + 1}, column {column + 1}"
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Decimal):
        if value.is_finite() and value and abs(value.adjusted()) > MAX_DECIMAL_EXPONENT:
            raise InputError(f"{place} has an exponent beyond ±{MAX_DECIMAL_EXPONENT}")
        if value.is_finite():
            return value
    elif isinstance(value, float | np.floating):
        if np.isfinite(value):
            return Fraction(*value.as_integer_ratio())
    elif isinstance(value, int | Fraction):
        return value
    raise InputError(f"{place} is {value!r}, not a finite real number")


def as_patterns(G: MatrixLike) -> Patterns:
    """G as a float64 matrix where that loses nothing, and else as a matrix of exact numbers."""
    if np.ma.is_masked(G):
        raise InputError("the matrix has masked entries; fill them or drop their rows")
    try:
        matrix = np.asarray(G)
    except ValueError:
        raise InputError("the rows of the matrix differ in length") from None
    if matrix.ndim != 2 or not matrix.size:
        raise InputError(
            f"the matrix needs a row for each constraint and a column for each spin, "
            f"at least one of each; its shape is {matrix.shape}"
        )
    if matrix.dtype.kind in "biuf" and matrix.dtype.itemsize <= 8:
        floats = np.asarray(matrix, dtype=np.float64, order="C")
        largest = np.abs(floats).max()
        # Large integers may have been rounded, here or when NumPy joined them with floats.
        given_as_floats = isinstance(G, np.ndarray) and matrix.dtype.kind == "f"
        if largest < (np.inf if given_as_floats else LARGEST_EXACT_INTEGER):
            return floats
    # A DataFrame must be converted column by column, or its integers pass through floats.
    entries = np.array(G.astype(object) if hasattr(G, "astype") else G, dtype=object)
    for (row, column), value in np.ndenumerate(entries):
        entries[row, column] = _exact_entry(value, row, column)
    return entries


def integer_constraint(
    row: Iterable[Number], kappa: Decimal, model: Model
) -> tuple[list[int], int]:
    """Coprime integers a and the tightest b such that x satisfies the row just when a·x ≥ b.

    The symmetric model also needs −a·x ≥ b.
    """
    ratios = [entry.as_integer_ratio() for entry in row]
    common = math.lcm(*(denominator for _, denominator in ratios))
    a = [numerator * (common // denominator) for numerator, denominator in ratios]
    divisor = math.gcd(*a) or 1
    a = [entry // divisor for entry in a]
    b = least_field(kappa, len(a), model, Fraction(common, divisor))
    # a·x has the parity of Σa for every x.
    return a, b + (b - sum(a)) % 2
