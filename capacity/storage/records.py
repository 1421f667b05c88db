"""What the files hold: blocks of single trials, and histograms. See docs/file-formats.md."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from capacity.errors import InputError
from capacity.model.experiment import Experiment

from . import _lines

FORMAT = 1
SERIES_COLUMNS = ("format", "model", "disorder", "kappa", "seed", "N")
TRIAL_COLUMNS = (*SERIES_COLUMNS, "trial", "M_N", "capacity", "witness", "counts_from", "counts")
HISTOGRAM_COLUMNS = (*SERIES_COLUMNS, "M_N", "trials", "first_trial", "last_trial")
TRIAL_HEADER = ",".join(TRIAL_COLUMNS).encode() + b"\n"
HISTOGRAM_HEADER = ",".join(HISTOGRAM_COLUMNS).encode() + b"\n"

Integers = NDArray[np.int64]


class DamagedRow(InputError):
    """A stored result contradicts itself, or another result for the same trial."""


class Series(NamedTuple):
    """All of a trial's identity but its number."""

    experiment: Experiment
    seed: int
    N: int

    def __str__(self) -> str:
        return f"N = {self.N}, seed {self.seed} ({self.experiment})"

    @property
    def prefix(self) -> bytes:
        """How each of its lines starts, in both kinds of file."""
        return ",".join(map(str, [FORMAT, *self.columns().values(), ""])).encode()

    def columns(self) -> dict[str, str | int]:
        return {**experiment_columns(self.experiment), "seed": self.seed, "N": self.N}


def experiment_columns(experiment: Experiment) -> dict[str, str]:
    return {
        "model": experiment.model,
        "disorder": experiment.disorder,
        "kappa": str(experiment.kappa),
    }


def tally(M_N: NDArray[np.integer]) -> Counter[int]:
    """How many trials gave each M_N."""
    values, trials = np.unique(M_N, return_counts=True)
    return Counter(dict(zip(values.tolist(), trials.tolist(), strict=True)))


@dataclass(frozen=True)
class Block:
    """Trials of one series that were counted from the same M."""

    series: Series
    counts_from: int | None
    trials: Integers
    M_N: Integers
    witnesses: NDArray[np.int8]  # One row a trial; no columns if the file has no witnesses.
    counts: Integers  # Each trial's Z(counts_from) … Z(M_N) in turn.
    source: str = ""
    lines: Integers | None = None

    @property
    def counts_per_trial(self) -> Integers:
        if self.counts_from is None:
            return np.zeros_like(self.M_N)
        return np.maximum(self.M_N - self.counts_from + 1, 0)

    def place(self, index: int) -> str:
        return self.source if self.lines is None else f"{self.source}, line {self.lines[index]}"

    def select(self, chosen: NDArray[np.bool_]) -> "Block":
        if chosen.all():
            return self
        return replace(
            self,
            trials=self.trials[chosen],
            M_N=self.M_N[chosen],
            witnesses=self.witnesses[chosen],
            counts=self.counts[chosen.repeat(self.counts_per_trial)],
            lines=None if self.lines is None else self.lines[chosen],
        )

    def text(self) -> bytes:
        """Its lines in a trial file."""
        values, which = np.unique(self.M_N, return_inverse=True)
        results = [f",{M},{M / self.series.N},\0".encode() for M in values.tolist()]
        return _lines.format_lines(
            self.series.prefix,
            self.trials,
            np.array(results, dtype=bytes)[which],
            self.witnesses,
            b",," if self.counts_from is None else b",%d," % self.counts_from,
            self.counts_per_trial,
            self.counts,
        )


@dataclass(frozen=True)
class Histogram:
    """The M_N of every trial in a range."""

    series: Series
    trials: range
    tally: Counter[int]
    source: str = ""

    def __str__(self) -> str:
        return f"trials {self.trials[0]} to {self.trials[-1]} in {self.source}"

    def text(self) -> bytes:
        """Its lines in a histogram file."""
        return b"".join(
            self.series.prefix + b"%d,%d,%d,%d\n" % (M_N, trials, self.trials[0], self.trials[-1])
            for M_N, trials in sorted(self.tally.items())
        )


@dataclass(frozen=True)
class Sample:
    """Values of M_N from a user's own table, which does not say what trials they are."""

    experiment: Experiment
    N: int
    tally: Counter[int]
    source: str


Record = Block | Histogram | Sample
