"""Several threads on one instance, each with an engine of its own."""

import sys
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from itertools import zip_longest
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from capacity.engines.core._engine import Control, Engine, TooManySolutions
from capacity.progress import Progress

E = TypeVar("E", bound=Engine, covariant=True)

SECONDS_BETWEEN_REPORTS = 0.1


class Team(Generic[E]):
    """Up to `threads` engines. After about `budget` seconds in all they raise AllowanceSpent."""

    def __init__(
        self,
        new_engine: Callable[[], E],
        threads: int,
        control: Control,
        progress: Progress | None,
        budget: float,
    ) -> None:
        self.new_engine, self.threads = new_engine, threads
        self.control, self.progress = control, progress
        self.lead = new_engine()
        self.lead.allowance = budget * 1e9
        self.engines = [self.lead]
        self.collection = (-1, False, sys.maxsize)

    def collect_solutions(self, rows: int, keep: bool, most: int) -> None:
        self.collection = rows, keep, most
        self.lead.collect_solutions(rows, keep, most)

    def _hire(self, size: int) -> None:
        allowance = sum(engine.allowance for engine in self.engines) / size
        self.engines += [self.new_engine() for _ in range(size - len(self.engines))]
        for engine in self.engines:
            engine.allowance = allowance
            engine.collect_solutions(*self.collection)

    def share(
        self, parts: Sequence[object], share: float = 1, weights: Sequence[int] | None = None
    ) -> list[int]:
        """Do the parts in order, and return the work that each took, in the engine's own unit.

        Together they are `share` of the progress, which `weights` divides among them.
        """
        waiting, work = deque(range(len(parts))), [0] * len(parts)
        weights = weights or [1] * len(parts)
        unit = share / max(sum(weights), 1)

        def take_parts(thread: int) -> None:
            while True:
                self.control.check()
                if self.collected > self.collection[2]:
                    raise TooManySolutions
                try:
                    k = waiting.popleft()
                except IndexError:
                    return
                work[k] = self.engines[thread].work_on(parts[k])
                self.control.advance(unit * weights[k])

        threads = max(1, min(self.threads, len(parts)))
        if threads > len(self.engines):
            self._hire(threads)
        if threads == 1 and not self.progress:
            take_parts(0)
            return work
        with ThreadPoolExecutor(threads) as pool:
            try:
                running = {pool.submit(take_parts, thread) for thread in range(threads)}
                while running:
                    ended, running = wait(running, SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION)
                    for future in ended:
                        future.result()
                    if self.progress:
                        self.progress(self.control.fraction, f"M_N ≥ {self.control.best}")
            except BaseException:
                waiting.clear()
                for engine in self.engines:
                    engine.abandon()
                raise
        return work

    @property
    def collected(self) -> int:
        return sum(engine.collected for engine in self.engines)

    @property
    def best(self) -> int:
        return max(engine.best for engine in self.engines)

    @property
    def witness(self) -> NDArray[np.int64]:
        return max(self.engines, key=lambda engine: engine.best).witness

    @property
    def counts(self) -> list[int]:
        return list(map(sum, zip_longest(*(e.counts for e in self.engines), fillvalue=0)))
