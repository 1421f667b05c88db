"""Fits the control variate's coefficients, and prints the table in capacity/engines/variate.

The trials have a seed that no reference data and no measurement use. It takes a minute or two.

    python benchmarks/fit_control.py
"""

import numpy as np
from numpy.typing import NDArray

from capacity.engines.batches import plan_job, solve_batch
from capacity.engines.variate import KAPPAS, control_terms
from capacity.model.experiment import Experiment

SEED = 1000
LARGEST_SIZES = (16, 20, 24, 32, 40, 44, 52, 60, 72)  # for each of KAPPAS: a few ms a trial
TRIALS = {0.25: 4000, 0.5: 8000, 0.75: 8000, 1: 4000}  # at these shares of the largest size
RIDGE = 1e-3  # the sums are nearly dependent, and large opposed coefficients interpolate badly


def fit(experiment: Experiment, largest: int) -> NDArray[np.float64]:
    """Least squares of M_N on the sums, with an intercept for each size."""
    blocks = []
    for share, count in TRIALS.items():
        N, trials = round(share * largest), np.arange(count)
        M_N = solve_batch(plan_job(experiment, SEED, N, "none"), trials).M_N
        block = np.column_stack([control_terms(experiment, SEED, N, trials), M_N])
        blocks.append(block - block.mean(axis=0))
    products = np.cov(np.concatenate(blocks).T)
    among, with_M_N = products[:-1, :-1], products[:-1, -1]
    return np.linalg.solve(among + RIDGE * np.diag(among.diagonal()), with_M_N)


if __name__ == "__main__":
    columns = [
        fit(Experiment.of(kappa=kappa), largest)
        for kappa, largest in zip(KAPPAS, LARGEST_SIZES, strict=True)
    ]
    for row in np.transpose(columns):
        print(" ".join(f"{value:7.3f}" for value in row))
