"""How often do `extrapolate`'s errors cover a known limit? Prints the tables in docs/analysis.md.

Each synthetic campaign has its own limit, far from the perceptron's, and its own coefficients.
M_N is binomial about the true mean, so its variance is near N/3, as in real trials.

    python benchmarks/error_coverage.py [REPEATS]
"""

import sys
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import binom

import capacity

Array = NDArray[np.float64]


def plain_equivalent(sizes: pd.DataFrame) -> dict[int, int]:
    """At each size, the number of plain trials that would give the controlled error."""
    trials = sizes["variance"] / sizes["controlled_stderr"] ** 2
    return dict(zip(sizes["N"], trials.astype(int), strict=True))


FAR = 1e60  # at this N, √N times the corrections is their coefficient of 1/√N
FIGURES = ("estimate", "whole_powers", "slow_term")
DESIGNS = {
    "short": dict.fromkeys(range(8, 33, 4), 5000),
    "long": plain_equivalent(capacity.summary(capacity.reference_files())),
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


def study(
    truth: str, design: str, repeats: int, seed: int = 0, figures: Sequence[str] = ("estimate",)
) -> pd.DataFrame:
    """A row for each campaign and figure: its `miss` and its errors, or NaN where it gave none."""
    random = np.random.default_rng([seed, list(TRUTHS).index(truth)])
    terms = np.array(TRUTHS[truth](np.array(list(DESIGNS[design]), dtype=float)))
    slow_terms = np.ravel(TRUTHS[truth](np.array([FAR]))) * FAR**0.5
    rows = []
    for _ in range(repeats):
        limit = random.choice([0.55, 0.65, 1.0, 1.2])
        signs = [1, *random.choice([-1, 1], len(terms) - 1)]
        factors = signs * random.uniform(0.3, 1.5, len(terms))
        trials = synthetic_histogram(DESIGNS[design], limit + factors @ terms, random)
        result = capacity.extrapolate(trials)
        for name in figures:
            found = getattr(result, name)
            miss = abs(found.value - (factors @ slow_terms if name == "slow_term" else limit))
            rows.append((name, miss, found.stat_error, found.total_error))
    return pd.DataFrame(rows, columns=["figure", "miss", "stat", "total"])


def _cells(results: pd.DataFrame) -> str:
    given = results.dropna()
    bounds = given["stat"], given["total"], 2 * given["total"]
    shares = " / ".join(f"{100 * (given['miss'] <= bound).mean():.0f}" for bound in bounds)
    return f"{shares} | {given['total'].median():.4f} | {len(results) - len(given)}"


def main(repeats: int = 200) -> None:
    studies = {
        truth: [study(truth, design, repeats, figures=FIGURES) for design in DESIGNS]
        for truth in TRUTHS
    }
    headings = " | ".join(f"{design}: covered, % | total | refused" for design in DESIGNS)
    for figure in FIGURES:
        print(f"\n{figure}\n\n| true correction | {headings} |")
        print("|---" * (1 + 3 * len(DESIGNS)) + "|")
        for truth, tables in studies.items():
            cells = (_cells(table[table["figure"] == figure]) for table in tables)
            print(f"| {truth} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
