"""M_N of real and structured matrices, against CP-SAT and SCIP, on one thread each.

    python benchmarks/structured.py [--seed S] [--record FILE] [--seconds T]

It takes about three minutes. With --record, the times are kept and a rerun goes on from them; with
--seconds, no matrix is begun after so long. The default seed was not used for tuning.

The rivals have the settings of outside_solvers.py, which beat their defaults here too. They gallop
and bisect over the prefixes. One that passes the cap is charged only the cap.
"""

import argparse
import json
import math
import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from outside_solvers import Matrix, cp_sat, reach, scip

import capacity

RIVALS = {"CP-SAT": cp_sat, "SCIP": scip}
CAP_SECONDS = 10


class Run(NamedTuple):
    """least ≤ M_N ≤ most."""

    least: int
    most: int
    seconds: float


def rival(feasible: Callable[[Matrix, float], Matrix | None], G: Matrix) -> Run:
    feasible(np.ones((1, 1)), CAP_SECONDS)  # loads the library before the clock starts
    start, least, most, rows = time.perf_counter(), 0, len(G), min(len(G), G.shape[1] // 2)
    with suppress(TimeoutError):
        while least < most and (left := start + CAP_SECONDS - time.perf_counter()) > 0:
            x = feasible(G[:rows], left)
            least, most = (least, rows - 1) if x is None else (reach(G, rows, x), most)
            rows = min(2 * least, most) if most == len(G) else (least + most + 1) // 2
    return Run(least, most, min(time.perf_counter() - start, CAP_SECONDS))


def ours(G: Matrix) -> Run:
    start = time.perf_counter()
    M_N = capacity.solve(G, counts="none", threads=1).at_least
    return Run(M_N, M_N, time.perf_counter() - start)


def show(name: str, runs: dict[str, Run]) -> None:
    M_N, _, seconds = runs["capacity"]
    agree = all(least <= M_N <= most for least, most, _ in runs.values())
    behind = seconds > 2 * min(runs[solver].seconds for solver in RIVALS) + 0.3
    times = "".join(
        f"{'>' * (run.least < run.most) + f'{run.seconds:.2f}':>10}" for run in runs.values()
    )
    print(f"{name:54}{M_N:5}{times}{'  DISAGREE' * (not agree)}{'  BEHIND' * behind}", flush=True)


def main(seed: int, record: Path | None, seconds: float) -> None:
    from structured_matrices import matrices  # not in the rivals' processes

    end = time.perf_counter() + seconds
    kept = json.loads(record.read_text()) if record and record.exists() else {}
    ours(np.eye(3))
    print(f"{'matrix':54}  M_N" + "".join(f"{solver:>10}" for solver in ["capacity", *RIVALS]))
    table = []
    with ExitStack() as stack:
        # A process each, since the rivals' bundled libraries clash.
        spawn = multiprocessing.get_context("spawn")
        pools = {solver: stack.enter_context(ProcessPoolExecutor(1, spawn)) for solver in RIVALS}
        for number, (name, G) in enumerate(matrices(seed)):
            stored = kept.setdefault(f"{seed} {number} {name}", {})
            if len(stored) <= len(RIVALS) and time.perf_counter() > end:
                print("Run it again to go on.")
                return
            stored["capacity"] = stored.get("capacity") or ours(G)
            for solver, feasible in RIVALS.items():
                stored[solver] = (
                    stored.get(solver) or pools[solver].submit(rival, feasible, G).result()
                )
            if record:
                record.write_text(json.dumps(kept))
            table.append({solver: Run(*stored[solver]) for solver in ["capacity", *RIVALS]})
            show(name, table[-1])
    totals = [sum(runs[solver].seconds for runs in table) for solver in table[0]]
    print(f"{'total':59}" + "".join(f"{total:10.2f}" for total in totals))
    better = sum(min(runs[solver].seconds for solver in RIVALS) for runs in table)
    print(
        f"The better rival on each matrix takes {better:.1f} s, {better / totals[0]:.1f}× as long."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=27182)
    parser.add_argument("--record", type=Path)
    parser.add_argument("--seconds", type=float, default=math.inf)
    main(**vars(parser.parse_args()))
