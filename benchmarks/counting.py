"""The whole curve Z(M), by each kernel and by an int32 AVX2 Gray-code walk, on one thread.

    python benchmarks/counting.py

Needs a C compiler and AVX2. The walk is told M_N, so it holds no more fields than it must. Our
time includes drawing the rows; the walk's does not.
"""

import ctypes
import os
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import NDArray

import capacity
from capacity.engines.batches import CapacityJob, plan_job, solve_batch
from capacity.engines.core._engine import supported_kernels
from capacity.model.trials import Batch

SEED = 2024
TRIALS = {24: 40, 28: 10}
REPEATS = 5


def compile_walk() -> ctypes.CDLL:
    with TemporaryDirectory() as folder:
        source, library = Path(__file__).with_name("gray_walk.c"), f"{folder}/gray_walk.so"
        flags = ["-O3", "-mavx2", "-mbmi", "-mbmi2", "-funroll-loops", "-shared", "-fPIC"]
        subprocess.run([os.environ.get("CC", "cc"), *flags, source, "-o", library], check=True)
        return ctypes.CDLL(library)


def rounded_columns(N: int, trial: int, M_N: int) -> NDArray[np.int32]:
    G = capacity.instance(N, trial, 8 * (M_N // 8 + 1), seed=SEED)
    return np.ascontiguousarray(np.rint(G.T * 2**30 / np.abs(G).sum(axis=1)), dtype=np.int32)


def walk_all(walk: ctypes.CDLL, matrices: list[NDArray[np.int32]]) -> NDArray[np.int64]:
    curves = []
    for columns in matrices:
        depths = np.zeros(65, dtype=np.int64)
        walk.gray_walk(len(columns), columns.shape[1] // 8, columns.ctypes, depths.ctypes)
        curves.append(np.trim_zeros(depths[::-1].cumsum()[::-1], "b"))
    return np.concatenate(curves)


def count_all(kernel: str, job: CapacityJob, trials: int) -> Batch:
    os.environ["CAPACITY_KERNEL"] = kernel
    return solve_batch(job, range(trials))


def seconds(work: Callable[[], object]) -> float:
    start = time.thread_time()
    work()
    return time.thread_time() - start


def main() -> None:
    walk = compile_walk()
    for N, trials in TRIALS.items():
        job = plan_job(capacity.Experiment(), SEED, N, "all")
        exact = solve_batch(job, range(trials))
        matrices = [rounded_columns(N, trial, M_N) for trial, M_N in enumerate(exact.M_N)]
        # The walk rounds its rows, so it miscounts a few configurations.
        np.testing.assert_allclose(walk_all(walk, matrices), exact.counts, rtol=1e-4, atol=1)

        rivals: dict[str, Callable[[], object]] = {"Gray walk": partial(walk_all, walk, matrices)}
        rivals |= {name: partial(count_all, name, job, trials) for name in supported_kernels()}
        rounds = [[seconds(rival) for rival in rivals.values()] for _ in range(REPEATS)]
        best = np.min(rounds, axis=0) / trials
        print(f"N = {N}, mean of {trials} instances, best of {REPEATS} rounds")
        for name, cost in zip(rivals, best, strict=True):
            print(f"  {name:10}{1e3 * cost:9.3f} ms {best[0] / cost:7.1f}×")


if __name__ == "__main__":
    main()
