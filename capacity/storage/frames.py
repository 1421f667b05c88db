"""Stored results as DataFrames. Every call counts a trial once, however often it is given.

`paths` is a file, a DataFrame or a list of them. κ comes back as text, so that it stays exact.
"""

import io
import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from capacity.errors import InputError
from capacity.model.experiment import Experiment

from .records import TRIAL_HEADER, experiment_columns, tally
from .results import UNCOUNTED, load_results
from .sources import Paths

log = logging.getLogger(__name__)


def trial_frame(lines: Iterable[bytes]) -> pd.DataFrame:
    """Lines of a trial file as a DataFrame that `to_csv(index=False)` turns back into them."""
    table = pd.read_csv(
        io.BytesIO(b"".join([TRIAL_HEADER, *lines])),
        dtype={"kappa": "str", "counts_from": "Int64", "counts": "str"},
    )
    # Some versions of pandas read a float's last digit wrongly.
    return table.assign(capacity=table["M_N"] / table["N"])


def read_trials(paths: Paths) -> pd.DataFrame:
    """One row a trial, in the trial file's columns."""
    ledger = load_results(paths)
    ledger.require_single_trials("to list trials")
    return trial_frame(block.text() for block in ledger.distinct_blocks())


def read_histogram(paths: Paths) -> pd.DataFrame:
    """The columns model, disorder, kappa, N, M_N and trials, sorted, with seeds pooled."""
    ledger = load_results(paths)
    ledger.require_results()
    pooled: dict[tuple[Experiment, int], Counter[int]] = defaultdict(Counter)
    for series in ledger.series():
        single, histograms = ledger.disjoint(series)
        for part in (tally(single.M_N), *(histogram.tally for histogram in histograms)):
            pooled[series.experiment, series.N].update(part)
    for sample in ledger.samples:
        pooled[sample.experiment, sample.N].update(sample.tally)
    return pd.DataFrame(
        {**experiment_columns(experiment), "N": N, "M_N": M_N, "trials": trials}
        for (experiment, N), bars in sorted(pooled.items())
        for M_N, trials in sorted(bars.items())
    )


def describe_runs(paths: Paths) -> pd.DataFrame:
    """What was run: model, disorder, kappa, seed, N, first_trial, trials and counts_from.

    A row is a range of trials without a gap. Users' own tables have no seed or first_trial.
    """
    ledger = load_results(paths)
    ledger.require_results()
    rows: list[dict[str, object]] = []
    for series in ledger.series():
        single, histograms = ledger.disjoint(series)
        runs = [(trials, int(run.counts_from[0])) for trials, run in single.runs(by_counts=True)]
        runs += [(histogram.trials, UNCOUNTED) for histogram in histograms]
        for trials, M in sorted(runs, key=lambda run: run[0].start):
            extent = {"first_trial": trials.start, "trials": len(trials)}
            rows.append(
                {**series.columns(), **extent, "counts_from": None if M == UNCOUNTED else M}
            )
    for sample in ledger.samples:
        size = {"N": sample.N, "trials": sample.tally.total()}
        rows.append({**experiment_columns(sample.experiment), **size})
    columns = ["model", "disorder", "kappa", "seed", "N", "first_trial", "trials", "counts_from"]
    table = pd.DataFrame(rows, columns=columns)
    return table.astype(dict.fromkeys(["seed", "first_trial", "counts_from"], "Int64"))


def iter_counted(paths: Paths) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Pairs (trials, counts) in bounded memory, each of one experiment, seed, N and counts_from.

    `trials` has model, disorder, kappa, seed, N, trial, M_N and counts_from. `counts` is as in
    `read_counts`, and has no rows for a trial whose M_N is below counts_from.
    """
    counted = uncounted = 0
    ledger = load_results(paths)
    ledger.require_results()
    for block in ledger.distinct_blocks():
        if block.counts_from is None:
            uncounted += len(block.trials)
            continue
        counted += len(block.trials)
        series, lengths = block.series.columns(), block.counts_per_trial
        M = np.arange(len(block.counts)) - (lengths.cumsum() - block.M_N - 1).repeat(lengths)
        trials = {"trial": block.trials, "M_N": block.M_N, "counts_from": block.counts_from}
        counts = {"trial": block.trials.repeat(lengths), "M": M, "Z": block.counts}
        yield pd.DataFrame({**series, **trials}), pd.DataFrame({**series, **counts})
    if not counted:
        names = ", ".join(source.name for source in ledger.sources)
        raise InputError(f"no counts in {names}; run `capacity enumerate` with --counts all")
    if uncounted:
        log.warning("%s trials have no counts, and are left out of the counts", f"{uncounted:,}")


def iter_counts(paths: Paths) -> Iterator[pd.DataFrame]:
    """`read_counts` in pieces, each of one experiment, seed and N, which never split a trial."""
    return (counts for _, counts in iter_counted(paths))


def read_counts(paths: Paths) -> pd.DataFrame:
    """One row for each trial and M: model, disorder, kappa, seed, N, trial, M and Z."""
    return pd.concat(iter_counts(paths), ignore_index=True)
