"""What to run next when the trials support no extrapolation."""

import pandas as pd

from capacity.analysis.fits import LEAST_P_VALUE, LEAST_TRIALS
from capacity.analysis.selection import Series
from capacity.model.experiment import Experiment

USUAL_TRIALS = 5000
USUAL_REACH = 33


def _command(series: Series, trials: int = USUAL_TRIALS, reach: int = USUAL_REACH) -> str:
    first = 9 if series.parity == "odd" else 8
    # The jumps of a Rademacher margin cost two more parameters, and so more sizes.
    step = 2 if series.parity else 4
    last = range(first, max(reach, USUAL_REACH) + 1, step)[-1]
    usual, own = vars(Experiment()), vars(series.experiment)
    options = "".join(f" --{name} {value}" for name, value in own.items() if value != usual[name])
    return (
        f"`capacity enumerate --N {first}:{last}:{step} --trials {trials} --counts none{options} "
        "--out more.csv`"
    )


def too_few_sizes(series: Series, rows: pd.DataFrame, usable: int) -> str:
    need = (
        "more, over a range in which the whole-number margin changes"
        if series.parity and series.experiment.kappa
        else "five (eight for a form of three terms)"
    )
    return (
        f"too few sizes or trials to extrapolate: {usable} of {len(rows)} sizes have at least "
        f"{LEAST_TRIALS} trials and some spread in M_N, and the fits need {need}; "
        f"add the trials of {_command(series)}"
    )


def no_fit(series: Series, points: pd.DataFrame, chosen: bool) -> str:
    if chosen:
        return (
            f"no fit with the chosen form and window is acceptable (p ≥ {LEAST_P_VALUE}); "
            "raise --min-N, or leave the choice to the rule"
        )
    return (
        f"no fit is acceptable (p ≥ {LEAST_P_VALUE}); check that these trials are of one "
        f"experiment, then add larger sizes with {_command(series, reach=points['N'].max() + 12)}"
    )


def too_uncertain(series: Series, points: pd.DataFrame) -> str:
    trials = max(USUAL_TRIALS, 4 * points["trials"].min())
    return (
        "the fits leave the limit too uncertain to quote; "
        f"add more trials over a wide range of sizes with {_command(series, trials)}"
    )
