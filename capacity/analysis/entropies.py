"""The entropy log Z / N of the trials that have counts."""

import math
from collections.abc import Iterator
from typing import Unpack

import numpy as np
import pandas as pd
from scipy.special import xlogy

from capacity.analysis.selection import EXPERIMENT, Selection, in_order, loaded, selector
from capacity.model.experiment import Experiment
from capacity.storage.frames import iter_counted
from capacity.storage.sources import Paths

SIZE = [*EXPERIMENT, "N"]


def entropy(source: Paths, **only: Unpack[Selection]) -> pd.DataFrame:
    """The mean of log Z(M)/N in nats, for each experiment, N and M = αN.

    Of the `trials` counted at M, the share `empty` has Z = 0. They have no logarithm, so `entropy`
    and its `stderr` are over the others, and NaN where too few are left. `annealed` is the exact
    log(E Z)/N over all instances.
    """
    select = selector(only)
    pieces = _sums(loaded(source, only))
    sums = select(pd.concat(pieces).groupby([*SIZE, "M"], as_index=False).sum())
    return in_order(pd.concat(_curve(rows) for _, rows in sums.groupby(SIZE)))


def _sums(source: Paths) -> Iterator[pd.DataFrame]:
    """For each piece of the files and each M: the trials whose counts start there, and Σ log₂ Z."""
    for trials, counts in iter_counted(source):
        start = int(trials["counts_from"].iloc[0])
        M = np.arange(start, max(start, trials["M_N"].max() + 1) + 1)
        # In bits, Z(0) = 2^N and Z(1) = 2^(N−1) sum exactly, and so show no false spread.
        bits, place = np.log2(counts["Z"].to_numpy(float)), counts["M"].to_numpy(int) - start
        sums = {
            name: np.bincount(place, bits**power, len(M))
            for power, name in enumerate(["solvable", "bits", "squares"])
        }
        starting = np.where(start == M, len(trials), 0)
        yield pd.DataFrame(trials[SIZE].iloc[0].to_dict() | {"M": M, "starting": starting} | sums)


def _curve(sums: pd.DataFrame) -> pd.DataFrame:
    *names, N = sums[SIZE].iloc[0]
    M, solvable, trials = sums["M"], sums["solvable"], sums["starting"].cumsum()
    mean = sums["bits"] / solvable
    variance = (sums["squares"] - solvable * mean**2).clip(0) / (solvable - 1).where(solvable > 1)
    per_spin = math.log(2) / N
    return sums[[*SIZE, "M"]].assign(
        alpha=M / N,
        trials=trials,
        empty=(trials - solvable) / trials,
        entropy=mean * per_spin,
        stderr=(variance / solvable) ** 0.5 * per_spin,
        annealed=math.log(2) + xlogy(M / N, Experiment.of(*names).pass_probability(int(N))),
    )
