"""The rule that turns many fits into one number with two errors. docs/analysis.md states it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

import pandas as pd

from capacity.analysis.fits import Fit, Form, fit_windows
from capacity.model.experiment import Experiment

TIED_SCORES = 1.0


@dataclass(frozen=True)
class Estimate:
    """A fitted number. With no `headline` its figures are NaN."""

    value: float = math.nan
    stat_error: float = math.nan
    syst_error: float = math.nan
    headline: Fit | None = None
    votes: tuple[Fit, ...] = ()  # the fits behind syst_error, at most one a form

    def __repr__(self) -> str:
        return f"Estimate({self.quote()})"

    @property
    def total_error(self) -> float:
        return math.hypot(self.stat_error, self.syst_error)

    def quote(self) -> str:
        """The estimate as text, rounded to two digits of its statistical error."""
        if not self.headline:
            return "no estimate"
        digits = max(1, 1 - math.floor(math.log10(self.stat_error)))
        return (
            f"{self.value:.{digits}f} ± {self.stat_error:.{digits}f} (stat) "
            f"± {self.syst_error:.{digits}f} (syst)"
        )


def fit_forms(
    experiment: Experiment, points: pd.DataFrame, forms: Sequence[Form]
) -> list[list[Fit]]:
    """The windows of each form that can be fitted, and is not an earlier form over again."""
    distinct: dict[tuple[int, str], list[Fit]] = {}
    for form in forms:
        if fits := fit_windows(experiment, form, points):
            # A margin's shift δ can make two forms one. Their agreement would be no evidence.
            distinct.setdefault((fits[0].dof, f"{fits[0].stat_error:.6e}"), fits)
    return list(distinct.values())


def vote(
    by_form: list[list[Fit]],
    measure: Callable[[Fit], tuple[float, float]] = lambda fit: (fit.alpha, fit.stat_error),
    eligible: Callable[[Fit], bool] = lambda fit: True,
) -> Estimate:
    """Each form votes with its widest acceptable window, and an `eligible` vote is the headline.

    `measure` gives the number wanted of a fit, with its error. By default it is the limit.
    """
    widest = [next((fit for fit in fits if fit.acceptable), fits[-1]) for fits in by_form]
    acceptable = [fit for fit in widest if fit.acceptable]
    # One form alone would have no spread, so then the others vote with their narrowest windows.
    votes = tuple(acceptable if len(acceptable) > 1 else widest)
    candidates = list(filter(eligible, acceptable))
    if len(votes) < 2 or not candidates:
        return Estimate()
    best = min(fit.score for fit in candidates)
    tied = [fit for fit in candidates if fit.score <= best + TIED_SCORES]
    headline = min(tied, key=lambda fit: measure(fit)[1])
    value, error = measure(headline)
    # A less precise form may agree by luck, so its extra variance counts as distance.
    spread = fmean(
        (other - value) ** 2 + max(0, own_error**2 - error**2)
        for other, own_error in map(measure, votes)
    )
    return Estimate(value, error, math.sqrt(spread), headline, votes)
