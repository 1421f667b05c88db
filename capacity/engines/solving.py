"""Exact answers for one matrix."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from capacity.engines._rows import MatrixRows
from capacity.engines.digits import to_digits
from capacity.engines.limits import (
    MAX_LISTED_SOLUTIONS,
    MAX_SUMMED_SOLUTIONS,
    Counts,
    check_size,
    resolve_counts,
    resolve_threads,
)
from capacity.engines.problem import Problem
from capacity.engines.team import Progress
from capacity.errors import InputError
from capacity.model.experiment import Kappa, parse_kappa, parse_model
from capacity.model.instances import check_whole
from capacity.model.patterns import MatrixLike, Patterns, as_patterns


@dataclass(frozen=True, eq=False)
class Result:
    """`counts[i]` is Z(counts_from + i), up to Z(M_N). `witness` satisfies the first M_N rows.

    When `all_satisfied`, the rows ran out first, and more rows could only raise M_N.
    """

    N: int
    rows: int
    M_N: int
    all_satisfied: bool
    witness: NDArray[np.int64]
    counts_from: int | None
    counts: list[int]


@dataclass(frozen=True, eq=False)
class Barycentre:
    """The mean of the Z solutions."""

    Z: int
    mean: NDArray[np.float64]


def _problem(
    G: Patterns, kappa: Kappa, model: str, threads: int | None, progress: Progress | None
) -> Problem:
    check_size(G.shape[1])
    threads = resolve_threads(threads)
    digits = to_digits(G, parse_kappa(kappa), parse_model(model))
    return Problem(G.shape[1], lambda: MatrixRows(digits, model == "symmetric"), threads, progress)


def solve(
    G: MatrixLike,
    kappa: Kappa = 0.0,
    model: str = "halfspace",
    counts: Counts = "all",
    threads: int | None = 1,
    progress: Progress | None = None,
) -> Result:
    G = as_patterns(G)
    rows, N = G.shape
    problem = _problem(G, kappa, model, threads, progress)
    first = resolve_counts(counts, N)
    team = problem.enumerate()
    found = [] if first is None else team.counts[first:]
    return Result(N, rows, team.best, team.best == rows, team.witness, first, found)


def solutions(
    G: MatrixLike,
    rows: int | None = None,
    kappa: Kappa = 0.0,
    model: str = "halfspace",
    threads: int | None = 1,
    progress: Progress | None = None,
) -> NDArray[np.int8]:
    G = as_patterns(G)
    problem = _problem(G, kappa, model, threads, progress)
    team = problem.enumerate()
    if rows is None:
        rows = team.best
    check_whole("rows", rows, 0, len(G))
    if sum(team.counts[rows : rows + 1]) > MAX_LISTED_SOLUTIONS:
        raise InputError(f"the first {rows} rows have over {MAX_LISTED_SOLUTIONS:,} solutions")
    found = np.concatenate([e.solutions for e in problem.enumerate(rows, True).engines])
    return found[np.lexsort(found.T[::-1])]


def barycentre(
    G: MatrixLike, kappa: Kappa = 0.0, model: str = "halfspace", threads: int | None = 1
) -> Barycentre:
    G = as_patterns(G)
    problem = _problem(G, kappa, model, threads, None)
    Z = sum(problem.enumerate().counts[len(G) :])
    if not 0 < Z <= MAX_SUMMED_SOLUTIONS:
        raise InputError(f"the matrix has {Z} solutions")
    engines = problem.enumerate(len(G)).engines
    return Barycentre(Z, np.sum([e.spin_sums for e in engines], axis=0) / Z)
