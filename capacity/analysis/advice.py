"""What to run next when the trials support no extrapolation."""

from dataclasses import replace

import pandas as pd

from capacity.analysis.fits import LEAST_P_VALUE, LEAST_TRIALS, boundary_field
from capacity.analysis.selection import Series
from capacity.campaigns.arguments import enumerate_command

USUAL_TRIALS = 5000
USUAL_REACH = 33
PRACTICAL_REACH = 44


def _first(series: Series) -> int:
    return 9 if series.parity == "odd" else 8


def _command(series: Series, trials: int = USUAL_TRIALS, reach: int = USUAL_REACH) -> str:
    # The jumps of a Rademacher margin cost two more parameters, and so more sizes.
    sizes = range(_first(series), max(reach, USUAL_REACH) + 1, 2 if series.parity else 4)
    return f"`{enumerate_command(sizes, trials, series.experiment, counts='none', out='more.csv')}`"


def too_few_sizes(series: Series, rows: pd.DataFrame, usable: int) -> str:
    have = (
        f"too few sizes or trials to extrapolate: {usable} of {len(rows)} sizes have at least "
        f"{LEAST_TRIALS} trials and some spread in M_N, and the fits need"
    )
    if not series.parity:
        return f"{have} five; add the trials of {_command(series)}"
    if not series.experiment.kappa:
        return f"{have} up to six with Rademacher rows; add the trials of {_command(series)}"
    # Between two jumps of the margin, the trials would be the same at a nearby κ.
    have += " seven, on both sides of a jump in the whole-number margin"
    sizes = range(_first(series), PRACTICAL_REACH, 2)
    start = boundary_field(series.experiment, sizes[0])
    if jump := next((N for N in sizes if boundary_field(series.experiment, N) != start), None):
        return f"{have}; add the trials of {_command(series, reach=jump + 4)}"
    gaussian = Series(replace(series.experiment, disorder="gaussian"))
    return f"{have}, which has none below N = {PRACTICAL_REACH}; run instead {_command(gaussian)}"


def too_narrow(usable: int) -> str:
    return (
        f"the sizes that you chose leave {usable} to fit, which is too few; "
        "widen --N, --min-N or --max-N, or run more sizes within them"
    )


def form_too_long(series: Series, points: pd.DataFrame) -> str:
    return (
        f"{len(points)} sizes are too few for the chosen form (it takes eight for a form of three "
        f"terms); drop a term, or add sizes with {_larger_sizes(series, points)}"
    )


def _larger_sizes(series: Series, points: pd.DataFrame) -> str:
    return _command(series, reach=points["N"].max() + 12)


def no_fit(series: Series, points: pd.DataFrame, chosen: bool) -> str:
    if chosen:
        return (
            f"no fit with the chosen form and window is acceptable (p ≥ {LEAST_P_VALUE}); "
            "raise --min-N, or leave the choice to the rule"
        )
    return (
        f"no fit is acceptable (p ≥ {LEAST_P_VALUE}); check that these trials are of one "
        f"experiment, then add larger sizes with {_larger_sizes(series, points)}"
    )


def too_uncertain(series: Series, points: pd.DataFrame) -> str:
    trials = max(USUAL_TRIALS, 4 * points["trials"].min())
    return (
        "the fits leave the limit too uncertain to quote; "
        f"add more trials over a wide range of sizes with {_command(series, trials)}"
    )
