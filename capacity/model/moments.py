"""The mean of a quantity over trials, with its error."""

import math
from collections.abc import Mapping
from typing import NamedTuple


class Moments(NamedTuple):
    """What too few trials leave undefined is NaN."""

    trials: int
    mean: float
    stderr: float
    variance: float


def moments(tally: Mapping[int, int] | Mapping[float, int]) -> Moments:
    """From the number of trials that gave each value."""
    trials = sum(tally.values())
    mean = sum(value * times for value, times in tally.items()) / trials if trials else math.nan
    squares = sum((value - mean) ** 2 * times for value, times in tally.items())
    variance = squares / (trials - 1) if trials > 1 else math.nan
    return Moments(trials, mean, math.sqrt(variance / max(trials, 1)), variance)
