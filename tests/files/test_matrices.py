import itertools
from decimal import Decimal

import numpy as np
import pyscipopt
import pytest

import capacity

SETTINGS = [("0", "halfspace"), ("0.5", "halfspace"), ("-0.25", "halfspace"), ("1", "symmetric")]


def scip_witness(path):
    solver = pyscipopt.Model()
    solver.hideOutput()
    solver.readProblem(str(path))
    solver.optimize()
    if solver.getStatus() == "infeasible":
        return None
    spins = {y.name: 2 * round(solver.getVal(y)) - 1 for y in solver.getVars()}
    return [spins[f"x{i + 1}"] for i in range(len(spins))]


def opb_solutions(path, N):
    """The file's solutions, by trying every assignment in exact integers."""
    lines = [line.split() for line in path.read_text().splitlines() if line[0] != "*"]
    constraints = [(list(map(int, words[:-3:2])), int(words[-2])) for words in lines]
    return {
        tuple(2 * bit - 1 for bit in y)
        for y in itertools.product((0, 1), repeat=N)
        if all(sum(itertools.compress(a, y)) >= degree for a, degree in constraints)
    }


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".txt", ".npy"])
@pytest.mark.parametrize("disorder", ["gaussian", "rademacher"])
@pytest.mark.parametrize(("N", "rows"), [(1, 1), (1, 9), (2, 2), (7, 30)])
def test_an_instance_reads_back_exactly(tmp_path, suffix, disorder, N, rows):
    G = capacity.instance(N, 3, rows, disorder=disorder)
    capacity.write_patterns(G, tmp_path / f"G{suffix}")
    # Python compares a Decimal with a float exactly.
    assert capacity.read_patterns(tmp_path / f"G{suffix}").tolist() == G.tolist()


@pytest.mark.parametrize("disorder", ["gaussian", "rademacher"])
@pytest.mark.parametrize(("kappa", "model"), SETTINGS)
def test_scip_finds_the_same_last_row(tmp_path, disorder, kappa, model):
    G = capacity.instance(16, 1, 100, disorder=disorder)
    M_N = capacity.solve(G, kappa, model).M_N
    capacity.write_patterns(G[:M_N], tmp_path / "last.opb", kappa, model)
    capacity.write_patterns(G[: M_N + 1], tmp_path / "next.opb", kappa, model)
    solutions = capacity.solutions(G, M_N, kappa, model).tolist()
    assert scip_witness(tmp_path / "last.opb") in solutions
    assert scip_witness(tmp_path / "next.opb") is None


@pytest.mark.parametrize(("kappa", "model"), [*SETTINGS, ("1e30", "halfspace")])
def test_opb_has_the_solutions_and_fits_32_bits(tmp_path, kappa, model):
    G = capacity.instance(8, 0, 3)
    solutions = set(map(tuple, capacity.solutions(G, 3, kappa, model).tolist()))
    for exact in (True, False):
        path = tmp_path / f"{exact}.opb"
        capacity.write_patterns(G, path, kappa, model, exact=exact)
        assert opb_solutions(path, 8) == solutions
        assert ("ROUNDED" in path.read_text()) != exact
    assert int(path.read_text().split()[8]) <= 31


def test_rounding_keeps_ties_and_may_admit_near_misses(tmp_path):
    G = [[Decimal("0.1"), Decimal("0.2"), Decimal("-0.3"), Decimal("1e-15")]]
    capacity.write_patterns(G, tmp_path / "exact.opb", exact=True)
    capacity.write_patterns(G, tmp_path / "rounded.opb")
    exact, rounded = (opb_solutions(tmp_path / f"{name}.opb", 4) for name in ("exact", "rounded"))
    assert len(exact) == 8
    assert exact <= rounded <= exact | {(1, 1, 1, -1), (-1, -1, -1, -1)}


@pytest.mark.parametrize("name", ["x.csv", "x.npy"])
def test_solutions_read_back(tmp_path, name):
    spins = np.where(np.random.default_rng(0).random((70_000, 3)) < 0.5, 1, -1).astype(np.int8)
    path = tmp_path / name
    capacity.write_solutions(spins, path)
    found = np.load(path) if name == "x.npy" else np.loadtxt(path, delimiter=",")
    assert np.array_equal(found, spins)
