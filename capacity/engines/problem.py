"""One instance, handed to the engine that suits what is asked.

The enumerator's time depends on little but N. The search is usually far quicker, but a matrix can
be built to defeat it. So wherever the cube is in reach, the search gets only as long as the
enumerator would need, and then gives way.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from capacity._enumerate import Enumerator
from capacity._search import Search
from capacity.engines._engine import AllowanceSpent, Control, Engine, TooManySolutions
from capacity.engines._rows import Rows
from capacity.engines.costs import Costs
from capacity.engines.limits import MAX_COUNTING_N, MAX_EXPECTED_ROWS, resolve_kernel
from capacity.engines.team import Progress, Team

E = TypeVar("E", bound=Engine)

BLOCKS_A_PART = 64
SPLIT_SPINS = range(6, 13)
# Work this short is not worth sharing or reporting.
BRIEF_SECONDS = 0.05
# Solutions expected to pass their limit tenfold are counted first if that takes only a glance,
# and else refused once this many bear the estimate out.
GLANCE_SECONDS = 0.5
FLOOD = 10**6
# The guessing pass of a large search takes about this share of its time.
GUESSING_SHARE = 0.15


@dataclass(frozen=True)
class Collection:
    """Sum the solutions, and perhaps keep them. Over `most` raise TooManySolutions."""

    most: int
    keep: bool = False


class Problem:
    def __init__(
        self,
        new_rows: Callable[[], Rows],
        threads: int = 1,
        progress: Progress | None = None,
        control: Control | None = None,
        find_ceiling: Callable[[], int] | None = None,
    ) -> None:
        """`find_ceiling` comes with a user's matrix, which may be far from random."""
        self.new_rows, self.threads, self.progress = new_rows, threads, progress
        self.control = control or Control()
        self.kernel = resolve_kernel()
        self.rows = new_rows()
        self.N = self.rows.N
        self.costs = Costs(self.N, self.rows.load(MAX_EXPECTED_ROWS), self.rows.sides)
        self.in_reach = self.N <= MAX_COUNTING_N
        self.random = find_ceiling is None
        if find_ceiling:
            self.control.when_stalled(min(0.05 + 5 * self.costs.search, 0.5), find_ceiling)
        self.patience = self.costs.enumeration if self.in_reach else math.inf

    def solve(self, first: int | None, limit: Collection | None = None) -> Team[Engine]:
        """M_N, and Z(M) for M ≥ first. The limit holds only where the cube is out of reach."""
        if first is not None and first <= self.rows.total:
            team = self.count(first, None if self.in_reach else limit)
            if team.counts:  # the search counts nothing if M_N < first, and leaves M_N open
                return team
        return self.find_capacity()

    def find_capacity(self) -> Team[Engine]:
        if self.costs.enumeration > min(self.costs.search, BRIEF_SECONDS):
            with suppress(AllowanceSpent):
                return self.search(self.patience)
        return self.enumerate()

    def count(self, first: int, collection: Collection | None = None) -> Team[Engine]:
        """Z(M) for M ≥ first, which must not exceed the rows.

        With a collection, the matrix ends at `first` or the cube is out of reach.
        """
        log2_expected = self.N - self.rows.expected_halvings(first)
        if collection and 2**log2_expected > 10 * collection.most:
            if self.costs.enumeration > GLANCE_SECONDS:
                collection = replace(collection, most=FLOOD)
            elif sum(self.enumerate().counts[first : first + 1]) > collection.most:
                raise TooManySolutions
        if not self.in_reach or self.costs.search_for_all(log2_expected) < self.costs.enumeration:
            with suppress(AllowanceSpent):
                return self.search_for_all(first, collection, self.patience)
        return self.enumerate(collection)

    def _team(self, kind: type[E], parts: int, seconds: float, first: E | None = None) -> Team[E]:
        self.control.restart()
        engines = [first or kind(self.rows, self.kernel, self.control)]
        for _ in range(1, min(parts, self.threads)):
            engines.append(kind(self.new_rows(), self.kernel, self.control))
        return Team(engines, self.control, self.progress, seconds)

    def enumerate(self, collection: Collection | None = None) -> Team[Enumerator]:
        engine = Enumerator(self.rows, self.kernel, self.control)
        parts = min(max(1, engine.blocks // BLOCKS_A_PART), 2 ** SPLIT_SPINS[-1])
        size = engine.blocks // parts
        team = self._team(Enumerator, parts, math.inf, engine)
        if collection:
            team.collect_solutions(self.rows.total, collection.keep, collection.most)
        team.share(lambda e, k: e.count_blocks(k * size, (k + 1) * size), [1 / parts] * parts)
        return team

    def _split(self, engine: Search, rows: int, seconds: float) -> list[bytes]:
        """The estimate holds only for random rows, so a large watched solve is always split."""
        watched = self.threads > 1 or self.progress is not None
        if seconds < BRIEF_SECONDS and not (watched and self.costs.enumeration > BRIEF_SECONDS):
            return engine.split(0, rows)
        spins = min(max(self.N - engine.swept_spins, SPLIT_SPINS[0]), SPLIT_SPINS[-1])
        return engine.split(spins, rows)

    def search(self, seconds: float = math.inf) -> Team[Search]:
        team = self._team(Search, 2 ** SPLIT_SPINS[-1], seconds)
        lead = team.engines[0]
        lead.fix_idle_spins()
        team.share(lambda engine, _: engine.guess(not self.random), [0.0])
        parts = self._split(lead, team.best + 1, self.costs.search)
        if not parts:
            return team
        nodes = [1] * len(parts)

        def guess_again(engine: Search, k: int) -> None:
            before = engine.nodes
            engine.improve_within(parts[k], engine.second_looseness)
            nodes[k] += engine.nodes - before

        if lead.second_looseness:
            team.share(guess_again, [GUESSING_SHARE / len(parts)] * len(parts))
        # A part's nodes in the guess foretell its share of the proof.
        unit = (1 - self.control.fraction) / sum(nodes)
        team.share(lambda e, k: e.improve_within(parts[k], 0), [unit * n for n in nodes])
        return team

    def search_for_all(
        self, first: int, collection: Collection | None = None, seconds: float = math.inf
    ) -> Team[Search]:
        team = self._team(Search, 2 ** SPLIT_SPINS[-1], seconds)
        if collection:
            team.collect_solutions(first, collection.keep, collection.most)
        expected = self.costs.search_for_all(self.N - self.rows.expected_halvings(first))
        parts = self._split(team.engines[0], first, expected)
        team.share(lambda e, k: e.count_within(parts[k], first), [1 / len(parts) for _ in parts])
        return team
