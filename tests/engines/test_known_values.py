"""Answers that come from outside: solved instances, closed forms and other solvers."""

import subprocess
import sys
from math import acos, comb, pi
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm

import capacity
from capacity.engines.batches import plan_job, solve_batch

# Found by CP-SAT, SCIP and HiGHS up to N = 40. At 48, by a separate branch-and-bound program,
# and SCIP confirms three of the five.
M_N = {
    16: [17, 13, 9, 19, 16],
    24: [23, 19, 22, 17, 21],
    32: [23, 31, 25, 28, 24],
    40: [31, 32, 34, 38, 34],
    48: [36, 45, 42, 39, 42],
}
# Found by NumPy brute force.
COUNTS_24_0 = """16777216 8388608 5098227 2142831 1105386 502964 170433 127378 52425 30835 21433
17516 4393 2441 656 219 118 84 77 51 19 15 15 3"""


def trials(N, number, counts="all", **experiment):
    job = plan_job(capacity.Experiment.of(**experiment), 7, N, counts)
    return solve_batch(job, range(number))


def counts_at(batch, M):
    starts = np.cumsum(batch.M_N + 1) - (batch.M_N + 1)
    return np.where(batch.M_N >= M, batch.counts[starts + np.minimum(M, batch.M_N)], 0)


def assert_mean(sample, expected, error=0):
    spread = np.hypot(np.std(sample) / np.sqrt(len(sample)), error)
    assert abs(np.mean(sample) - expected) < 4 * spread < 0.1 * expected


@pytest.mark.parametrize("N", M_N)
def test_solved_instances(N, kernel, solved_instance):
    results = [capacity.solve(solved_instance(N, t), counts="none", threads=1) for t in range(5)]
    assert [result.M_N for result in results] == M_N[N]


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_a_whole_curve(kernel, threads, solved_instance):
    result = capacity.solve(solved_instance(24, 0), threads=threads)
    assert result.counts == list(map(int, COUNTS_24_0.split()))


@pytest.mark.parametrize("N", [30, 31])
def test_a_row_of_ones_leaves_a_binomial_sum(N, kernel):
    counts = capacity.solve([[1] * N, [-1] * N], threads=2).counts
    assert counts[1] == sum(comb(N, down) for down in range(N // 2 + 1))
    assert counts[2:] == ([] if N % 2 else [comb(N, N // 2)])


@pytest.mark.parametrize("N", [1, 2])
def test_the_law_of_M_1_and_M_2(N):
    sample = trials(N, 100_000).M_N
    assert_mean(sample, {1: 2, 2: 8 / 3}[N])
    for m in range(2, 6):
        assert_mean(sample >= m, 1 - (1 - 2.0 ** (1 - m)) ** N)


@pytest.mark.parametrize(
    "model, kappa, passing",
    [("halfspace", k, norm.sf(k)) for k in (0, 0.5, -0.5)] + [("symmetric", 1, 1 - 2 * norm.sf(1))],
)
def test_the_first_moment(model, kappa, passing):
    batch = trials(10, 20_000, model=model, kappa=kappa)
    assert_mean(counts_at(batch, 5), 2**10 * passing**5)


def test_the_second_moment_and_the_first_row():
    N, M = 10, 5
    batch = trials(N, 20_000)
    pairs = sum(comb(N, d) * (0.5 - acos(1 - 2 * d / N) / (2 * pi)) ** M for d in range(N + 1))
    assert_mean(counts_at(batch, M) ** 2, 2**N * pairs)
    assert set(counts_at(batch, 1)) == {2 ** (N - 1)}


@pytest.mark.parametrize("N, mean, error", [(8, 7.327, 0.004), (16, 13.866, 0.005)])
def test_means_from_a_separate_program(N, mean, error):
    assert_mean(trials(N, 20_000, "none").M_N, mean, error)


def test_symmetries_change_no_count(solved_instance):
    random, G = np.random.RandomState(0), solved_instance(24, 1)
    changed = G[:, random.permutation(24)] * random.choice([-1, 1], 24)
    changed = np.ldexp(changed, random.randint(-900, 900, (len(G), 1)))
    assert capacity.solve(changed).counts == capacity.solve(G).counts


@pytest.mark.parametrize("solver", ["cp_sat", "scip"])
def test_an_outside_solver_agrees(solver):
    script = Path(__file__).parents[2] / "benchmarks" / "outside_solvers.py"
    line = [sys.executable, script, solver, "22", "123", "6"]
    output = subprocess.run(line, capture_output=True, text=True, check=True).stdout
    matrices = [capacity.instance(22, trial, 66, seed=123) for trial in range(6)]
    ours = [capacity.solve(G, counts="none").M_N for G in matrices]
    assert [int(row.split()[0]) for row in output.splitlines()] == ours
