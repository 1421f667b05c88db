"""Plans the reference trials that give the least total error for a budget of core-minutes.

    python benchmarks/plan_reference.py MINUTES [CENTRE SPREAD]

The first release's trials are kept and get the control. Each size gets some new trials, and the
rest of the time is spread in a bell over the sizes. Every bell, or the one given, is tried with the
real rule on synthetic means, so no real M_N enters a plan.
"""

import sys
from itertools import product

import numpy as np
import pandas as pd
from error_coverage import TRUTHS, Array

from capacity.analysis.extrapolation import apply_rule
from capacity.analysis.selection import Series
from capacity.model.experiment import Experiment
from capacity_data.regenerate import RELEASED, least_controlled

SIZES = np.array([*RELEASED, 68, 72])
KEPT = np.array([RELEASED.get(N, 0) for N in SIZES])
# Seconds a trial on one core of an AMD EPYC (Zen 5), at some sizes.
SEARCH = {4: 8e-7, 12: 5e-6, 24: 5e-5, 32: 2e-4, 40: 1.3e-3, 48: 0.011, 56: 0.1, 64: 1.2, 72: 14}
CONTROL = {4: 3e-6, 12: 1e-5, 24: 4e-5, 40: 1.4e-4, 72: 6e-4}
CONTROLLED_VARIANCE = 2.4  # of M_N − C, nearly the same at every size
BELLS = list(product([24, 32, 40, 48, 56, 64], [4, 10]))  # centre and spread
CORRECTIONS = list(TRUTHS.values())[1:7]  # the rule's own forms of two terms or more
CAMPAIGNS = 240


def seconds(measured: dict[int, float]) -> Array:
    logs: Array = np.interp(SIZES, list(measured), np.log(list(measured.values())))
    return np.exp(logs)


def new_trials(minutes: float, centre: float, spread: float) -> Array:
    each = seconds(SEARCH) + seconds(CONTROL)
    least = np.array([least_controlled(kept) for kept in KEPT])
    spare = 60 * minutes - KEPT @ seconds(CONTROL) - least @ each
    if spare < 0:
        raise SystemExit(f"the least plan takes {minutes - spare / 60:.0f} core-minutes")
    bell = np.exp(-(((SIZES - centre) / spread) ** 2) / 2)
    return np.array([float(f"{count:.2g}") for count in least + spare * bell / bell.sum() / each])


def typical_error(trials: Array) -> float:
    """The total error's geometric mean. Every plan meets the same corrections and the same luck."""
    random, totals = np.random.default_rng(0), []
    errors = np.sqrt(CONTROLLED_VARIANCE / trials) / SIZES
    rows = pd.DataFrame({"N": SIZES, "trials": trials, "variance": 1, "capacity_error": errors})
    for campaign in range(CAMPAIGNS):
        terms = np.array(CORRECTIONS[campaign % len(CORRECTIONS)](SIZES.astype(float)))
        signs = np.r_[1, random.choice([-1, 1], len(terms) - 1)]
        factors = signs * random.uniform(0.3, 1.5, len(terms))
        means = 1 + factors @ terms + errors * random.standard_normal(len(SIZES))
        totals.append(apply_rule(Series(Experiment()), rows.assign(capacity=means)).total_error)
    return float(np.exp(np.nanmean(np.log(totals))))


def main(minutes: float, *bell: float) -> None:
    plans = []
    for centre, spread in [bell] if bell else BELLS:
        new = new_trials(minutes, centre, spread)
        plans.append((typical_error(KEPT + new), new.astype(int).tolist()))
        print(f"centre {centre}, spread {spread}: total error {plans[-1][0]:.5f}", flush=True)
    print("New trials:", dict(zip(SIZES.tolist(), min(plans)[1], strict=True)))


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
