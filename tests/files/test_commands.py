import gzip
import io
import itertools
import json

import numpy as np
import pandas as pd
import pytest

import capacity

# In tenths, so that integer arithmetic gives the right counts. The first two rows force a tie.
TENTHS = np.array([[1, 2, -3, 0], [-1, -2, 3, 0], [6, -2, 0, -4], [-9, 0, 0, 1], [5, 1, 1, 1]])
TEXT = "".join(",".join(f"{g / 10}" for g in row) + "\n" for row in TENTHS)
CUBE = np.array(list(itertools.product((-1, 1), repeat=4)))
ALIVE = np.logical_and.accumulate(TENTHS @ CUBE.T >= 0)


@pytest.fixture(autouse=True)
def patterns(tmp_path):
    (tmp_path / "ties.csv").write_text(TEXT)


def test_decimal_ties_are_ties(cli):
    result = json.loads(cli("solve", "ties.csv", "--format", "json").stdout)
    assert result.pop("read")["rows"] == 5
    assert result == {
        "N": 4,
        "rows": 5,
        "M_N": 4,
        "all_satisfied": False,
        "proved": True,
        "at_least": 4,
        "witness": CUBE[ALIVE[3]].tolist()[0],
        "counts_from": 0,
        "counts": [16, *ALIVE.sum(axis=1).tolist()[:4]],
    }


def test_gzipped_stdin_as_csv(cli, tmp_path):
    (tmp_path / "in").write_bytes(gzip.compress(TEXT.encode()))
    with (tmp_path / "in").open("rb") as stdin:
        printed = cli("solve", "-", "--counts", 3, "--format", "csv", stdin=stdin).stdout
    result = pd.read_csv(io.StringIO(printed)).iloc[0]
    assert (result.M_N, result.counts) == (4, f"{ALIVE[2].sum()} {ALIVE[3].sum()}")


def test_satisfiable_rows_give_a_lower_bound(cli):
    assert "capacity is at least 0.5" in cli("solve", "-", input="0.5 1\n").stdout


@pytest.mark.parametrize(("options", "M"), [([], 4), (["--rows", 2], 2)])
def test_solutions_of_a_prefix(cli, tmp_path, options, M):
    assert "M_N = 4" in cli("solve", "ties.csv", "--solutions", "x.csv", *options).stdout
    found = np.loadtxt(tmp_path / "x.csv", delimiter=",", ndmin=2)
    assert sorted(found.tolist()) == CUBE[ALIVE[M - 1]].tolist()


def test_solving_an_instance_gives_the_trial(cli):
    trial = capacity.run_trials(10, 3, seed=5, kappa="0.25").iloc[2]
    text = cli("instance", "--N", 10, "--trial", 2, "--seed", 5, "--rows", 60).stdout
    result = json.loads(cli("solve", "-", "--kappa", 0.25, "--format", "json", input=text).stdout)
    assert result["M_N"] == trial.M_N
    assert " ".join(map(str, result["counts"])) == trial.counts


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("solve absent.csv", "cannot read absent.csv"),
        ("solve ties.csv --rows 2", "--solutions"),
        ("solve ties.csv --solutions ties.csv", "already exists"),
        ("solve ties.csv --solutions x.csv --rows 6", "rows"),
        ("instance --N 4 --rows 2 --out ties.csv", "already exists"),
        ("instance --N 4 --rows 2 --out x.xlsx", "must end in"),
        ("instance --N 0 --rows 2 --out x.csv", "N"),
    ],
)
def test_bad_use_is_one_line_and_changes_nothing(cli, tmp_path, command, message):
    (error,) = cli(*command.split(), status=2).stderr.splitlines()
    assert message in error
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"ties.csv": TEXT}
