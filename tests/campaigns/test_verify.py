import json

import pandas as pd
import pytest

import capacity
from capacity.model.reference import rows_satisfied


@pytest.mark.parametrize("model", ["halfspace", "symmetric"])
@pytest.mark.parametrize("disorder", ["gaussian", "rademacher"])
def test_true_results_pass_ties_included(run, model, disorder):
    run(N=[1, 4, 9], model=model, disorder=disorder, kappa="0.5", counts=2)
    report = capacity.verify(run(N=4, model=model, disorder=disorder, kappa=1), recompute=70)
    assert (report.mismatches, report.witnesses, report.recomputed) == ([], 160, 70)


@pytest.mark.parametrize(("M_N", "finding"), [(10**9, "fails row"), (0, "also passes row 1")])
def test_a_witness_must_end_at_M_N(cli, run, edit, M_N, finding):
    edit(path := run(counts="none"), 5, M_N=M_N, capacity="")
    assert f"line 5: trial 3 has M_N = {M_N}, but its witness {finding}" in (
        cli("verify", path, status=1).stdout
    )


def test_only_recomputing_finds_an_understated_M_N(cli, run, edit):
    path = run(counts="none")
    worse = rows_satisfied(capacity.instance(8, 0, 99), [1] * 8)
    assert worse < pd.read_csv(path).M_N[0]
    edit(path, 2, M_N=worse, capacity="", witness="u" * 8)
    assert "only from below" in cli("verify", path).stdout
    done = cli("verify", path, "--recompute", 99, "--format", "json", status=1)
    [mismatch] = json.loads(done.stdout)["mismatches"]
    assert "line 2: solved again" in mismatch
    found = [capacity.verify(path, 20, sample_seed=seed).ok for seed in range(12)]
    assert set(found) == {True, False}
    assert found == [capacity.verify(path, 20, sample_seed=seed).ok for seed in range(12)]


def test_wrong_counts_and_contradictions_are_mismatches(run, edit):
    edit(path := run(), 9, counts=lambda text: text.replace("128", "129", 1))
    [mismatch] = capacity.verify(path, 40).mismatches
    assert "line 9: solved again, trial 7 has other counts" in mismatch
    assert not capacity.verify([path, run("good.csv")]).ok
    edit(path, 3, M_N=99)
    assert "line 3" in capacity.verify(path).mismatches[0]


def test_a_histogram_has_nothing_to_verify(run, tmp_path):
    capacity.merge(run(), tmp_path / "compact.csv", histogram=True)
    with pytest.raises(capacity.InputError, match=r"compact\.csv lacks"):
        capacity.verify(tmp_path / "compact.csv")
