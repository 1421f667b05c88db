"""A pattern matrix as the engines take it: constraints a·x ≥ b in digits of base 2^56.

digits[row, limb] holds one digit of each of a_1 … a_N and of b, the leading digits first. Each row
is scaled by a power of two to fill its leading digits, which are all that the fast filters read.
"""

from decimal import Decimal
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from capacity.errors import InputError
from capacity.model.experiment import Model, least_field
from capacity.model.patterns import Patterns, integer_constraint

Digits = NDArray[np.int64]

DIGIT_BITS = 56
# Leading digits of a stay within 2^LEAD_BITS, so 96 of them and this bound sum within 64 bits.
LEAD_BITS = 54
BOUND_BITS = 61
MAX_DIGITS = 2**27


def _split(value: int, limbs: int) -> list[int]:
    lower = [value >> DIGIT_BITS * limb & (1 << DIGIT_BITS) - 1 for limb in range(limbs - 1)]
    return [value >> DIGIT_BITS * (limbs - 1), *reversed(lower)]


def clamp_bound(b: int, limbs: int = 1) -> int:
    """No field reaches the clamp, so a bound beyond it passes or fails every x either way."""
    limit = 1 << BOUND_BITS + DIGIT_BITS * (limbs - 1)
    return max(-limit, min(b, limit))


def _exact_digits(a: list[int], b: int) -> list[tuple[int, ...]]:
    bits = max(map(abs, a)).bit_length()
    extra_limbs, shift = divmod(LEAD_BITS - bits, DIGIT_BITS)
    limbs = 1 - extra_limbs
    values = [*(entry << shift for entry in a), clamp_bound(b << shift, limbs)]
    return list(zip(*(_split(value, limbs) for value in values), strict=True))


def _float_digits(G: Patterns, kappa: Decimal, model: Model) -> tuple[Digits, NDArray[np.bool_]]:
    """Two digits an entry, all rows at once, and which rows these digits serve."""
    rows, N = G.shape
    shifts = LEAD_BITS - np.frexp(np.abs(G).max(axis=1))[1]
    with np.errstate(under="ignore"):
        scaled = np.ldexp(G, shifts[:, None])
    fraction, lead = np.modf(scaled)
    digits = np.zeros((rows, 2, N + 1), dtype=np.int64)
    digits[:, 0, :N] = lead
    digits[:, 1, :N] = fraction * 2.0**DIGIT_BITS
    for shift in set(shifts.tolist()) if kappa else ():
        b = least_field(kappa, N, model, Fraction(2) ** (shift + DIGIT_BITS))
        digits[shifts == shift, :, N] = _split(clamp_bound(b, 2), 2)
    # An entry of at least 2^(52 − DIGIT_BITS) has all its 53 bits within the two digits.
    fits = ((np.abs(scaled) >= 2.0 ** (52 - DIGIT_BITS)) | (G == 0)).all(axis=1)
    # A row with no second digit may be small integers in disguise, whose ties are many and
    # cost nothing once the common factor is taken out.
    return digits, fits & fraction.any(axis=1)


def to_digits(G: Patterns, kappa: Decimal, model: Model) -> Digits:
    rows, N = G.shape
    if G.dtype == object:
        digits, done = np.zeros((rows, 1, N + 1), dtype=np.int64), np.zeros(rows, dtype=bool)
    else:
        digits, done = _float_digits(G, kappa, model)
    for row in np.flatnonzero(~done):
        limbs = _exact_digits(*integer_constraint(G[row].tolist(), kappa, model))
        if len(limbs) > digits.shape[1]:
            if rows * len(limbs) * (N + 1) > MAX_DIGITS:
                raise InputError(
                    f"row {row + 1} spans so many digits that {rows} such rows would need "
                    f"over {MAX_DIGITS * 8 >> 30} GiB; pass fewer rows"
                )
            digits = np.pad(digits, [(0, 0), (0, len(limbs) - digits.shape[1]), (0, 0)])
        digits[row] = 0
        digits[row, : len(limbs)] = limbs
    return digits
