"""Exact answers for a batch of random trials."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from capacity._enumerate import Enumerator
from capacity.engines._engine import Control as Control
from capacity.engines._rows import StreamRows
from capacity.engines._trials import solve_trials
from capacity.engines.digits import clamp_bound
from capacity.engines.limits import (
    MAX_COUNTING_N,
    MAX_EXPECTED_ROWS,
    Counts,
    check_size,
    resolve_counts,
    resolve_kernel,
    rows_per_halving,
)
from capacity.errors import InputError
from capacity.model.experiment import Experiment, least_field
from capacity.model.instances import GRID_BITS, check_identity
from capacity.model.patterns import integer_constraint


@dataclass(frozen=True)
class Job:
    """What every trial of a batch shares. `plan_job` makes one."""

    experiment: Experiment
    seed: int
    N: int
    counts_from: int | None


@dataclass(frozen=True, eq=False)
class Batch:
    """`counts` holds each trial's Z(counts_from) … Z(M_N) in turn."""

    job: Job
    trials: NDArray[np.int64]
    M_N: NDArray[np.int64]
    witnesses: NDArray[np.int8]
    counts: NDArray[np.int64]


def plan_job(experiment: Experiment, seed: int, N: int, counts: Counts) -> Job:
    """Refuses at once what could not finish."""
    check_size(N)
    check_identity(seed, N, 0)
    if N > MAX_COUNTING_N:
        raise InputError(f"N ends at {MAX_COUNTING_N}")
    if (N + 1) * rows_per_halving(experiment.pass_probability(N)) > MAX_EXPECTED_ROWS:
        raise InputError(
            f"κ = {experiment.kappa} is so loose that M_N at N = {N} would be infinite "
            f"or past the limit of about {MAX_EXPECTED_ROWS:,} rows"
        )
    return Job(experiment, int(seed), int(N), resolve_counts(counts, N))


def _stream_rows(job: Job, trial: int) -> StreamRows:
    model, kappa = job.experiment.model, job.experiment.kappa
    rademacher = job.experiment.disorder == "rademacher"
    if rademacher:
        bound = integer_constraint([1] * job.N, kappa, model)[1] << GRID_BITS
    else:
        bound = least_field(kappa, job.N, model, Fraction(1 << GRID_BITS))
    return StreamRows(job.N, job.seed, trial, rademacher, clamp_bound(bound), model == "symmetric")


def solve_batch(
    job: Job,
    trials: Sequence[int] | NDArray[np.int64],
    threads: int = 1,
    control: Control | None = None,
) -> Batch:
    """Solve the trials in turn, with all the threads on each that is large enough to share."""
    numbers = np.ascontiguousarray(trials, dtype=np.int64)
    control = control or Control()
    engine = Enumerator(_stream_rows(job, 0), resolve_kernel(), control)
    first = -1 if job.counts_from is None else job.counts_from
    return Batch(job, numbers, *solve_trials(engine, numbers, first))
