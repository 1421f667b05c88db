"""Exact answers for one matrix."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from capacity.engines.core._rows import MatrixRows
from capacity.engines.core.digits import to_digits
from capacity.engines.core.ties import tie_ceiling
from capacity.engines.limits import (
    MAX_COUNTED_SOLUTIONS,
    MAX_COUNTING_N,
    MAX_LISTED_SOLUTIONS,
    Counts,
    check_size,
    resolve_counts,
    resolve_threads,
)
from capacity.engines.problem import Collection, Problem
from capacity.errors import InputError
from capacity.model.experiment import Kappa, parse_kappa, parse_model
from capacity.model.instances import check_whole
from capacity.model.labels import Classes, apply_labels
from capacity.model.patterns import MatrixLike, Patterns, as_patterns
from capacity.progress import Progress


@dataclass(frozen=True, eq=False)
class Result:
    """`counts[i]` is Z(counts_from + i), up to Z(M_N). `witness` satisfies the first M_N rows.

    When `all_satisfied`, the rows ran out first, and more rows could only raise M_N. With labels,
    `positive` and `negative` are the classes that were read as +1 and −1.
    """

    N: int
    rows: int
    M_N: int
    all_satisfied: bool
    witness: NDArray[np.int64]
    counts_from: int | None
    counts: list[int]
    positive: str | None = None
    negative: str | None = None


@dataclass(frozen=True, eq=False)
class Barycentre:
    """The mean of the Z solutions."""

    Z: int
    mean: NDArray[np.float64]


def matrix_problem(
    G: Patterns,
    kappa: Kappa,
    model: str,
    threads: int | None = 1,
    progress: Progress | None = None,
    rows: int | None = None,
) -> Problem:
    N = G.shape[1]
    check_size(N)
    threads, margin, kind = resolve_threads(threads), parse_kappa(kappa), parse_model(model)
    G = G[:rows]
    if not len(G):  # 0 ≥ 0 stands in for no rows at all
        G, margin = np.zeros((1, N)), Decimal(0)
    new_rows = partial(MatrixRows, to_digits(G, margin, kind), kind == "symmetric")
    return Problem(new_rows, partial(tie_ceiling, G, margin, kind), threads, progress)


def solve(
    G: MatrixLike,
    kappa: Kappa = 0.0,
    model: str = "halfspace",
    counts: Counts | None = None,
    threads: int | None = 1,
    progress: Progress | None = None,
    *,
    labels: Iterable[Any] | None = None,
    classes: Classes | None = None,
    bias: bool = False,
) -> Result:
    """M_N, a witness and the counts of the matrix G, which has one constraint a row.

    `counts` is "all", "none", the first M to count, or "auto" (all up to N = 28). By default it
    is "all" up to N = 44, and "none" above. `threads=None` takes every allowed core.
    `progress(fraction, text)` is called now and then. `labels`, `classes` and `bias` make G a data
    set, as in `apply_labels`.
    """
    G, positive, negative = apply_labels(G, labels, classes, bias)
    rows, N = G.shape
    if counts is None:
        counts = "all" if N <= MAX_COUNTING_N else "none"
    problem = matrix_problem(G, kappa, model, threads, progress)
    first = resolve_counts(counts, N)
    team = problem.solve(
        first, Collection(f"count above N = {MAX_COUNTING_N}", MAX_COUNTED_SOLUTIONS)
    )
    found = [] if first is None else team.counts[first:]
    return Result(
        N, rows, team.best, team.best == rows, team.witness, first, found, positive, negative
    )


def solutions(
    G: MatrixLike,
    rows: int | None = None,
    kappa: Kappa = 0.0,
    model: str = "halfspace",
    threads: int | None = 1,
    progress: Progress | None = None,
) -> NDArray[np.int8]:
    """Every solution of G's first `rows` rows, by default M_N; one a row, in sorted order."""
    G = as_patterns(G)
    if rows is None:
        rows = solve(G, kappa, model, "none", threads, progress).M_N
    check_whole("rows", rows, 0, len(G))
    problem = matrix_problem(G, kappa, model, threads, progress, rows)
    team = problem.count(problem.rows.total, Collection("list", MAX_LISTED_SOLUTIONS, keep=True))
    found = np.concatenate([engine.solutions for engine in team.engines])
    return found[np.lexsort(np.packbits(found > 0, axis=1).T[::-1])]


def barycentre(
    G: MatrixLike,
    kappa: Kappa = 0.0,
    model: str = "halfspace",
    threads: int | None = 1,
    progress: Progress | None = None,
) -> Barycentre:
    """The mean of the solutions of all G's rows. They are summed as found, not stored."""
    G = as_patterns(G)
    problem = matrix_problem(G, kappa, model, threads, progress)
    team = problem.count(len(G), Collection("average", MAX_COUNTED_SOLUTIONS))
    if not team.collected:
        raise InputError(
            f"no x satisfies all {len(G)} rows, so there is no barycentre; "
            f"M_N is {problem.find_capacity().best}"
        )
    sums = np.sum([engine.spin_sums for engine in team.engines], axis=0)
    return Barycentre(team.collected, sums / team.collected)
