"""Rows that do not name their trials cannot be counted once by name, so a likely copy is a stop."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise, product

import numpy as np

from capacity.errors import InputError
from capacity.model.trials import Integers

from .records import Sample

CONVINCING = 5  # Fewer trials often agree by chance.
CONVINCING_PART = 20  # A part has more ways to agree.
_WAY_ON = "leave the repeats out, or add --independent if they are other trials"


def _numberings(sample: Sample) -> tuple[Integers, ...]:
    return sample.row_numbers + (() if sample.numbers is None else (sample.numbers,))


def _agreeing(one: Sample, other: Sample) -> int:
    """The trials that they share, if they have one histogram or agree wherever both have one."""
    if one.tally == other.tally:
        return one.tally.total()
    if one.M_N is None or other.M_N is None:
        return 0
    shared: list[tuple[Integers | slice, Integers | slice]] = [
        np.intersect1d(*pair, return_indices=True)[1:]
        for pair in product(_numberings(one), _numberings(other))
    ]
    if one.numbers is None or other.numbers is None:
        shared.append((slice(len(other.M_N)), slice(len(one.M_N))))
    values = ((one.M_N[here], other.M_N[there]) for here, there in shared)
    return max(len(these) * np.array_equal(these, those) for these, those in values)


def _is_part(part: Sample, whole: Sample) -> bool:
    """Whether it has just some of the other's bars, or starts with a stretch of its rows."""
    if part.tally.total() < CONVINCING_PART:
        return False
    if part.tally.items() <= whole.tally.items():
        return True
    if part.M_N is None or whole.M_N is None:
        return False
    # Rows in sorted order begin alike.
    start = part.M_N[:CONVINCING_PART]
    return {-1, 1} <= {*np.sign(np.diff(start))} and start.tobytes() in whole.M_N.tobytes()


def _times_over(sample: Sample) -> int:
    """How often it holds each bar, or else one stretch of rows, as if appended to itself."""
    columns = [each for each in (sample.values, sample.heights, sample.numbers) if each is not None]
    rows = np.column_stack(columns)
    if sample.heights is not None and sample.heights.max() > 1:
        return math.gcd(*np.unique(rows, axis=0, return_counts=True)[1])
    return rows.nbytes // (rows.tobytes() * 2).find(rows.tobytes(), 1)


def _joins_copies(M_N: Integers, numbers: Integers) -> bool:
    """Whether the row numbers show slices that overlap, or one joined table twice."""
    _, firsts, groups = np.unique(numbers, return_index=True, return_inverse=True)
    if len(numbers) - len(firsts) >= CONVINCING and np.array_equal(M_N[firsts][groups], M_N):
        return True
    ends = [*np.flatnonzero(numbers == numbers[0]).tolist(), len(M_N)]
    tables = (M_N[start:stop] for start, stop in pairwise(ends) if stop - start >= CONVINCING_PART)
    varied = [table.tobytes() for table in tables if len(np.unique(table)) > 3]
    return len(set(varied)) < len(varied)


def _repeats_itself(sample: Sample) -> bool:
    if len(sample.tally) == 1:
        return False
    if (M_N := sample.M_N) is not None and any(_joins_copies(M_N, n) for n in sample.row_numbers):
        return True
    times = _times_over(sample)
    return times > 1 and sample.tally.total() >= times * CONVINCING


def refuse_copies(samples: list[Sample], numbered: Iterable[Sample]) -> None:
    """`numbered` are the parts of the other results, which hold each trial once."""
    earlier = defaultdict(list)
    for part in numbered:
        earlier[part.experiment, part.N].append(part)
    for parts in earlier.values():
        bars: Counter[int] = Counter()
        for part in parts:
            bars.update(part.tally)
        parts.append(Sample(part.experiment, part.N, bars, "the other results"))
    unmatched = Counter(sample.source for sample in samples)
    for sample in samples:
        if sample.numbers is not None:
            numbers, times = np.unique(sample.numbers, return_counts=True)
            if times.max() > 1:
                raise InputError(
                    f"{sample.source} repeats trial {numbers[times.argmax()]} of N = {sample.N}, "
                    f"and has no seed column to tell them apart; {_WAY_ON}"
                )
        if _repeats_itself(sample):
            raise InputError(f"at N = {sample.N}, {sample.source} repeats its own rows; {_WAY_ON}")
        others = earlier[sample.experiment, sample.N]
        unmatched[sample.source] -= any(sample.tally == other.tally for other in others)
        for other in others:
            # A small table is suspect only if it repeats others at every size.
            repeats = not unmatched[sample.source] and sample.tally == other.tally
            cut = _is_part(sample, other) or _is_part(other, sample)
            if repeats or cut or _agreeing(sample, other) >= CONVINCING:
                raise InputError(
                    f"at N = {sample.N}, {sample.source} seems to repeat {other.source}; {_WAY_ON}"
                )
        others.append(sample)
