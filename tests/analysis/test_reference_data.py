"""The shipped data: it follows its plan, can be made again, and agrees with outside values."""

import json
import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import capacity
from capacity_data.regenerate import DATA, PLAN, make

each_product = pytest.mark.parametrize("product", PLAN, ids=lambda product: product.name)


def test_the_script_resumes_and_ships_exactly_its_plan(tmp_path, capsys):
    for trials in (30, 50):
        product = replace(PLAN[0], trials={6: trials, 8: 10})
        make(product, tmp_path / "work", tmp_path)
    assert "N = 6: 20 new trials" in capsys.readouterr().out
    direct = capacity.read_histogram([capacity.run_trials(6, 50), capacity.run_trials(8, 10)])
    pd.testing.assert_frame_equal(capacity.read_histogram(tmp_path / product.name), direct)
    with pytest.raises(SystemExit, match=r"more .* than the plan"):
        make(replace(product, trials={6: 30}), tmp_path / "work", tmp_path)


@each_product
def test_the_shipped_trials_are_those_planned(product):
    path = DATA / product.name
    assert any(map(path.samefile, capacity.reference_files(**vars(product.experiment))))
    runs = capacity.describe_runs(path)[["seed", "first_trial", "N", "trials"]]
    planned = [[product.seed, 0, N, trials] for N, trials in sorted(product.trials.items())]
    assert runs.to_numpy().tolist() == planned


@each_product
def test_the_smallest_size_is_made_again(product, tmp_path):
    N = min(product.trials)
    make(replace(product, trials={N: product.trials[N]}), tmp_path / "work", tmp_path)
    read = capacity.read_counts if product.counted else capacity.read_histogram
    shipped = read(DATA / product.name)
    pd.testing.assert_frame_equal(read(tmp_path / product.name), shipped[shipped["N"] == N])


# Measured by a separate C program, on another random stream.
@pytest.mark.parametrize(
    ("N", "mean", "error"),
    [(8, 7.327, 0.004), (16, 13.866, 0.005), (24, 20.489, 0.007), (32, 27.143, 0.015)],
)
def test_the_means_agree_with_independent_values(N, mean, error):
    row = capacity.summary(capacity.reference_files(), sizes=[N]).iloc[0]
    assert abs(row["mean"] - mean) < 3 * math.hypot(error, row["stderr"])


def test_the_counts_have_their_exact_expectation():
    counts = capacity.read_counts(capacity.reference_files())
    early = counts[counts["M"] == 4]
    ratios = early["Z"] / np.exp2(early["N"] - 4)
    assert abs(ratios.mean() - 1) < 4 * ratios.sem() < 0.03


def test_reference_takes_the_default_model_unless_asked(cli):
    for options, experiment in [([], (0, "halfspace")), (["--kappa=-.5"], (-0.5, "halfspace"))]:
        rows = json.loads(cli("summary", "--reference", *options, "--format=json").stdout)
        assert {(row["kappa"], row["model"]) for row in rows} == {experiment}


def test_the_reference_estimate_covers_the_theory():
    result = capacity.extrapolate(capacity.reference_files())
    assert result.headline.max_N == 64
    assert abs(result.alpha - 0.8330786) < 2 * result.total_error < 0.03
