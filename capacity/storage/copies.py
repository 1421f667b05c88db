"""Rows that do not name their trials cannot be counted once by name, so a likely copy is a stop."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from capacity.errors import InputError

from .records import Sample

_WAY_ON = "leave the repeats out, or add --independent if they are other trials"


def _alike(one: Sample, other: Sample) -> bool:
    """Whether they have the same histogram, or agree wherever both have a trial."""
    if one.tally == other.tally:
        return True
    if one.M_N is None or other.M_N is None:
        return False
    if one.numbers is None or other.numbers is None:
        return np.array_equal(one.M_N[: len(other.M_N)], other.M_N[: len(one.M_N)])
    shared, here, there = np.intersect1d(one.numbers, other.numbers, return_indices=True)
    return len(shared) > 0 and np.array_equal(one.M_N[here], other.M_N[there])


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
    for sample in samples:
        if sample.numbers is not None:
            numbers, times = np.unique(sample.numbers, return_counts=True)
            if times.max() > 1:
                raise InputError(
                    f"{sample.source} repeats trial {numbers[times.argmax()]} of N = {sample.N}, "
                    f"and has no seed column to tell them apart; {_WAY_ON}"
                )
        for other in earlier[sample.experiment, sample.N]:
            if _alike(sample, other):
                raise InputError(
                    f"at N = {sample.N}, {sample.source} seems to repeat {other.source}; {_WAY_ON}"
                )
        earlier[sample.experiment, sample.N].append(sample)
