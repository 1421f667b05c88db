"""Cuts work into batches sized by time, and releases their results in trial order.

Solve time correlates with M_N. Results taken as they finish would favour quick instances whenever
a run stopped early; taken in order, they are just the first trials of the full run.
"""

import math
import signal
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from capacity.engines.batches import Control
from capacity.model.trials import Integers, Trials
from capacity.progress import Progress

from .workers import Job, Task, Timed, Workers

Work = Sequence[tuple[Job, range | Integers]]

TICK_SECONDS = 0.1
SLOW_TRIAL_SECONDS = 0.1
GROWTH = 8
LARGEST_BATCH = 20_000  # Batches that wait their turn must fit in memory, even from a cluster.
# For each thread: batches under way, and batches that may wait behind a slow one.
RUNNING_BATCHES = 2
HELD_BATCHES = 32


@dataclass
class _Pace:
    trials: int = 0
    seconds: float = 0.0

    def batch_size(self, left: int, threads: int, batch_seconds: float) -> int:
        """Grows quickly to the time budget, then shrinks so that all threads end together."""
        if not self.trials:
            return 1
        budget = batch_seconds * self.trials / self.seconds
        even_share = max(left / (RUNNING_BATCHES * threads), budget / 50)
        return math.ceil(min(budget, even_share, GROWTH * self.trials, LARGEST_BATCH))


class _Started(NamedTuple):
    task: Task
    control: Control
    future: Future[Timed]


class _Schedule:
    def __init__(self, work: Work, workers: Workers) -> None:
        self.workers = workers
        self.waiting = deque((job, trials) for job, trials in work if len(trials))
        self.started: deque[_Started] = deque()
        self.running: dict[Future[Timed], Task] = {}
        self.paces: dict[Job, _Pace] = defaultdict(_Pace)
        self.totals: dict[Job, int] = defaultdict(int)
        for job, trials in self.waiting:
            self.totals[job] += len(trials)
        self.unstarted = sum(self.totals.values())

    def _trial_seconds(self, job: Job) -> float:
        pace = self.paces[job]
        return pace.seconds / pace.trials if pace.trials else job.rough_seconds

    def _is_slow(self, job: Job) -> bool:
        return self._trial_seconds(job) > SLOW_TRIAL_SECONDS

    def fill(self) -> None:
        threads = max(1, self.workers.threads())
        while (
            self.waiting
            and len(self.running) < RUNNING_BATCHES * threads
            and len(self.started) < HELD_BATCHES * threads
        ):
            job, trials = self.waiting[0]
            share = 1
            if self.workers.can_share_a_trial and self._is_slow(job):
                idle = threads - sum(task.threads for task in self.running.values())
                if idle <= 0:
                    return
                share = idle if self.unstarted <= idle else 1
            size = self.paces[job].batch_size(len(trials), threads, self.workers.batch_seconds)
            self._start(Task(job, trials[:size], share))
            self.waiting.popleft()
            if len(trials) > size:
                self.waiting.appendleft((job, trials[size:]))

    def _start(self, task: Task) -> None:
        control = Control()
        future = self.workers.submit(task, control)
        self.started.append(_Started(task, control, future))
        self.running[future] = task
        self.unstarted -= len(task.trials)

    def collect(self) -> Iterator[Trials]:
        for future in wait(self.running, TICK_SECONDS, FIRST_COMPLETED).done:
            task = self.running.pop(future)
            self.paces[task.job].seconds += future.result()[1] * task.threads
            self.paces[task.job].trials += len(task.trials)
        while self.started and self.started[0].future not in self.running:
            yield self.started.popleft().future.result()[0]

    def status(self) -> tuple[float, str]:
        done = {job: float(self.paces[job].trials) for job in self.totals}
        oldest, control, _ = self.started[0]
        job = oldest.job
        text = f"{job.family.size}: {self.paces[job].trials:,} of {self.totals[job]:,} trials"
        if not self.workers.threads():
            text += ", waiting for workers"
        elif self._is_slow(job) and control.best:
            text += f"; trial {oldest.trials[0]} has M_N ≥ {control.best}"
        for task, control, future in self.started:
            if future in self.running and len(task.trials) == 1:
                done[task.job] += control.fraction
        cost = sum(self._trial_seconds(job) * trials for job, trials in self.totals.items())
        return sum(self._trial_seconds(job) * trials for job, trials in done.items()) / cost, text


@contextmanager
def _interrupts_deferred() -> Iterator[list[int]]:
    """Holds a first KeyboardInterrupt back, so that it cannot land inside a write or a lock."""
    caught: list[int] = []

    def note(number: int, frame: object) -> None:
        caught.append(number)
        signal.signal(number, signal.default_int_handler)

    deferred = [
        number
        for number in (signal.SIGINT, signal.SIGTERM)
        if signal.getsignal(number) is signal.default_int_handler
        and threading.current_thread() is threading.main_thread()
    ]
    for number in deferred:
        signal.signal(number, note)
    try:
        yield caught
    finally:
        for number in deferred:
            signal.signal(number, signal.default_int_handler)
    if caught:
        raise KeyboardInterrupt


def solve_in_order(
    work: Work,
    workers: Workers,
    receive: Callable[[Trials], None],
    *,
    deadline: float = math.inf,
    progress: Progress | None = None,
) -> None:
    """Passes each batch to `receive`, until all are done or `time.monotonic()` is `deadline`."""
    schedule = _Schedule(work, workers)
    next_report = 0.0
    with _interrupts_deferred() as interrupts:
        try:
            while not interrupts and (now := time.monotonic()) < deadline:
                schedule.fill()
                if not schedule.started:
                    break
                if progress and now >= next_report:
                    progress(*schedule.status())
                    next_report = now + TICK_SECONDS
                for batch in schedule.collect():
                    receive(batch)
        finally:
            for started in schedule.started:
                started.control.stop()
