"""The largest margin by general solvers, as one optimisation, set up as in outside_solvers.py.

    python benchmarks/outside_margins.py cp_sat|scip N M SEED TRIALS CAP

For each trial it prints the least field of the best x, and the seconds, which stop at CAP.
"""

import sys
import time

import numpy as np
from outside_solvers import CP_SAT_SCALE, Matrix, tune_cp_sat, tuned_scip

import capacity


def cp_sat(G: Matrix, cap: float) -> Matrix:
    from ortools.sat.python import cp_model

    model, rows = cp_model.CpModel(), np.rint(G * CP_SAT_SCALE).astype(np.int64)
    bits = [model.new_bool_var(f"x{j}") for j in range(G.shape[1])]
    reach = int(np.abs(rows).sum(axis=1).max())
    least = model.new_int_var(-reach, reach, "least")
    for row in rows:
        field = cp_model.LinearExpr.weighted_sum(bits, (2 * row).tolist()) - int(row.sum())
        model.add(field >= least)
    model.maximize(least)
    solver = cp_model.CpSolver()
    tune_cp_sat(solver.parameters)
    solver.parameters.max_time_in_seconds = cap
    solver.solve(model)
    return np.array([2.0 * solver.value(bit) - 1 for bit in bits])


def scip(G: Matrix, cap: float) -> Matrix:
    from pyscipopt import quicksum

    model = tuned_scip()
    bits, least = [model.addVar(vtype="B") for _ in range(G.shape[1])], model.addVar(lb=None)
    for row in G:
        field = quicksum(2 * g * bit for g, bit in zip(row, bits, strict=True)) - row.sum()
        model.addCons(field >= least)
    model.setObjective(least, "maximize")
    model.setParam("limits/time", cap)
    model.optimize()
    return np.array([2.0 * round(model.getVal(bit)) - 1 for bit in bits])


if __name__ == "__main__":
    solver = {"cp_sat": cp_sat, "scip": scip}[sys.argv[1]]
    N, M, seed, trials, cap = map(int, sys.argv[2:])
    solver(np.ones((1, 1)), cap)  # loads the library before the clock starts
    for trial in range(trials):
        G = capacity.instance(N, trial, M, seed=seed)
        start = time.process_time()
        print((G @ solver(G, cap)).min(), time.process_time() - start, flush=True)
