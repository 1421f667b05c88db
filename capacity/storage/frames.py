"""Stored results as DataFrames. Every call counts a trial once, however often it is given.

`paths` is a file, a DataFrame or a list of them. κ comes back as text, so that it stays exact.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import cast

import numpy as np
import pandas as pd

from capacity.errors import InputError
from capacity.model.experiment import Experiment
from capacity.model.trials import Batch, Measured, Trials, experiment_columns, tally

from .layouts import TRIALS, Layout
from .results import UNCOUNTED, load_results
from .sources import Paths

log = logging.getLogger(__name__)


def _batch_frame(batch: Batch) -> pd.DataFrame:
    letters = np.where(batch.witnesses > 0, ord("u"), ord("d")).astype(np.uint32)
    counts = map(str, batch.counts.tolist())
    cells = [" ".join(islice(counts, length)) or np.nan for length in batch.counts_per_trial]
    results = {
        "trial": batch.trials,
        "M_N": batch.M_N,
        "capacity": batch.M_N / batch.family.N,
        "witness": letters.view(f"U{batch.family.N}")[:, 0],
        "counts_from": pd.array([batch.counts_from], "Int64").repeat(len(cells)),
        "counts": pd.Series(cells, dtype="str"),
    }
    return pd.DataFrame(TRIALS.start(batch.family) | results)


def trial_frame(batches: Iterable[Trials], layout: Layout = TRIALS) -> pd.DataFrame:
    """One row a trial, in the layout's columns. A measurement's lists are tuples."""
    if layout is not TRIALS:
        measured = cast(Iterable[Measured], batches)
        rows = [layout.start(batch.family) | row for batch in measured for row in batch.rows()]
        return pd.DataFrame(rows, columns=layout.columns)
    frames = [_batch_frame(cast(Batch, batch)) for batch in batches]
    return pd.concat(frames or [pd.DataFrame(columns=layout.columns)], ignore_index=True)


def read_trials(paths: Paths) -> pd.DataFrame:
    """One row a trial, in the columns of the trial file or measurement file."""
    results = load_results(paths)
    results.require_single_trials("to list trials")
    return trial_frame(results.distinct_batches(), results.layout)


def read_histogram(paths: Paths) -> pd.DataFrame:
    """The columns model, disorder, kappa, N, M_N and trials, sorted, with seeds pooled."""
    results = load_results(paths)
    results.require_M_N()
    pooled: dict[tuple[Experiment, int], Counter[int]] = defaultdict(Counter)
    for family in results.families():
        single, histograms = results.disjoint(family)
        for part in (tally(single.M_N), *(histogram.tally for histogram in histograms)):
            pooled[family.experiment, family.N].update(part)
    for sample in results.samples:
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
    results = load_results(paths)
    results.require_M_N()
    rows: list[dict[str, object]] = []
    for family in results.families():
        single, histograms = results.disjoint(family)
        runs = [(trials, int(run.counts_from[0])) for trials, run in single.runs(by_counts=True)]
        runs += [(histogram.trials, UNCOUNTED) for histogram in histograms]
        for trials, M in sorted(runs, key=lambda run: run[0].start):
            extent = {"first_trial": trials.start, "trials": len(trials)}
            rows.append(
                {**family.columns(), **extent, "counts_from": None if M == UNCOUNTED else M}
            )
    for sample in results.samples:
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
    results = load_results(paths)
    results.require_M_N()
    for batch in cast(Iterator[Batch], results.distinct_batches()):
        if batch.counts_from is None:
            uncounted += len(batch.trials)
            continue
        counted += len(batch.trials)
        family, lengths = batch.family.columns(), batch.counts_per_trial
        M = np.arange(len(batch.counts)) - (lengths.cumsum() - batch.M_N - 1).repeat(lengths)
        trials = {"trial": batch.trials, "M_N": batch.M_N, "counts_from": batch.counts_from}
        counts = {"trial": batch.trials.repeat(lengths), "M": M, "Z": batch.counts}
        yield pd.DataFrame({**family, **trials}), pd.DataFrame({**family, **counts})
    if not counted:
        names = ", ".join(source.name for source in results.sources)
        raise InputError(f"no counts in {names}; run `capacity enumerate` with --counts all")
    if uncounted:
        log.warning("%s trials have no counts, and are left out of the counts", f"{uncounted:,}")


def iter_counts(paths: Paths) -> Iterator[pd.DataFrame]:
    """`read_counts` in pieces, each of one experiment, seed and N, which never split a trial."""
    return (counts for _, counts in iter_counted(paths))


def read_counts(paths: Paths) -> pd.DataFrame:
    """One row for each trial and M: model, disorder, kappa, seed, N, trial, M and Z."""
    return pd.concat(iter_counts(paths), ignore_index=True)
