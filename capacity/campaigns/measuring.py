"""A campaign of margins, violations, geometry or teachers, on the same trials as those of M_N."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from functools import cached_property, partial
from os import PathLike
from typing import TYPE_CHECKING, BinaryIO

from capacity.engines.limits import Counts
from capacity.errors import InputError, Interrupted
from capacity.measures.jobs import GeometryJob, MarginJob, MeasureJob, TeacherJob, ViolationsJob
from capacity.measures.teacher import first_counted
from capacity.model.experiment import Experiment, Kappa
from capacity.model.trials import Family
from capacity.progress import Progress
from capacity.storage.layouts import MEASUREMENTS, FileLayout

from .arguments import Sizes, parse_sizes, whole_number
from .jobs import run_jobs
from .outcomes import Campaign, MeasuredOutcome

if TYPE_CHECKING:
    import pandas as pd

    from capacity.storage.results import Results

Alphas = Kappa | Iterable[Kappa]

LAYOUTS = {layout.name: layout for layout in MEASUREMENTS}
AT_FIXED_ROWS: dict[str, type[MeasureJob]] = {
    "margin": MarginJob,
    "violations": ViolationsJob,
    "geometry": GeometryJob,
}


@dataclass(frozen=True)
class Measurement:
    """`trials` has a row for each finished trial, stored before or new, in the file's columns."""

    layout: FileLayout
    campaign: Campaign[MeasuredOutcome]

    def __repr__(self) -> str:
        finished = sum(size.trials for size in self.campaign.sizes)
        return f"Measurement({self.layout.name}, {finished:,} trials, {self.campaign.experiment})"

    @cached_property
    def trials(self) -> "pd.DataFrame":
        from capacity.storage.frames import trial_frame

        return trial_frame((b for size in self.campaign.sizes for b in size.batches), self.layout)


def _density(alpha: Kappa) -> Fraction:
    try:
        if Decimal("1e-6") < (value := Decimal(str(alpha))) < 10**6:
            return Fraction(value)
    except InvalidOperation:
        pass
    raise InputError(f"alpha must be a positive number of rows a spin, such as 0.8, not {alpha!r}")


def _rows(alphas: Alphas, N: int) -> list[int]:
    """The whole numbers nearest to αN, with halves rounded up."""
    listed = alphas.split(",") if isinstance(alphas, str) else alphas
    densities = map(_density, listed if isinstance(listed, Iterable) else [listed])
    rows = sorted({math.floor(alpha * N + Fraction(1, 2)) for alpha in densities})
    if not rows or not rows[0]:
        raise InputError(f"give an alpha that leaves at least one row at N = {N}")
    return rows


def _plan(
    what: str, families: list[Family], alpha: Alphas | None, counts: Counts
) -> list[MeasureJob]:
    experiment = families[0].experiment
    if what == "teacher":
        if alpha is not None or experiment.kappa or experiment.model != "halfspace":
            raise InputError("a teacher labels half-spaces at κ = 0, and its trials take no alpha")
        return [TeacherJob(family, first_counted(counts, family.N)) for family in families]
    if alpha is None:
        raise InputError(f"give alpha, the rows a spin at which to measure the {what}")
    if counts != "auto":
        raise InputError("counts is only for a teacher")
    if what == "margin" and experiment.kappa:
        raise InputError("the margin is the κ that is measured, so give no kappa")
    alpha = alpha if isinstance(alpha, str) or not isinstance(alpha, Iterable) else list(alpha)
    job = AT_FIXED_ROWS[what]
    return [job(family._replace(M=M)) for family in families for M in _rows(alpha, family.N)]


def _check_stored_counts(jobs: list[MeasureJob], results: "Results", wanted: range) -> None:
    for job in jobs:
        if isinstance(job, TeacherJob) and job.counts_from is not None:
            for row in (row for batch in results.measured[job.family] for row in batch.rows()):
                first = row["counts_from"]
                if row["trial"] in wanted and not (
                    isinstance(first, int) and first <= job.counts_from
                ):
                    raise InputError(
                        f"stored trials at N = {job.family.N} lack the counts from M = "
                        f"{job.counts_from}; give the counts that they were run with, or a new file"
                    )


def measure(
    what: str,
    N: Sizes,
    trials: int,
    *,
    alpha: Alphas | None = None,
    seed: int = 0,
    first_trial: int = 0,
    kappa: Kappa = 0,
    model: str = "halfspace",
    disorder: str = "gaussian",
    counts: Counts = "auto",
    threads: int | None = None,
    out: str | PathLike[str] | BinaryIO | None = None,
    time_limit: float | str | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Measurement:
    """Measures `what` ("margin", "violations", "geometry" or "teacher") on random trials.

    Each N is run at each density `alpha`, with the whole number of rows nearest to αN. A teacher
    takes no alpha, and `counts` as in `teacher`. The other parameters are those of `run_campaign`.
    Ctrl-C raises `Interrupted`, whose `result` is the Measurement so far.
    """
    if what not in LAYOUTS:
        raise InputError(f"one can measure {', '.join(LAYOUTS)}, not {what!r}")
    experiment, seed = Experiment.of(model, disorder, kappa), whole_number(seed, "the seed", 0)
    jobs = _plan(what, [Family(experiment, seed, size) for size in parse_sizes(N)], alpha, counts)
    for job in jobs:
        job.check()
    try:
        campaign = run_jobs(
            {job: MeasuredOutcome() for job in jobs},
            LAYOUTS[what],
            trials,
            first_trial=first_trial,
            threads=threads,
            out=out,
            time_limit=time_limit,
            scheduler=scheduler,
            progress=progress,
            check_stored=partial(_check_stored_counts, jobs),
        )
    except Interrupted as stop:
        stop.result = Measurement(LAYOUTS[what], stop.campaign)
        raise
    return Measurement(LAYOUTS[what], campaign)
