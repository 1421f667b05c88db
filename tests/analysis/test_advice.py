"""Advice names only runs that the program accepts, and that would add something."""

import re

import pandas as pd
import pytest

import capacity
from capacity.analysis.advice import with_next_step
from capacity.campaigns.arguments import parse_sizes
from capacity.engines.batches import plan_job
from capacity.storage.results import load_results


def options_of(advice):
    (command,) = re.findall(
        r"`capacity enumerate (.*?)` \((?:under a|roughly \d+) minutes? on one core\)", advice
    )
    return dict(re.findall(r"--(\S+) (\S+)", command))


@pytest.mark.parametrize(
    ("sizes", "experiment"),
    [
        (range(100, 401, 50), {}),
        (range(8, 65, 8), {}),
        ([10], {"kappa": "-2"}),
        ([10], {"kappa": "3"}),
        ([10], {"model": "symmetric", "kappa": "2"}),
        ([11], {"disorder": "rademacher", "kappa": "-1"}),
    ],
)
def test_a_run_lies_within_the_limits_and_takes_at_most_an_hour(with_means, sizes, experiment):
    trials = with_means(lambda N: 0.8 + N % 3 / 50, sizes, **experiment)
    options = options_of(capacity.extrapolate(trials).advice)
    advised = parse_sizes(options["N"])
    jobs = [plan_job(capacity.Experiment.of(**experiment), 0, N, "none") for N in advised]
    assert len(advised) >= 7
    assert int(options["trials"]) * sum(job.rough_seconds for job in jobs) < 3600


@pytest.mark.parametrize(
    "experiment",
    [
        {"kappa": 9},
        {"model": "symmetric", "kappa": 0},
        {"model": "symmetric", "disorder": "rademacher", "kappa": "0.1"},
    ],
)
def test_no_more_trials_are_advised_where_M_N_is_always_zero(experiment):
    trials = capacity.run_trials([9, 11], 40, **experiment)
    assert not trials["M_N"].any()
    advice = capacity.extrapolate(trials).advice
    assert "would not help" in advice and "`" not in advice


def test_advice_that_was_followed_is_not_given_again():
    trials = capacity.run_trials(8, 40)
    first = options_of(capacity.extrapolate(trials).advice)["seed"]
    more = pd.concat([trials, capacity.run_trials(8, 40, seed=int(first))])
    assert len({"0", first, options_of(capacity.extrapolate(more).advice)["seed"]}) == 3


def test_when_no_fit_passes_chance_is_named(with_means):
    assert "chance alone" in capacity.extrapolate(with_means(lambda N: 0.8 + N % 8 / 400)).advice


def test_the_next_step_reads_the_files_as_they_were_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, N in ("my run.csv", 8), ("more.csv", 9):
        (tmp_path / name).write_text(f"N,M_N,weight\n{N},7,1\n")
    results = load_results(["my run.csv", "more.csv"], kappa="0.5", ignore="weight")
    assert with_next_step("make more.csv", "extrapolate", results, {"form": None}).endswith(
        "`capacity extrapolate 'my run.csv' more.csv --kappa 0.5 --ignore weight --independent`"
    )
