"""Several threads on one instance, each with an engine of its own."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from itertools import zip_longest
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from capacity.engines._engine import Control, Engine, TooManySolutions
from capacity.progress import Progress

E = TypeVar("E", bound=Engine, covariant=True)

SECONDS_BETWEEN_REPORTS = 0.1


class Team(Generic[E]):
    """After about `seconds` of work in all, the engines raise AllowanceSpent."""

    def __init__(
        self, engines: Sequence[E], control: Control, progress: Progress | None, seconds: float
    ) -> None:
        self.engines, self.control, self.progress = engines, control, progress
        self.most_collected = math.inf
        for engine in engines:
            engine.allowance = seconds * 1e9 / len(engines)

    def collect_solutions(self, rows: int, keep: bool, most: int) -> None:
        self.most_collected = most
        for engine in self.engines:
            engine.collect_solutions(rows, keep, most)

    def share(self, work: Callable[[E, int], None], shares: Sequence[float]) -> None:
        """Call work(engine, k) for each part k, in order. Part k is shares[k] of the progress."""
        parts = deque(range(len(shares)))

        def take_parts(thread: int) -> None:
            while True:
                self.control.check()
                if self.collected > self.most_collected:
                    raise TooManySolutions
                try:
                    part = parts.popleft()
                except IndexError:
                    return
                work(self.engines[thread], part)
                self.control.advance(shares[part])

        threads = max(1, min(len(self.engines), len(parts)))
        if threads == 1 and not self.progress:
            take_parts(0)
            return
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
                parts.clear()
                for engine in self.engines:
                    engine.abandon()
                raise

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
