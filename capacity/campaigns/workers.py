"""Where batches of trials are solved. This machine's threads are the default."""

import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from capacity.engines.batches import Control, Job, solve_batch
from capacity.storage.records import Block, Integers, Series


@dataclass(frozen=True)
class Task:
    """A batch, named by its trials' identities."""

    job: Job
    trials: range | Integers
    threads: int
    as_text: bool


@dataclass(frozen=True)
class Solved:
    block: Block
    text: bytes
    seconds: float


def series_of(job: Job) -> Series:
    return Series(job.experiment, job.seed, job.N)


def solve_task(task: Task, control: Control) -> Solved:
    start = time.perf_counter()
    trials = task.trials
    if isinstance(trials, range):
        trials = np.arange(trials.start, trials.stop)
    batch = solve_batch(task.job, trials, task.threads, control)
    block = Block(
        series_of(task.job), task.job.counts_from, trials, batch.M_N, batch.witnesses, batch.counts
    )
    return Solved(block, block.text() if task.as_text else b"", time.perf_counter() - start)


class Workers(Protocol):
    batch_seconds: float
    can_share_a_trial: bool

    def threads(self) -> int: ...
    def submit(self, task: Task, control: Control) -> Future[Solved]: ...


class _Threads:
    batch_seconds = 0.05
    can_share_a_trial = True

    def __init__(self, count: int) -> None:
        self._count = count
        self.pool = ThreadPoolExecutor(count)

    def threads(self) -> int:
        return self._count

    def submit(self, task: Task, control: Control) -> Future[Solved]:
        return self.pool.submit(solve_task, task, control)


@contextmanager
def local_workers(threads: int) -> Iterator[Workers]:
    workers = _Threads(threads)
    try:
        yield workers
    finally:
        workers.pool.shutdown(cancel_futures=True)
