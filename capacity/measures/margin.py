"""The largest margin: one search, whose bound rises past the least field of each x that it finds.

In the symmetric model a row's field is −|⟨g,x⟩|, so both models maximise the least field.
"""

import math
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from capacity.engines.core.digits import join_digits, to_digits, with_bounds
from capacity.engines.core.team import Team
from capacity.engines.costs import Costs
from capacity.engines.enumerator.blocks import count_blocks
from capacity.engines.limits import check_size, resolve_threads
from capacity.engines.plan import Attempt, first_to_finish, plan
from capacity.engines.problem import Problem
from capacity.engines.search import passes
from capacity.engines.search._search import Search
from capacity.engines.search.schedule import Part, schedule
from capacity.measures._margin import RisingEnumerator, RisingRows, SharedDigits
from capacity.measures.running import Run
from capacity.model.experiment import Model, parse_model
from capacity.model.patterns import MatrixLike, Patterns, as_patterns
from capacity.progress import Progress

# The first guess aims where independent rows would halve the solutions this many times a spin.
FIRST_AIM, NEXT_AIM = 0.8, 0.88
ROOT_BITS = 256


@dataclass(frozen=True, eq=False)
class Margin:
    """The `witness` attains the best `field` exactly: its least ⟨g,x⟩, or in the symmetric model
    its largest |⟨g,x⟩|, which is the discrepancy. `kappa` is field/√N, rounded to a float."""

    N: int
    rows: int
    kappa: float
    field: Fraction
    witness: NDArray[np.int64]


def _over_root(field: Fraction, N: int) -> float:
    """Correctly rounded where √N is whole, since the quotient may then lie between two floats."""
    try:
        return float(field * 2**ROOT_BITS / math.isqrt(N << 2 * ROOT_BITS))
    except OverflowError:
        return math.inf if field > 0 else -math.inf


class _Bar(SharedDigits):
    """The best x so far, and bounds that only a better x passes.

    Each row of the engines has its own scale. Its `weight` turns its fields into whole multiples
    of 1/`denominator`, the unit in which rows are compared.
    """

    def __init__(self, G: Patterns, model: Model) -> None:
        self.G, self.model, self.lock = G, model, threading.Lock()
        self.unbounded = to_digits(G, Decimal(0), model)
        a, rows = self.unbounded[:, :, :-1], np.arange(len(G))
        largest = np.abs(a[:, 0]).argmax(axis=1)
        entries = [entry.as_integer_ratio() for entry in G[rows, largest].tolist()]
        units = [
            Fraction(top, bottom * whole) if top else Fraction(1)
            for (top, bottom), whole in zip(entries, join_digits(a[rows, :, largest]), strict=True)
        ]
        self.denominator = math.lcm(*(unit.denominator for unit in units))
        self.weight = np.array(
            [unit.numerator * (self.denominator // unit.denominator) for unit in units], object
        )
        # A row's fields all differ by multiples of its `step`. Bounds that skip to the next field
        # let the engines prune the many ties of a matrix of small integers.
        bits = join_digits(np.bitwise_or.reduce(a, axis=2))
        self.step = 2 * np.maximum(bits & -bits, 1)
        self.some_field = join_digits(a.sum(axis=2))
        self.witness = np.where(a[:, 0].sum(axis=0, dtype=float) < 0, -1, 1)
        self.best = self._least_field(self.witness)

    def _least_field(self, x: NDArray[np.int64]) -> int:
        fields = join_digits(self.unbounded[:, :, :-1] @ x) * self.weight
        return int(-max(abs(fields)) if self.model == "symmetric" else min(fields))

    def demand(self, level: int) -> None:
        """From now on a row passes only if its field exceeds the level."""
        passing = level // self.weight + 1
        self.publish(with_bounds(self.unbounded, passing + (self.some_field - passing) % self.step))

    def offer(self, x: NDArray[np.int64]) -> None:
        least = self._least_field(x)
        with self.lock:
            if least > self.best:
                self.best, self.witness = least, x
                self.demand(least)

    def aims(self) -> Iterator[int]:
        """Falling levels, from about the best that random rows of this length would allow."""
        M, limbs, width = self.unbounded.shape
        lengths = np.linalg.norm(self.unbounded[:, 0].astype(float), axis=1).astype(np.int64)
        length = sorted(lengths.astype(object) * self.weight)[M // 2] << 56 * (limbs - 1)
        halvings = FIRST_AIM * (width - 1) - 1
        while halvings > 1:
            passing = max(2 ** (-halvings / M), 1e-15)
            below = (1 + passing) / 2 if self.model == "symmetric" else passing
            top, bottom = NormalDist().inv_cdf(below).as_integer_ratio()
            yield -length * top // bottom
            halvings *= NEXT_AIM

    @property
    def field(self) -> Fraction:
        return Fraction(-self.best if self.model == "symmetric" else self.best, self.denominator)


def _search(team: Team[Search], bar: _Bar, whole: bool) -> None:
    """The passes of a search for M_N, with levels in place of numbers of rows."""
    M, N = bar.G.shape
    team.lead.fix_idle_spins()

    def walk(looseness: float, share: float) -> None:
        subcubes = team.lead.split(0, M) if whole else passes.split(team.lead, N, M)
        team.share([Part(spins, looseness, M) for spins in subcubes], share)

    for looseness, aimed, share in schedule(N):
        for aim in bar.aims() if aimed else ():
            if aim < bar.best:
                break
            bar.demand(aim)
            walk(looseness, share := share / 2)
        bar.demand(bar.best)
        if not aimed:
            walk(looseness, share)


def measure_margin(G: Patterns, model: Model, run: Run) -> Margin:
    M, N = G.shape
    check_size(N)
    bar, symmetric = _Bar(G, model), model == "symmetric"
    bar.demand(bar.best)
    run = run.saying(lambda: f"κ {'≤' if symmetric else '≥'} {_over_root(bar.field, N):.6g}")
    problem = Problem(
        lambda: RisingRows(bar, bar.offer, symmetric),
        lambda: M,
        resolve_threads(run.threads),
        run.progress,
        run.control,
    )
    problem.costs = Costs(N, M / N, 1 + symmetric)

    def attempt(how: Attempt) -> None:
        if how.engine == "search":
            _search(problem.team(Search, how.budget), bar, problem._is_brief(how.expected))
        else:
            bar.demand(bar.best)
            count_blocks(problem.team(RisingEnumerator, how.budget))

    first_to_finish(plan(problem.costs), attempt)
    return Margin(N, M, _over_root(bar.field, N), bar.field, bar.witness)


def margin(
    G: MatrixLike,
    model: str = "halfspace",
    threads: int | None = 1,
    progress: Progress | None = None,
) -> Margin:
    return measure_margin(as_patterns(G), parse_model(model), Run(threads, progress))
