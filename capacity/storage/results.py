"""Which trials a set of files holds: each counted once, and all results for it in agreement."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from capacity.errors import InputError
from capacity.model.trials import Batch, Family, Integers, Measured, Trials, tally

from ._lines import digests
from .layouts import TRIALS, Layout
from .records import DamagedRow, Histogram, Sample
from .sources import FileSource, Paths, Source, open_sources

PAGE = 64
UNCOUNTED = 2**31 - 1  # As a counts_from, it lies past every M_N.


@dataclass(frozen=True)
class Held:
    """Distinct trials in rising order, each with the lowest M from which it was counted."""

    numbers: Integers
    M_N: NDArray[np.int32]
    counts_from: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, chosen: slice | NDArray[np.bool_]) -> "Held":
        return Held(self.numbers[chosen], self.M_N[chosen], self.counts_from[chosen])

    def within(self, trials: range) -> "Held":
        return self[self.positions(trials)]

    def gaps(self, wanted: range) -> list[range]:
        """The stretches of `wanted` that are not here."""
        runs = [run for run, _ in self.within(wanted).runs()]
        edges = [
            wanted.start,
            *(edge for run in runs for edge in (run.start, run.stop)),
            wanted.stop,
        ]
        return [gap for gap in map(range, edges[::2], edges[1::2]) if gap]

    def positions(self, trials: range) -> slice:
        return slice(*self.numbers.searchsorted([trials.start, trials.stop]))

    def runs(self, *, by_counts: bool = False) -> Iterator[tuple[range, "Held"]]:
        """The stretches without a gap, and if asked also without a change in counts_from."""
        breaks = np.diff(self.numbers) != 1
        if by_counts:
            breaks |= np.diff(self.counts_from) != 0
        edges = [0, *np.flatnonzero(breaks) + 1, len(self)] if len(self) else []
        for start, stop in pairwise(edges):
            yield range(self.numbers[start], self.numbers[stop - 1] + 1), self[start:stop]


def _grown(column: NDArray[Any], size: int, blank: int) -> NDArray[Any]:
    return np.pad(column, (0, size - len(column)), constant_values=blank)


def _disagreements(
    column: NDArray[Any], slots: Integers, values: NDArray[Any], blank: int
) -> NDArray[np.bool_]:
    """Fills the blank slots, then says which values differ from what their slots hold."""
    held = column[slots]
    column[slots] = np.where(held == blank, values, held)
    differ: NDArray[np.bool_] = column[slots] != values
    return differ


def _fingerprints(batch: Measured) -> Integers:
    """They stand in for M_N, where two rows of one trial are compared."""
    return np.array([hash(repr(row | {"witness": None})) % 2**31 for row in batch.values])


class _Slots:
    """One family's results at 8 bytes a trial (16 with counts), in pages of consecutive numbers."""

    def __init__(self) -> None:
        self.pages: dict[int, int] = {}
        self.M_N = np.empty(0, np.int32)
        self.counts_from = np.empty(0, np.int32)
        self.digests: dict[int, NDArray[np.uint64]] = {}  # Of the counts from each M in use.
        self.needs_second_look = False

    def find(self, trials: Integers) -> Integers:
        pages, which = np.unique(trials // PAGE, return_inverse=True)
        places = np.array([self.pages.setdefault(page, len(self.pages)) for page in pages.tolist()])
        if len(self.pages) * PAGE > len(self.M_N):
            size = (len(self.pages) * 5 // 4) * PAGE
            self.M_N = _grown(self.M_N, size, -1)
            self.counts_from = _grown(self.counts_from, size, UNCOUNTED)
            self.digests = {M: _grown(column, size, 0) for M, column in self.digests.items()}
        slots: Integers = places[which] * PAGE + trials % PAGE
        return slots

    def add(self, batch: Trials) -> NDArray[np.bool_]:
        """Says which of the batch's trials contradict another row."""
        slots = self.find(batch.trials)
        if not isinstance(batch, Batch):
            return _disagreements(self.M_N, slots, _fingerprints(cast(Measured, batch)), -1)
        differ = _disagreements(self.M_N, slots, batch.M_N, -1)
        if (start := batch.counts_from) is None:
            return differ
        if start not in self.digests:
            self.digests[start] = np.zeros(len(self.M_N), np.uint64)
        for M, column in self.digests.items():
            if start <= M:
                hashes = digests(batch.counts_per_trial, batch.counts, M - start)
                differ |= _disagreements(column, slots, hashes, 0)
        # Rows counted from a lower M may have passed before anyone hashed counts from this one.
        self.needs_second_look |= bool((self.counts_from[slots] < start).any())
        self.counts_from[slots] = np.minimum(self.counts_from[slots], start)
        return differ

    def held(self) -> Held:
        pages = np.fromiter(self.pages, np.int64)
        order = pages.argsort(kind="stable")
        M_N = self.M_N.reshape(-1, PAGE)[order]
        held = M_N >= 0
        numbers = (pages[order, None] * PAGE + np.arange(PAGE))[held]
        return Held(numbers, M_N[held], self.counts_from.reshape(-1, PAGE)[order][held])


class Results:
    """Reads the sources through, in time that grows linearly with their size."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self.samples: list[Sample] = []
        self.histograms: list[Histogram] = []
        self.rows = 0
        self._without_witnesses: set[str] = set()
        self._slots: dict[Family, _Slots] = defaultdict(_Slots)
        for source in sources:
            for record in source.records():
                if source.layout is not sources[0].layout:
                    raise InputError(
                        f"{sources[0].name} and {source.name} hold other kinds of results"
                    )
                if isinstance(record, Trials):
                    self._add(record)
                    self.rows += len(record.trials)
                    if isinstance(record, Batch) and not record.witnesses.size:
                        self._without_witnesses.add(source.name)
                elif isinstance(record, Histogram):
                    self.histograms.append(record)
                else:
                    self.samples.append(record)
        if any(slots.needs_second_look for slots in self._slots.values()):
            for batch in self.batches():
                self._add(batch)

    @property
    def layout(self) -> Layout:
        """TRIALS for M_N in any form, or else that of a measurement."""
        return self.sources[0].layout

    @property
    def files(self) -> list[Path]:
        return [source.path for source in self.sources if isinstance(source, FileSource)]

    def batches(self) -> Iterator[Trials]:
        """Reads the sources again, repeats included."""
        for source in self.sources:
            yield from (record for record in source.records() if isinstance(record, Trials))

    def _add(self, batch: Trials) -> None:
        differ = self._slots[batch.family].add(batch)
        if differ.any():
            trial = batch.trials[differ.argmax()]
            places = [
                other.place(index)
                for other in self.batches()
                if other.family == batch.family
                for index in np.flatnonzero(other.trials == trial).tolist()
            ]
            raise DamagedRow(
                f"trial {trial} of {batch.family} has different results in {' and '.join(places)}"
            )

    def require_results(self) -> None:
        if not (self.rows or self.histograms or self.samples):
            raise InputError(f"no trials in {', '.join(source.name for source in self.sources)}")

    def require_M_N(self) -> None:
        self.require_results()
        if self.layout is not TRIALS:
            raise InputError(f"{self.sources[0].name} is a {self.layout.name} file, with no M_N")

    def require_single_trials(self, purpose: str) -> None:
        pooled: list[Histogram | Sample] = [*self.histograms, *self.samples]
        if names := {record.source for record in pooled} | self._without_witnesses:
            raise InputError(f"{min(names)} lacks the trial file's columns, needed {purpose}")
        self.require_results()

    def families(self) -> list[Family]:
        return sorted({*self._slots, *(histogram.family for histogram in self.histograms)})

    def held(self, family: Family) -> Held:
        """The trials that have rows of their own."""
        return self._slots.get(family, _Slots()).held()

    def distinct_batches(self) -> Iterator[Trials]:
        """Reads the sources again, giving each trial's first row among those with most counts."""
        given = {family: np.zeros(len(slots.M_N), bool) for family, slots in self._slots.items()}
        for batch in self.batches():
            slots = self._slots[batch.family].find(batch.trials)
            chosen = np.zeros(len(slots), bool)
            chosen[np.unique(slots, return_index=True)[1]] = True
            if isinstance(batch, Batch):
                start = UNCOUNTED if batch.counts_from is None else batch.counts_from
                chosen &= self._slots[batch.family].counts_from[slots] == start
            chosen &= ~given[batch.family][slots]
            given[batch.family][slots[chosen]] = True
            if chosen.any():
                yield batch if chosen.all() else batch.select(chosen)

    @cached_property
    def measured(self) -> dict[Family, list[Measured]]:
        """A measurement's trials, each once."""
        families = defaultdict(list)
        for batch in self.distinct_batches():
            families[batch.family].append(cast(Measured, batch))
        return families

    def disjoint(self, family: Family) -> tuple[Held, list[Histogram]]:
        """Single trials and histograms that hold every trial of the family exactly once."""
        single = self.held(family)
        outside = np.ones(len(single), bool)
        kept: list[Histogram] = []
        histograms = (histogram for histogram in self.histograms if histogram.family == family)
        for histogram in sorted(histograms, key=lambda h: (h.trials.start, -h.trials.stop)):
            inside = single.positions(histogram.trials)
            _check_part(tally(single.M_N[inside]), "the trial files", histogram)
            if len(single[inside]) == len(histogram.trials):
                continue
            if not kept or kept[-1].trials.stop <= histogram.trials.start:
                kept.append(histogram)
                outside[inside] = False
            elif histogram.trials.stop <= kept[-1].trials.stop:
                _check_part(histogram.tally, str(histogram), kept[-1])
            else:
                raise InputError(
                    f"{kept[-1]} partly overlap {histogram}, for {family}; histograms cannot be "
                    "split, so leave one out or give the trial files"
                )
        return single[outside] if kept else single, kept


def load_results(paths: Paths) -> Results:
    """Reads files or DataFrames, for any number of analyses. Loaded results pass through."""
    return paths if isinstance(paths, Results) else Results(open_sources(paths))


def _check_part(part: Counter[int], name: str, whole: Histogram) -> None:
    if not part <= whole.tally:
        raise DamagedRow(f"{whole} and {name} have different results, for {whole.family}")
