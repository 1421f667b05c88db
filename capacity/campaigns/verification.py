"""Checks stored trials against their regenerated matrices."""

import secrets
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from capacity.engines.batches import Job, plan_job
from capacity.engines.limits import resolve_threads
from capacity.model.experiment import least_field
from capacity.model.instances import GRID_BITS, instance
from capacity.progress import Progress
from capacity.storage.records import Block, DamagedRow, Series
from capacity.storage.results import Results, load_results
from capacity.storage.sources import Paths

from .arguments import whole_number
from .scheduling import solve_in_order
from .workers import Solved, local_workers


@dataclass
class Verification:
    """A witness that holds proves that M_N is at least as stored; only recomputing tests more."""

    witnesses: int = 0
    recomputed: int = 0
    sample_seed: int = 0
    mismatches: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.mismatches


def _rows_satisfied(series: Series, trial: int, x: NDArray[np.int8], least: int, most: int) -> int:
    """How many leading rows x satisfies, up to `most`, in integers and without the engines."""
    rows = 0
    while rows < most:
        rows = min(most, 4 * (rows + series.N))  # A damaged M_N must not exhaust the memory.
        G = instance(series.N, trial, rows, seed=series.seed, disorder=series.experiment.disorder)
        fields = np.ldexp(G, GRID_BITS).astype(np.int64) @ x
        failed = (-abs(fields) if series.experiment.model == "symmetric" else fields) < least
        if failed.any():
            return int(failed.argmax())
    return most


def _check_witnesses(block: Block, report: Verification, total: int, progress: Progress) -> None:
    series, experiment = block.series, block.series.experiment
    least = least_field(experiment.kappa, series.N, experiment.model, Fraction(2**GRID_BITS))
    for index, (trial, M_N) in enumerate(
        zip(block.trials.tolist(), block.M_N.tolist(), strict=True)
    ):
        satisfied = _rows_satisfied(series, trial, block.witnesses[index], least, M_N + 1)
        if satisfied != M_N:
            found = (
                f"fails row {satisfied + 1}" if satisfied < M_N else f"also passes row {M_N + 1}"
            )
            report.mismatches.append(
                f"{block.place(index)}: trial {trial} has M_N = {M_N}, but its witness {found}"
            )
        report.witnesses += 1
        if report.witnesses % 1000 == 0:
            progress(report.witnesses / total, f"{report.witnesses:,} witnesses checked")


def _sample(ledger: Results, size: int, seed: int) -> list[Block]:
    total = sum(len(ledger.trials(series)) for series in ledger.series())
    chosen = np.zeros(total, bool)
    chosen[np.random.default_rng(seed).choice(total, min(size, total), replace=False)] = True
    sample = []
    for block in ledger.distinct_blocks():
        here, chosen = np.split(chosen, [len(block.trials)])
        if here.any():
            sample.append(block.select(here))
    return sample


def _results(block: Block) -> list[tuple[int, list[int]]]:
    counts = np.split(block.counts, block.counts_per_trial.cumsum()[:-1])
    return [(M_N, Z.tolist()) for M_N, Z in zip(block.M_N.tolist(), counts, strict=True)]


def _job(block: Block) -> Job:
    return plan_job(*block.series, "none" if block.counts_from is None else block.counts_from)


def _recompute(sample: list[Block], report: Verification, threads: int, progress: Progress) -> None:
    stored = (
        (block, index, result) for block in sample for index, result in enumerate(_results(block))
    )

    def compare(solved: Solved) -> None:
        for (M_N, counts), (block, index, result) in zip(
            _results(solved.block), stored, strict=False
        ):
            report.recomputed += 1
            if result != (M_N, counts):
                found = f"M_N = {M_N}, not {result[0]}" if result[0] != M_N else "other counts"
                report.mismatches.append(
                    f"{block.place(index)}: solved again, trial {block.trials[index]} has {found}"
                )

    work = [(_job(block), block.trials) for block in sample]
    with local_workers(threads) as workers:
        solve_in_order(work, workers, compare, progress=progress)


def verify(
    paths: Paths,
    recompute: int = 0,
    *,
    sample_seed: int | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
) -> Verification:
    """Checks every witness exactly, and solves `recompute` trials again.

    They are chosen at random, by `sample_seed` if it is given. A row that contradicts itself or
    another row is a mismatch too, and ends the checking.
    """
    recompute, threads = whole_number(recompute, "recompute", 0), resolve_threads(threads)
    seed = secrets.randbelow(10**6) if sample_seed is None else sample_seed
    report = Verification(sample_seed=whole_number(seed, "the sample's seed", 0))
    progress = progress or (lambda fraction, text: None)
    try:
        ledger = load_results(paths)
    except DamagedRow as error:
        report.mismatches.append(str(error))
        return report
    ledger.require_single_trials("to verify")
    sample = _sample(ledger, recompute, seed) if recompute else []
    for block in ledger.blocks():
        plan_job(*block.series, "none")  # Within its limits, no sum here overflows.
        _check_witnesses(block, report, ledger.rows, progress)
    _recompute(sample, report, threads, progress)
    return report
