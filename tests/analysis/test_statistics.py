import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import capacity
from capacity.model.reference import naive_counts


def table(N, values, **columns):
    return pd.DataFrame({"N": N, "M_N": values, **columns})


def test_summary_equals_numpy_on_the_single_values():
    values = np.random.default_rng(1).poisson(14, 999)
    bars, heights = np.unique(values, return_counts=True)
    for source in (table(16, values), table(16, bars, trials=heights)):
        row = capacity.summary(source).iloc[0]
        assert row["trials"] == 999
        assert row["mean"] == pytest.approx(values.mean())
        assert row["variance"] == pytest.approx(values.var(ddof=1))
        assert row["capacity"] == pytest.approx(values.mean() / 16)
        assert row["capacity_error"] == pytest.approx(values.std(ddof=1) / 16 / math.sqrt(999))
        quantiles = row[["min", "q25", "median", "q75", "max"]]
        assert list(quantiles) == list(np.sort(values)[[0, 249, 499, 749, 998]])


def test_the_variances_error_follows_a_poisson_laws_closed_form():
    # The fourth central moment is λ + 3λ², where a normal law's would be 3λ².
    row = capacity.summary(table(8, np.random.default_rng(1).poisson(1, 100_000))).iloc[0]
    assert row["variance_error"] == pytest.approx(math.sqrt(3 / 100_000), rel=0.03)


def test_one_trial_has_no_error_bar():
    row = capacity.summary(table(8, [5])).iloc[0]
    assert row["mean"] == 5
    assert math.isnan(row["stderr"])


def test_experiments_are_never_pooled_and_can_be_selected():
    mixed = table(8, [1, 2, 3, 5, 9], kappa=["10", "2", "0.50", ".5", "-1"])
    rows = capacity.summary(mixed)
    assert list(rows["kappa"]) == ["-1", "0.5", "2", "10"]
    assert list(rows["mean"]) == [9, 4, 2, 1]
    assert list(capacity.summary(mixed, kappa=0.5)["trials"]) == [2]
    with pytest.raises(capacity.InputError, match=r"there are: .*κ = -1 \(N = 8\)"):
        capacity.summary(mixed, sizes=[9])
    with pytest.raises(TypeError, match="kapa"):
        capacity.summary(mixed, kapa=0.5)


def test_a_trial_given_twice_counts_once():
    trials = capacity.run_trials(10, 50)
    twice = [trials, trials.iloc[10:30].copy()]
    for analysis in (capacity.summary, capacity.probability, capacity.entropy):
        pd.testing.assert_frame_equal(analysis(twice), analysis(trials))


@pytest.mark.parametrize("alpha", [0.56, "0.56", np.float64(0.56), [0.56]])
def test_alpha_is_the_decimal_typed(alpha):
    assert 0.56 * 25 > 14
    row = capacity.probability(table(25, [13, 14, 14, 15]), alpha).iloc[0]
    assert (row["M"], row["successes"], row["p"]) == (14, 3, 0.75)


def test_alpha_keeps_more_digits_than_a_float():
    row = capacity.probability(table(25, [14, 15]), "0.56000000000000000000000000000001").iloc[0]
    assert row["successes"] == 1


@pytest.mark.parametrize("alpha", ["x", "nan", "inf", -0.1, "1e999999", "1e-999999", "0,5"])
def test_bad_alpha(alpha):
    with pytest.raises(capacity.InputError, match="alpha must be"):
        capacity.probability(table(8, [5]), alpha)


@pytest.mark.parametrize("confidence", [0.68, 0.95])
def test_the_whole_curve_has_exact_intervals_from_all_to_none(confidence):
    values = np.array([3, 5, 5, 6, 9, 9, 9])
    curve = capacity.probability(table(7, values), confidence=confidence)
    assert list(curve["M"]) == list(range(11))
    for row in curve.itertuples():
        assert row.alpha == float(Fraction(row.M, 7))
        assert row.successes == (values >= row.M).sum()
        exact = binomtest(row.successes, 7).proportion_ci(confidence)
        assert (row.low, row.high) == pytest.approx(exact)
    edge = ((1 - confidence) / 2) ** (1 / 7)
    assert list(curve[["low", "high"]].iloc[0]) == [pytest.approx(edge), 1]
    assert list(curve[["low", "high"]].iloc[-1]) == [0, pytest.approx(1 - edge)]


def test_the_curve_of_two_spins_follows_its_closed_form():
    curve = capacity.probability(capacity.run_trials(2, 20_000), confidence=0.9999).iloc[1:9]
    exact = 1 - (1 - 2.0 ** (1 - curve["M"])) ** 2
    assert exact.between(curve["low"], curve["high"]).all()


def test_entropy_equals_the_mean_over_naive_counts():
    N = 6
    # Trials counted from M = 5 join the sample there, those that died earlier among them.
    sources = [capacity.run_trials(N, 20), capacity.run_trials(N, 20, first_trial=20, counts=5)]
    counts = [naive_counts(capacity.instance(N, trial, 60)) for trial in range(40)]
    assert min(map(len, counts[20:])) <= 5
    rows = capacity.entropy(sources)
    assert list(rows["M"]) == list(range(max(map(len, counts)) + 1))
    for row in rows.itertuples():
        sample = counts if row.M >= 5 else counts[:20]
        logs = pd.Series([math.log(Z[row.M]) / N for Z in sample if len(Z) > row.M], dtype=float)
        assert row.trials == len(sample)
        assert row.unsolvable == pytest.approx(1 - len(logs) / len(sample))
        expected = (logs.mean(), logs.sem(), (N * logs).var())
        found = (row.entropy, row.stderr, row.variance)
        assert found == pytest.approx(expected, nan_ok=True, abs=1e-8)
        assert row.annealed == pytest.approx((1 - row.M / N) * math.log(2))


def test_the_annealed_line_of_rademacher_rows_counts_ties():
    rows = capacity.entropy(capacity.run_trials(4, 5, disorder="rademacher"))
    # 11 of the 16 sign patterns have a sum ≥ 0, so Z(1) = 11 in every instance.
    assert list(rows.loc[1, ["entropy", "annealed"]]) == pytest.approx([math.log(11) / 4] * 2)


def test_the_entropys_zero_is_that_of_its_tangent_with_the_jackknifes_error():
    trials = capacity.run_trials(10, 300)
    M = int(np.sort(trials["M_N"])[15])  # the last M at which at most 5% have no solution
    Z = capacity.read_counts(trials).pivot(index="trial", columns="M", values="Z")
    logs = np.log(Z.loc[Z[M] > 0, [M - 1, M]].to_numpy(float))

    def zero(sums):
        return (M + sums[1] / (sums[0] - sums[1])) / 10

    without_one = zero((logs.sum(axis=0) - logs).T)
    row = capacity.entropy(trials).iloc[0]
    assert row["zero"] == pytest.approx(zero(logs.sum(axis=0)))
    assert row["zero_error"] == pytest.approx(without_one.std() * len(logs) ** 0.5, rel=0.02)
    assert capacity.entropy(capacity.run_trials(10, 300, counts=9))["zero"].isna().all()


def test_the_replica_value_meets_the_counts_and_vanishes_at_the_threshold():
    rows = capacity.entropy(capacity.reference_files(), sizes=[24]).set_index("M")
    assert rows.loc[12, "replica"] == pytest.approx(rows.loc[12, "entropy"], abs=0.005)
    assert rows.loc[20, "replica"] == pytest.approx(0, abs=0.0005)  # 20/24 is α⋆ + 0.00025
    slabs = capacity.entropy(capacity.run_trials(6, 5, model="symmetric", kappa=1))
    assert list(slabs["replica"]) == pytest.approx(list(slabs["annealed"]))
    assert capacity.entropy(capacity.run_trials(6, 5, kappa=9))["replica"].isna().all()


def test_entropy_needs_counts():
    with pytest.raises(capacity.InputError, match="--counts all"):
        capacity.entropy(table(8, [5]))
