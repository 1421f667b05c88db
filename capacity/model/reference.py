"""The definition of the model in naive exact arithmetic. It shares no step with the engines."""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from capacity.errors import InputError
from capacity.model.experiment import Kappa, Model, parse_kappa, parse_model
from capacity.model.patterns import MatrixLike, Number, as_patterns

MAX_NAIVE_N = 20


def _whole_numbers(row: Iterable[Number]) -> tuple[list[int], int]:
    ratios = [entry.as_integer_ratio() for entry in row]
    scale = math.lcm(*(denominator for _, denominator in ratios))
    return [numerator * scale // denominator for numerator, denominator in ratios], scale


def _satisfies(fields: NDArray[Any], margin: Fraction, N: int, model: Model) -> NDArray[np.bool_]:
    """Compares fields with margin·√N through t ↦ t·|t|, which keeps order and clears the root."""
    left = fields * np.abs(fields) * margin.denominator**2
    right = margin.numerator * abs(margin.numerator) * N
    return np.asarray(np.abs(left) <= right if model == "symmetric" else left >= right, dtype=bool)


def rows_satisfied(G: MatrixLike, x: ArrayLike, kappa: Kappa = 0, model: str = "halfspace") -> int:
    """How many of G's leading rows x satisfies."""
    G, model, margin = as_patterns(G), parse_model(model), Fraction(parse_kappa(kappa))
    spins = np.asarray(x).tolist()
    if np.shape(spins) != G.shape[1:] or not set(spins) <= {-1, 1}:
        raise InputError(f"x must be {G.shape[1]} spins, each +1 or −1")
    for M, row in enumerate(G):
        entries, scale = _whole_numbers(row.tolist())
        field = sum(entry * int(spin) for entry, spin in zip(entries, spins, strict=True))
        if not _satisfies(np.array([field], dtype=object), margin * scale, len(spins), model)[0]:
            return M
    return len(G)


def naive_counts(G: MatrixLike, kappa: Kappa = 0, model: str = "halfspace") -> list[int]:
    """Z(0) … Z(M_N), from the field of every configuration on every row."""
    G, model, margin = as_patterns(G), parse_model(model), Fraction(parse_kappa(kappa))
    N = G.shape[1]
    if N > MAX_NAIVE_N:
        raise InputError(f"the naive reference ends at N = {MAX_NAIVE_N}")
    alive = np.arange(2**N)
    counts = []
    for row in G:
        counts.append(len(alive))
        entries, scale = _whole_numbers(row.tolist())
        fields = np.zeros(1, dtype=object)
        for entry in entries:
            fields = np.concatenate([fields - entry, fields + entry])
        alive = alive[_satisfies(fields[alive], margin * scale, N, model)]
        if not len(alive):
            return counts
    return [*counts, len(alive)]
