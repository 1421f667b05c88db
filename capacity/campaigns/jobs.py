"""A campaign of any kind: given trials of given jobs, less those that its file already holds."""

import math
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from capacity.engines.limits import resolve_threads
from capacity.errors import InputError
from capacity.model.instances import check_identity
from capacity.model.trials import Trials
from capacity.progress import Progress
from capacity.storage.layouts import Layout

from .arguments import parse_duration, whole_number
from .outcomes import AnyOutcome, Campaign, Interrupted
from .scheduling import solve_in_order
from .workers import Workers, local_workers

if TYPE_CHECKING:
    from capacity.storage.results import Results


def open_workers(threads: int | None, scheduler: str | None) -> AbstractContextManager[Workers]:
    if scheduler is None:
        return local_workers(resolve_threads(threads))
    if threads is not None:
        raise InputError("a cluster's threads are set by `dask worker --nthreads`, not here")
    from .cluster import cluster_workers

    return cluster_workers(scheduler)


def _sink(out: BinaryIO | list[Any] | None, layout: Layout) -> Callable[[Trials], None]:
    if out is None:
        return lambda batch: None
    if isinstance(out, list):
        return out.append

    def write(batch: Trials) -> None:
        out.write(layout.text(batch))
        out.flush()

    out.write(layout.header)
    return write


def run_jobs(
    jobs: Mapping[Any, AnyOutcome],
    layout: Layout,
    trials: int,
    *,
    first_trial: int = 0,
    threads: int | None = None,
    out: str | PathLike[str] | BinaryIO | list[Any] | None = None,
    time_limit: float | str | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    check_stored: Callable[["Results", range], None] = lambda results, wanted: None,
) -> Campaign[AnyOutcome]:
    """Runs each `Job` in turn, and gives its results to its `Outcome` and to `out`.

    The jobs share an experiment and a seed. `out` may also be a list, which collects the batches.
    `check_stored` may refuse a file before anything is written. The others are `run_campaign`'s.
    """
    start = time.monotonic()
    deadline = math.inf if time_limit is None else start + parse_duration(time_limit)
    first_trial = whole_number(first_trial, "the first trial", 0)
    wanted = range(first_trial, first_trial + whole_number(trials, "the number of trials", 1))
    outcomes = {job.family: outcome for job, outcome in jobs.items()}
    experiment, seed, N, _ = next(iter(outcomes))
    check_identity(seed, N, wanted[-1])

    def campaign() -> Campaign[AnyOutcome]:
        return Campaign(experiment, seed, wanted, [*jobs.values()], time.monotonic() - start)

    def receive(batch: Trials) -> None:
        save(batch)
        outcomes[batch.family].add(batch)

    with ExitStack() as stack:
        workers = stack.enter_context(open_workers(threads, scheduler))
        save: Callable[[Trials], None]
        if isinstance(out, str | PathLike):
            from capacity.storage.store import open_store  # The readers are slow to import.

            store = stack.enter_context(open_store(Path(out), layout))
            stored, save = store.results, store.append
            check_stored(stored, wanted)
            for family, outcome in outcomes.items():
                outcome.recall(stored, family, wanted)
            work = [(job, gap) for job in jobs for gap in stored.held(job.family).gaps(wanted)]
            store.begin()
        else:
            work, save = [(job, wanted) for job in jobs], _sink(out, layout)
        try:
            solve_in_order(work, workers, receive, deadline=deadline, progress=progress)
        except KeyboardInterrupt:
            raise Interrupted(campaign()) from None
    return campaign()
