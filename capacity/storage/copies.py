"""Rows that do not name their trials cannot be counted once by name, so a likely copy is a stop."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from capacity.errors import InputError

from .records import Sample

CONVINCING = 5  # Fewer trials often agree by chance.
_WAY_ON = "leave the repeats out, or add --independent if they are other trials"


def _agreeing(one: Sample, other: Sample) -> int:
    """The trials that they share, if they have one histogram or agree wherever both have one."""
    if one.tally == other.tally:
        return one.tally.total()
    if one.M_N is None or other.M_N is None:
        return 0
    if one.numbers is None or other.numbers is None:
        here = there = np.arange(min(len(one.M_N), len(other.M_N)))
    else:
        _, here, there = np.intersect1d(one.numbers, other.numbers, return_indices=True)
    return len(here) if np.array_equal(one.M_N[here], other.M_N[there]) else 0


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
        others = earlier[sample.experiment, sample.N]
        unmatched[sample.source] -= any(sample.tally == other.tally for other in others)
        for other in others:
            # A small table is suspect only if it repeats others at every size.
            repeats = not unmatched[sample.source] and sample.tally == other.tally
            if repeats or _agreeing(sample, other) >= CONVINCING:
                raise InputError(
                    f"at N = {sample.N}, {sample.source} seems to repeat {other.source}; {_WAY_ON}"
                )
        others.append(sample)
