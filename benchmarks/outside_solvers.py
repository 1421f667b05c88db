"""M_N at κ = 0 by general solvers, each set up in the best way that we know.

Both start at 0.7 N rows, extend past every row that the witness satisfies, and solve again. Both
maximise the sum of the rows, which steers them well, and stop at the first solution.
Run one solver a process, since their bundled libraries clash:

    python benchmarks/outside_solvers.py cp_sat|scip N SEED TRIALS

It prints M_N and the seconds for each trial.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import capacity

Matrix = NDArray[np.float64]
Feasible = Callable[[Matrix], Matrix | None]

CP_SAT_SCALE = 2**20
NO_LIMIT = 1e20


def tune_cp_sat(settings: Any) -> None:  # noqa: ANN401
    settings.num_workers = 1
    settings.cp_model_presolve = False
    settings.symmetry_level = 0
    settings.cp_model_probing_level = 0
    settings.cut_level = 0
    settings.linearization_level = 2
    settings.add_lp_constraints_lazily = False


def tuned_scip() -> Any:  # noqa: ANN401
    from pyscipopt import SCIP_PARAMSETTING, Model

    model = Model()
    model.hideOutput()
    model.setSeparating(SCIP_PARAMSETTING.OFF)
    model.setHeuristics(SCIP_PARAMSETTING.OFF)
    model.setParam("conflict/enable", False)
    return model


def is_whole(G: Matrix) -> bool:
    return bool((G == np.rint(G)).all())


def least_sums(G: Matrix) -> Matrix:
    """In bits, a row reads g·bits ≥ Σg/2. Whole rows round that up to a multiple of their gcd."""
    if not is_whole(G):
        return np.asarray(G.sum(axis=1) / 2)
    step = np.maximum(np.gcd.reduce(G.astype(np.int64), axis=1), 1)
    return np.asarray(-(-G.astype(np.int64).sum(axis=1) // (2 * step)) * step)


def cp_sat(G: Matrix, seconds: float = NO_LIMIT) -> Matrix | None:
    from ortools.sat.python import cp_model

    model = cp_model.CpModel()
    bits = [model.new_bool_var(f"x{j}") for j in range(G.shape[1])]
    whole = G if is_whole(G) else np.rint(G * CP_SAT_SCALE)
    rows = whole.astype(np.int64)
    for row, least in zip(rows, least_sums(whole), strict=True):
        model.add(cp_model.LinearExpr.weighted_sum(bits, row.tolist()) >= int(least))
    model.maximize(cp_model.LinearExpr.weighted_sum(bits, rows.sum(axis=0).tolist()))
    solver = cp_model.CpSolver()
    tune_cp_sat(solver.parameters)
    solver.parameters.stop_after_first_solution = True
    solver.parameters.max_time_in_seconds = seconds
    status = solver.solve(model)
    if status == cp_model.INFEASIBLE:
        return None
    if status == cp_model.UNKNOWN:
        raise TimeoutError
    return np.array([2.0 * solver.value(bit) - 1 for bit in bits])


def scip(G: Matrix, seconds: float = NO_LIMIT) -> Matrix | None:
    from pyscipopt import quicksum

    model = tuned_scip()
    bits = [model.addVar(vtype="B") for _ in range(G.shape[1])]
    for row, least in zip(G.tolist(), least_sums(G).tolist(), strict=True):
        model.addCons(quicksum(g * bit for g, bit in zip(row, bits, strict=True) if g) >= least)
    total = quicksum(g * bit for g, bit in zip(G.sum(axis=0), bits, strict=True))
    model.setObjective(total, "maximize")
    model.setParams({"limits/solutions": 1, "limits/time": seconds})
    model.optimize()
    if model.getStatus() == "infeasible":
        return None
    if not model.getNSols():
        raise TimeoutError
    return np.array([2.0 * round(model.getVal(bit)) - 1 for bit in bits])


def reach(G: Matrix, rows: int, x: Matrix) -> int:
    """How many leading rows x satisfies. The solver's word is taken for those that it was given."""
    return rows + int(np.argmin(np.append(G[rows:] @ x >= 0, False)))


def capacity_by(feasible: Feasible, G: Matrix) -> int:
    best, rows, failed = 0, round(0.7 * G.shape[1]), len(G) + 1
    while best + 1 < failed:
        x = feasible(G[:rows])
        if x is None:
            failed, rows = rows, rows - 1
        else:
            best = reach(G, rows, x)
            rows = best + 1
    return best


if __name__ == "__main__":
    solver = {"cp_sat": cp_sat, "scip": scip}[sys.argv[1]]
    N, seed, trials = map(int, sys.argv[2:])
    solver(np.ones((1, 1)))  # loads the library before the clock starts
    for trial in range(trials):
        G = capacity.instance(N, trial, 3 * N, seed=seed)
        start = time.process_time()
        print(capacity_by(solver, G), time.process_time() - start, flush=True)
