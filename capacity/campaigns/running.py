"""A campaign: given trials at given sizes, less those that its file already holds."""

import io
import logging
import math
import time
from contextlib import AbstractContextManager, ExitStack
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from capacity.engines.batches import Job, plan_job
from capacity.engines.limits import resolve_threads
from capacity.errors import InputError
from capacity.model.experiment import Experiment, Kappa
from capacity.model.instances import check_identity
from capacity.progress import Progress
from capacity.storage.records import TRIAL_HEADER, tally

from .arguments import Sizes, parse_duration, parse_sizes, whole_number
from .outcomes import Campaign, Interrupted, SizeOutcome
from .scheduling import solve_in_order
from .workers import Solved, Workers, local_workers, series_of

if TYPE_CHECKING:
    import pandas as pd

    from capacity.storage.results import Trials

log = logging.getLogger(__name__)


def _open_workers(threads: int | None, scheduler: str | None) -> AbstractContextManager[Workers]:
    if scheduler is None:
        return local_workers(resolve_threads(threads))
    if threads is not None:
        raise InputError("a cluster's threads are set by `dask worker --nthreads`, not here")
    from .cluster import cluster_workers

    return cluster_workers(scheduler)


def _gaps(stored: "Trials", wanted: range) -> list[range]:
    gaps, start = [], wanted.start
    for run, _ in stored.runs():
        gaps.append(range(start, run.start))
        start = run.stop
    return [*gaps, range(start, wanted.stop)]


def _check_stored_counts(stored: "Trials", job: Job, path: Path, by_default: bool) -> None:
    if job.counts_from is None:
        return
    if lacking := ((stored.counts_from > job.counts_from) & (job.counts_from <= stored.M_N)).sum():
        problem = (
            f"{lacking:,} trials at N = {job.N} in {path} lack the counts from M = "
            f"{job.counts_from}; to supply them, run into a new file and `capacity merge` the two"
        )
        if not by_default:
            raise InputError(problem)
        log.warning(problem)


def run_campaign(
    N: Sizes,
    trials: int,
    *,
    seed: int = 0,
    first_trial: int = 0,
    kappa: Kappa = 0,
    model: str = "halfspace",
    disorder: str = "gaussian",
    counts: str | int = "auto",
    threads: int | None = None,
    out: str | PathLike[str] | BinaryIO | None = None,
    time_limit: float | str | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Campaign:
    """Solves trials first_trial … first_trial + trials − 1 at each N, smallest N first.

    N is like 24, [8, 12] or "8:40:4". `counts` is "all", "none", the first M to count, or "auto"
    (all up to N = 28). `out` is a trial file, whose trials count towards the total, or a binary
    stream. `time_limit` is in seconds, or like "2h". `scheduler` is a Dask scheduler's address.
    Ctrl-C raises `Interrupted`, a KeyboardInterrupt that carries the outcome so far.
    """
    start = time.monotonic()
    deadline = math.inf if time_limit is None else start + parse_duration(time_limit)
    experiment, seed = Experiment.of(model, disorder, kappa), whole_number(seed, "the seed", 0)
    first_trial = whole_number(first_trial, "the first trial", 0)
    wanted = range(first_trial, first_trial + whole_number(trials, "the number of trials", 1))
    jobs = [plan_job(experiment, seed, size, counts) for size in parse_sizes(N)]
    check_identity(seed, jobs[0].N, wanted[-1])
    sizes = {job.N: SizeOutcome(job.N, job.counts_from) for job in jobs}

    def outcome() -> Campaign:
        return Campaign(experiment, seed, wanted, [*sizes.values()], time.monotonic() - start)

    with ExitStack() as stack:
        workers = stack.enter_context(_open_workers(threads, scheduler))
        work = [(job, wanted) for job in jobs]
        if isinstance(out, str | PathLike):
            from capacity.storage.store import (
                open_store,  # With the readers and the lock, it is slow to import.
            )

            store = stack.enter_context(open_store(Path(out)))
            work = []
            for job in jobs:
                stored = store.ledger.trials(series_of(job))
                stored = stored[stored.positions(wanted)]
                _check_stored_counts(stored, job, Path(out), by_default=counts == "auto")
                sizes[job.N] = SizeOutcome(job.N, job.counts_from, tally(stored.M_N), len(stored))
                work += [(job, gap) for gap in _gaps(stored, wanted)]
            store.begin()
        elif out is not None:
            out.write(TRIAL_HEADER)

        def receive(solved: Solved) -> None:
            if isinstance(out, str | PathLike):
                store.write(solved.text)
            elif out is not None:
                out.write(solved.text)
                out.flush()
            sizes[solved.block.series.N].histogram.update(tally(solved.block.M_N))

        try:
            as_text = out is not None
            solve_in_order(
                work, workers, receive, as_text=as_text, deadline=deadline, progress=progress
            )
        except KeyboardInterrupt:
            raise Interrupted(outcome()) from None
    return outcome()


def run_trials(N: Sizes, trials: int, **options: Any) -> "pd.DataFrame":  # noqa: ANN401
    """One row a trial, in the trial file's columns. Takes `run_campaign`'s options but `out`."""
    from capacity.storage.frames import trial_frame

    text = io.BytesIO()
    run_campaign(N, trials, out=text, **options)
    return trial_frame([text.getvalue().removeprefix(TRIAL_HEADER)])
