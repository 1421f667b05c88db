"""Exact answers for a batch of random trials."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from capacity._enumerate import Enumerator
from capacity._search import Search
from capacity.engines._engine import AllowanceSpent
from capacity.engines._engine import Control as Control
from capacity.engines._rows import StreamRows
from capacity.engines._trials import solve_trials
from capacity.engines.costs import Costs
from capacity.engines.digits import clamp_bound
from capacity.engines.limits import (
    MAX_COUNTED_SOLUTIONS,
    MAX_COUNTING_N,
    MAX_EXPECTED_ROWS,
    MAX_EXPECTED_YEARS,
    Counts,
    check_size,
    resolve_counts,
    resolve_kernel,
    rows_per_halving,
)
from capacity.engines.problem import BRIEF_SECONDS, Problem
from capacity.engines.ties import tie_ceiling
from capacity.errors import InputError
from capacity.model.experiment import Experiment, least_field
from capacity.model.instances import GRID_BITS, check_identity, instance
from capacity.model.patterns import integer_constraint


@dataclass(frozen=True)
class Job:
    """What every trial of a batch shares. `plan_job` makes one."""

    experiment: Experiment
    seed: int
    N: int
    counts_from: int | None

    @cached_property
    def costs(self) -> Costs:
        load = rows_per_halving(self.experiment.pass_probability(self.N))
        return Costs(self.N, load, 1 + (self.experiment.model == "symmetric"))

    @property
    def log2_counted(self) -> float:
        """log₂ E Z(counts_from)."""
        if not self.counts_from:
            return self.N
        return self.N - self.counts_from / self.costs.load if self.costs.load else -math.inf

    @property
    def search_seconds(self) -> float:
        if self.counts_from is None:
            return self.costs.search
        # Counting by search goes through Python for each trial.
        return 2e-4 + self.costs.search_for_all(self.log2_counted)

    @property
    def searches(self) -> bool:
        return self.N > MAX_COUNTING_N or self.search_seconds < self.costs.enumeration

    @cached_property
    def rough_seconds(self) -> float:
        """For one trial on one core."""
        return 2e-6 + (self.search_seconds if self.searches else self.costs.enumeration)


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
    job = Job(experiment, int(seed), int(N), resolve_counts(counts, N))
    if (N + 1) * job.costs.load > MAX_EXPECTED_ROWS:
        raise InputError(
            f"κ = {experiment.kappa} is so loose that M_N at N = {N} would be infinite "
            f"or past the limit of about {MAX_EXPECTED_ROWS:,} rows"
        )
    spare = N - math.log2(MAX_COUNTED_SOLUTIONS)
    if N > MAX_COUNTING_N and job.counts_from and job.counts_from < spare * job.costs.load:
        raise InputError(
            f"above N = {MAX_COUNTING_N} solutions are counted one by one, up to about "
            f"{MAX_COUNTED_SOLUTIONS:,}; at N = {N}, count from at least "
            f"{math.ceil(spare * job.costs.load)} rows"
        )
    if job.rough_seconds > MAX_EXPECTED_YEARS * 365 * 86400:
        raise InputError(
            f"one trial at N = {N} ({experiment}) would take over {MAX_EXPECTED_YEARS} years "
            f"on one core; choose a smaller N"
        )
    return job


def stream_rows(job: Job, trial: int) -> StreamRows:
    model, kappa = job.experiment.model, job.experiment.kappa
    rademacher = job.experiment.disorder == "rademacher"
    if rademacher:
        bound = integer_constraint([1] * job.N, kappa, model)[1] << GRID_BITS
    else:
        bound = least_field(kappa, job.N, model, Fraction(1 << GRID_BITS))
    return StreamRows(job.N, job.seed, trial, rademacher, clamp_bound(bound), model == "symmetric")


def _ceiling(job: Job, trial: int) -> int:
    G = instance(job.N, trial, job.N, seed=job.seed, disorder=job.experiment.disorder)
    return tie_ceiling(G, job.experiment.kappa, job.experiment.model)


def solve_batch(
    job: Job,
    trials: Sequence[int] | NDArray[np.int64],
    threads: int = 1,
    control: Control | None = None,
) -> Batch:
    """Solve the trials in turn, with all the threads on each that is large enough to share."""
    numbers = np.ascontiguousarray(trials, dtype=np.int64)
    control = control or Control()
    quick = job.rough_seconds < BRIEF_SECONDS
    if quick and not (job.searches and job.counts_from is not None):
        kind = Search if job.searches else Enumerator
        engine = kind(stream_rows(job, 0), resolve_kernel(), control)
        first = -1 if job.counts_from is None else job.counts_from
        if job.searches:  # ties can defeat it; then each trial gets the full treatment below
            engine.allowance = 1e9 * (BRIEF_SECONDS + 20 * len(numbers) * job.rough_seconds)
        with suppress(AllowanceSpent):
            return Batch(job, numbers, *solve_trials(engine, numbers, first))

    M_N = np.empty(len(numbers), dtype=np.int64)
    witnesses = np.empty((len(numbers), job.N), dtype=np.int8)
    counts: list[int] = []
    for index, trial in enumerate(numbers.tolist()):
        rows, ceiling = partial(stream_rows, job, trial), partial(_ceiling, job, trial)
        team = Problem(rows, ceiling, threads, control=control).solve(job.counts_from)
        M_N[index], witnesses[index] = team.best, team.witness
        counts += [] if job.counts_from is None else team.counts[job.counts_from :]
    return Batch(job, numbers, M_N, witnesses, np.array(counts, dtype=np.int64))
