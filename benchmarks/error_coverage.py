"""How often do `extrapolate`'s errors cover a known limit? Prints the table in docs/analysis.md.

Each synthetic campaign has its own limit, far from the perceptron's, and its own coefficients.
M_N is binomial about the true mean, so its variance is near N/3, as in real trials.

    python benchmarks/error_coverage.py [REPEATS]
"""

import sys
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import binom

import capacity
from capacity_data.regenerate import PLAN

Array = NDArray[np.float64]

DESIGNS = {
    "short": dict.fromkeys(range(8, 33, 4), 5000),
    "long": PLAN[0].trials,
}
# The terms of each true correction, at their typical size. The rule has the first seven forms.
TRUTHS: dict[str, Callable[[Array], list[Array]]] = {
    "1/N": lambda N: [1 / N],
    "1/N + 1/N^2": lambda N: [0.5 / N, 2 / N**2],
    "1/N + 1/N^1.5": lambda N: [0.5 / N, 1 / N**1.5],
    "1/N + log(N)/N": lambda N: [0.8 / N, 0.15 * np.log(N) / N],
    "1/N + 1/N^0.5": lambda N: [0.5 / N, 0.1 / N**0.5],
    "1/N + 1/N^2 + 1/N^3": lambda N: [0.5 / N, 2 / N**2, 2 / N**3],
    "1/N + log(N)/N + 1/N^2": lambda N: [0.5 / N, 0.1 * np.log(N) / N, 2 / N**2],
    "1/N + 1/N^1.5 + 1/N^2": lambda N: [0.5 / N, 0.5 / N**1.5, 1 / N**2],
    "1/N + exp(−N/5)": lambda N: [0.5 / N, 0.1 * np.exp(-N / 5)],
    "1/N + 1/N^0.5 + 1/N^2": lambda N: [0.5 / N, 0.05 / N**0.5, 2 / N**2],
    "1/N^(2/3)": lambda N: [0.5 / N ** (2 / 3)],
    "1/N^0.5": lambda N: [0.3 / N**0.5],
    "1/N^(1/3)": lambda N: [0.2 / N ** (1 / 3)],
}


def synthetic_histogram(
    design: Mapping[int, int], capacities: Array, random: np.random.Generator
) -> pd.DataFrame:
    """Trials whose M_N/N has exactly the given expectation at each size."""
    columns = []
    for (N, trials), mean in zip(design.items(), capacities * list(design), strict=True):
        values = np.arange(np.ceil(1.8 * mean) + 1, dtype=int)
        drawn = random.multinomial(trials, binom.pmf(values, values[-1], mean / values[-1]))
        columns.append(np.column_stack([np.full_like(values, N), values, drawn])[drawn > 0])
    return pd.DataFrame(np.concatenate(columns), columns=["N", "M_N", "trials"])


def study(truth: str, design: str, repeats: int, seed: int = 0) -> pd.DataFrame:
    """One row a campaign: the estimate's `miss` and its errors, or NaN where it gave none."""
    random = np.random.default_rng([seed, list(TRUTHS).index(truth)])
    terms = np.array(TRUTHS[truth](np.array(list(DESIGNS[design]), dtype=float)))
    rows = []
    for _ in range(repeats):
        limit = random.choice([0.55, 0.65, 1.0, 1.2])
        signs = [1, *random.choice([-1, 1], len(terms) - 1)]
        capacities = limit + (signs * random.uniform(0.3, 1.5, len(terms))) @ terms
        result = capacity.extrapolate(synthetic_histogram(DESIGNS[design], capacities, random))
        rows.append((abs(result.alpha - limit), result.stat_error, result.total_error))
    return pd.DataFrame(rows, columns=["miss", "stat", "total"])


def _cells(results: pd.DataFrame) -> str:
    given = results.dropna()
    bounds = given["stat"], given["total"], 2 * given["total"]
    shares = " / ".join(f"{100 * (given['miss'] <= bound).mean():.0f}" for bound in bounds)
    return f"{shares} | {given['total'].median():.4f} | {len(results) - len(given)}"


def main(repeats: int = 200) -> None:
    headings = (f"{design}: covered, % | total | refused" for design in DESIGNS)
    print(f"| true correction | {' | '.join(headings)} |")
    print("|---" * (1 + 3 * len(DESIGNS)) + "|")
    for truth in TRUTHS:
        cells = (_cells(study(truth, design, repeats)) for design in DESIGNS)
        print(f"| {truth} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
