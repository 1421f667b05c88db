"""Which engines are tried, in which order, and for how long."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple, TypeVar

from capacity.engines.core._engine import AllowanceSpent
from capacity.engines.costs import Costs
from capacity.engines.limits import MAX_COUNTING_N

A = TypeVar("A")
T = TypeVar("T")

# Work this short is not worth sharing or reporting.
BRIEF_SECONDS = 0.05


class Attempt(NamedTuple):
    """An engine, the seconds that random rows would take it, and those after which it gives way."""

    engine: Literal["search", "enumerator"]
    expected: float
    budget: float = math.inf


def plan(costs: Costs, log2_solutions: float | None = None) -> list[Attempt]:
    """The attempts at M_N, or at counting about 2^log2_solutions solutions. The last has no budget.

    The enumerator's time depends on little but N. The search is usually far quicker, but a matrix
    can defeat it. So wherever the cube is in reach, the search gets only as long as the enumerator
    would need. For M_N it gets that chance unless the enumerator is both quicker and brief.
    """
    counting = log2_solutions is not None
    seconds = costs.search if log2_solutions is None else costs.search_for_all(log2_solutions)
    if costs.N > MAX_COUNTING_N:
        return [Attempt("search", seconds)]
    enumerator = Attempt("enumerator", costs.enumeration)
    if costs.enumeration > (seconds if counting else min(seconds, BRIEF_SECONDS)):
        return [Attempt("search", seconds, costs.enumeration), enumerator]
    return [enumerator]


def first_to_finish(attempts: Sequence[A], run: Callable[[A], T]) -> T:
    """The result of the first attempt that stays within its budget."""
    for attempt in attempts[:-1]:
        with suppress(AllowanceSpent):
            return run(attempt)
    return run(attempts[-1])
