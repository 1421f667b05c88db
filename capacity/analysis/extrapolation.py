"""The limit of the mean capacity, by one fixed rule. The theory's α⋆ takes no part in it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from statistics import fmean
from typing import Unpack

import pandas as pd

from capacity.analysis import advice
from capacity.analysis.fits import LEAST_TRIALS, Fit, Form, fit_windows
from capacity.analysis.selection import Selection, Series, split
from capacity.analysis.summaries import summary
from capacity.errors import InputError
from capacity.storage.sources import Paths

# benchmarks/error_coverage.py measures what this rule is worth. Run it after any change here.
FORMS = tuple(
    Form.parse(text)
    for text in (
        "1/N",
        "1/N + 1/N^2",
        "1/N + 1/N^1.5",
        "log(N)/N + 1/N",
        "1/N^0.5 + 1/N",
        "1/N + 1/N^2 + 1/N^3",
        "log(N)/N + 1/N + 1/N^2",
    )
)
TIED_SCORES = 1.0
LARGEST_RELATIVE_ERROR = 0.2


@dataclass(frozen=True)
class Extrapolation:
    """An estimate of the limit of M_N/N. With no `headline` its figures are NaN: see `advice`."""

    series: Series
    points: pd.DataFrame  # the rows of `summary` that could be fitted
    left_out: pd.DataFrame  # those with too few trials, or no spread, to have a weight
    fits: tuple[Fit, ...]  # every form on every window
    votes: tuple[Fit, ...] = ()  # the fits behind syst_error, at most one a form
    headline: Fit | None = None
    advice: str = ""

    @property
    def alpha(self) -> float:
        return self.headline.alpha if self.headline else math.nan

    @property
    def stat_error(self) -> float:
        return self.headline.stat_error if self.headline else math.nan

    @property
    def syst_error(self) -> float:
        """The root mean square of the votes' distances from the headline.

        A less precise form may agree by luck, so its extra variance counts as distance.
        """
        if not self.headline:
            return math.nan
        return math.sqrt(
            fmean(
                (fit.alpha - self.alpha) ** 2 + max(0, fit.stat_error**2 - self.stat_error**2)
                for fit in self.votes
            )
        )

    @property
    def total_error(self) -> float:
        return math.hypot(self.stat_error, self.syst_error)

    def quote(self) -> str:
        """The estimate as text, rounded to two digits of its statistical error."""
        if not self.headline:
            return "no estimate"
        digits = max(1, 1 - math.floor(math.log10(self.stat_error)))
        return (
            f"{self.alpha:.{digits}f} ± {self.stat_error:.{digits}f} (stat) "
            f"± {self.syst_error:.{digits}f} (syst)"
        )

    def leading_fits(self) -> list[Fit]:
        """One fit a form: its vote, or else its widest window."""
        widest = {fit.form: fit for fit in reversed(self.fits)}
        return list(reversed((widest | {vote.form: vote for vote in self.votes}).values()))

    def table(self, fits: Sequence[Fit] | None = None) -> pd.DataFrame:
        """One row a fit, by default all. Its `role` is headline, vote, acceptable or rejected."""
        figures = ["min_N", "max_N", "alpha", "stat_error", "chi2", "dof", "p_value"]
        rows = [
            [fit.name, *(getattr(fit, name) for name in figures), self._role(fit)]
            for fit in (self.fits if fits is None else fits)
        ]
        return pd.DataFrame(rows, columns=["form", *figures, "role"])

    def _role(self, fit: Fit) -> str:
        if fit is self.headline:
            return "headline"
        if any(fit is vote for vote in self.votes):
            return "vote"
        return "acceptable" if fit.acceptable else "rejected"


def extrapolate(
    source: Paths,
    *,
    form: str | None = None,
    min_N: int | None = None,
    max_N: int | None = None,
    **only: Unpack[Selection],
) -> Extrapolation:
    """Extrapolate the mean of M_N/N in one series to N = ∞. docs/analysis.md gives the rule.

    `form`, such as "1/N + 1/N^2", fixes the headline's form. `min_N` and `max_N` bound the sizes
    of every fit, and `min_N` makes the headline start there. The other forms still vote on the
    systematic error.
    """
    chosen = None if form is None else Form.parse(form)
    series, rows = _one_series(summary(source, **only))
    rows = rows[rows["N"].between(min_N or 0, math.inf if max_N is None else max_N)]
    if rows.empty:
        raise InputError("no trial has a size between the smallest and largest N asked for")
    weighable = (rows["trials"] >= LEAST_TRIALS) & (rows["variance"] > 0)
    points = rows[weighable]

    by_form = _fit_forms(series, points, [chosen, *FORMS] if chosen else FORMS)
    result = Extrapolation(series, points, rows[~weighable], tuple(chain(*by_form)))
    if len(by_form) < 2:
        if weighable.all() and any(
            limit is not None for limit in (min_N, max_N, only.get("sizes"))
        ):
            return replace(result, advice=advice.too_narrow(len(points)))
        return replace(result, advice=advice.too_few_sizes(series, rows, len(points)))
    if chosen and all(fit.form != chosen for fit in result.fits):
        return replace(result, advice=advice.form_too_long(series, points))

    votes = _votes(by_form)
    candidates = [
        fit
        for fit in votes
        if fit.acceptable
        and chosen in (None, fit.form)
        and (min_N is None or fit.min_N == points["N"].min())
    ]
    if not candidates:
        return replace(
            result, advice=advice.no_fit(series, points, chosen is not None or min_N is not None)
        )
    best = min(fit.score for fit in candidates)
    tied = [fit for fit in candidates if fit.score <= best + TIED_SCORES]
    estimate = replace(result, votes=votes, headline=min(tied, key=lambda fit: fit.stat_error))
    if estimate.total_error > LARGEST_RELATIVE_ERROR * estimate.alpha:
        return replace(result, advice=advice.too_uncertain(series, points))
    return estimate


def _fit_forms(series: Series, points: pd.DataFrame, forms: Sequence[Form]) -> list[list[Fit]]:
    """The windows of each form that can be fitted, and is not an earlier form over again."""
    distinct: dict[tuple[int, str], list[Fit]] = {}
    for form in forms:
        if fits := fit_windows(series.experiment, form, points):
            # A margin's shift δ can make two forms one. Their agreement would be no evidence.
            distinct.setdefault((fits[0].dof, f"{fits[0].stat_error:.6e}"), fits)
    return list(distinct.values())


def _votes(by_form: list[list[Fit]]) -> tuple[Fit, ...]:
    """Each form's widest acceptable window.

    One form alone would have no spread, so then the others vote with their narrowest windows.
    """
    widest = [next((fit for fit in fits if fit.acceptable), fits[-1]) for fits in by_form]
    acceptable = [fit for fit in widest if fit.acceptable]
    return tuple(acceptable if len(acceptable) > 1 else widest)


def _one_series(table: pd.DataFrame) -> tuple[Series, pd.DataFrame]:
    groups = split(table)
    if len(groups) == 1:
        return groups.popitem()
    choices = pd.DataFrame(vars(each.experiment) | {"parity": each.parity} for each in groups)
    telling = [name for name in choices if choices[name].replace("", None).nunique() > 1]
    options = (
        " ".join(f"--{name} {value}" for name, value in choice.items() if value != "")
        for choice in choices[telling].to_dict("records")
    )
    raise InputError(
        f"these trials hold {len(groups)} series, which are never pooled; "
        f"choose one with {', or '.join(options)}"
    )
