"""Several threads on one instance, each with an engine of its own."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from itertools import zip_longest
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from capacity.engines._engine import Control, Engine

E = TypeVar("E", bound=Engine, covariant=True)
Progress = Callable[[float, str], None]

SECONDS_BETWEEN_REPORTS = 0.1


class Team(Generic[E]):
    def __init__(self, engines: Sequence[E], control: Control, progress: Progress | None) -> None:
        self.engines, self.control, self.progress = engines, control, progress

    def share(self, work: Callable[[E, int], None], shares: Sequence[float]) -> None:
        """Call work(engine, k) for each part k, in order. Part k is shares[k] of the progress."""
        parts: SimpleQueue[int] = SimpleQueue()
        for part in range(len(shares)):
            parts.put(part)

        def take_parts(engine: E) -> None:
            while not self.control.stopped:
                try:
                    part = parts.get_nowait()
                except Empty:
                    return
                work(engine, part)
                self.control.advance(shares[part])
            self.control.check()

        if len(self.engines) == 1 and not self.progress:
            take_parts(self.engines[0])
            return
        with ThreadPoolExecutor(len(self.engines)) as pool:
            try:
                running = {pool.submit(take_parts, engine) for engine in self.engines}
                while running:
                    ended, running = wait(running, SECONDS_BETWEEN_REPORTS, FIRST_EXCEPTION)
                    for future in ended:
                        future.result()
                    if self.progress:
                        self.progress(self.control.fraction, f"M_N ≥ {self.control.best}")
            except BaseException:
                self.control.stop()
                raise

    @property
    def best(self) -> int:
        return max(engine.best for engine in self.engines)

    @property
    def witness(self) -> NDArray[np.int64]:
        return max(self.engines, key=lambda engine: engine.best).witness

    @property
    def counts(self) -> list[int]:
        return list(map(sum, zip_longest(*(e.counts for e in self.engines), fillvalue=0)))
