"""Moments and quantiles of M_N."""

from typing import Unpack

import numpy as np
import pandas as pd

from capacity.analysis.selection import EXPERIMENT, Selection, histogram, in_order, loaded, selector
from capacity.model.moments import moments
from capacity.storage.layouts import TRIALS
from capacity.storage.sources import Paths

QUANTILES = {"min": 0, "q25": 0.25, "median": 0.5, "q75": 0.75, "max": 1}


def summary(source: Paths, **only: Unpack[Selection]) -> pd.DataFrame:
    """One row for each experiment and N.

    `mean`, `stderr`, `variance` and the quantiles are those of M_N; `capacity` and
    `capacity_error` are the mean of M_N/N and its standard error. One trial has no variance (NaN).
    Files of a measurement give its own means, which docs/measurements.md lists.
    """
    selector(only)  # Before a long read.
    if (source := loaded(source, only)).layout is not TRIALS:
        from capacity.analysis.measurements import means, read_measurement  # It needs SciPy.

        return means(*read_measurement(source, only))
    records = []
    for (*experiment, N), rows in histogram(source, **only).groupby([*EXPERIMENT, "N"]):
        values, weights = rows["M_N"].tolist(), rows["trials"].tolist()
        levels = list(QUANTILES.values())
        quantiles = np.quantile(values, levels, weights=weights, method="inverted_cdf")
        records.append(
            dict(zip(EXPERIMENT, experiment, strict=True))
            | {"N": N, **moments(dict(zip(values, weights, strict=True)))._asdict()}
            | dict(zip(QUANTILES, quantiles, strict=True))
        )
    table = in_order(pd.DataFrame(records))
    return table.assign(
        capacity=table["mean"] / table["N"], capacity_error=table["stderr"] / table["N"]
    )
