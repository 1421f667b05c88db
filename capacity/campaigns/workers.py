"""Where batches of trials are solved. This machine's threads are the default."""

import time
from collections.abc import Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from capacity.engines.batches import Control
from capacity.model.trials import Family, Integers, Trials

Timed = tuple[Trials, float]  # With the seconds that they took.


class Job(Hashable, Protocol):
    """What is asked of every trial of a family. It must pickle, to travel to a cluster."""

    @property
    def family(self) -> Family: ...
    @property
    def rough_seconds(self) -> float: ...
    def solve(self, trials: Integers, threads: int, control: Control) -> Trials: ...


@dataclass(frozen=True)
class Task:
    """A batch, named by its trials' identities."""

    job: Job
    trials: range | Integers
    threads: int


def solve_task(task: Task, control: Control) -> Timed:
    start, trials = time.perf_counter(), task.trials
    if isinstance(trials, range):
        trials = np.arange(trials.start, trials.stop)
    return task.job.solve(trials, task.threads, control), time.perf_counter() - start


class Workers(Protocol):
    batch_seconds: float
    can_share_a_trial: bool

    def threads(self) -> int: ...
    def submit(self, task: Task, control: Control) -> Future[Timed]: ...


class _Threads:
    batch_seconds = 0.05
    can_share_a_trial = True

    def __init__(self, count: int) -> None:
        self._count = count
        self.pool = ThreadPoolExecutor(count)

    def threads(self) -> int:
        return self._count

    def submit(self, task: Task, control: Control) -> Future[Timed]:
        return self.pool.submit(solve_task, task, control)


@contextmanager
def local_workers(threads: int) -> Iterator[Workers]:
    workers = _Threads(threads)
    try:
        yield workers
    finally:
        workers.pool.shutdown(cancel_futures=True)
