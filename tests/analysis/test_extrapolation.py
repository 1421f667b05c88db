import math
import runpy
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit
from scipy.stats import chi2

import capacity
from capacity.analysis.fits import Form, margin_shift
from capacity.analysis.selection import Series

COVERAGE = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "error_coverage.py"))


def smooth(N):
    return 0.6 + 0.5 / N + 2 / N**2


def noisy():
    design = COVERAGE["DESIGNS"]["short"]
    means = smooth(np.array(list(design)))
    return COVERAGE["synthetic_histogram"](design, means, np.random.default_rng(1))


def test_a_chosen_fit_equals_scipys():
    result = capacity.extrapolate(noisy(), form="N^-2, 1/N", min_N=12, max_N=28)
    points = capacity.summary(noisy(), sizes=range(12, 29))
    N, means, errors = points["N"], points["capacity"], points["capacity_error"]

    def model(N, limit, first, second):
        return limit + first / N + second / N**2

    best, covariance = curve_fit(model, N, means, sigma=errors, absolute_sigma=True)
    misfit = (((means - model(N, *best)) / errors) ** 2).sum()
    fit = result.headline
    assert (str(fit.form), fit.min_N, fit.max_N, fit.dof) == ("1/N + 1/N^2", 12, 28, 2)
    assert (result.alpha, result.stat_error) == pytest.approx(
        (best[0], covariance[0, 0] ** 0.5), rel=1e-5
    )
    assert (fit.chi2, fit.p_value) == pytest.approx((misfit, chi2.sf(misfit, 2)))
    assert fit.at([20, 100]) == pytest.approx(model(np.array([20, 100]), *best))


def test_the_errors_follow_the_documented_rule():
    result = capacity.extrapolate(noisy())
    fits = result.table()
    votes = fits[fits["p_value"] >= 0.05].sort_values("min_N").groupby("form").first()
    score = votes["chi2"] - 2 * votes["dof"]
    headline = votes[score <= score.min() + 1].sort_values("stat_error").iloc[0]
    extra = (votes["stat_error"] ** 2 - headline["stat_error"] ** 2).clip(0)
    spread = math.sqrt(((votes["alpha"] - headline["alpha"]) ** 2 + extra).mean())
    assert headline["role"] == "headline"
    assert (result.alpha, result.syst_error) == pytest.approx((headline["alpha"], spread))


def test_whole_powers_and_a_slow_term_are_told_apart(with_means):
    sizes = range(8, 65, 4)
    whole = capacity.extrapolate(with_means(smooth, sizes, 10**9))
    assert whole.whole_powers.value == pytest.approx(0.6, abs=1e-8)
    assert {str(fit.form) for fit in whole.whole_powers.votes} <= {
        "1/N", "1/N + 1/N^2", "1/N + 1/N^2 + 1/N^3"
    }  # fmt: skip
    assert whole.slow_term.value == pytest.approx(0, abs=1e-6)
    slow = capacity.extrapolate(with_means(lambda N: smooth(N) - 0.07 / N**0.5, sizes, 10**9))
    assert slow.slow_term.value == pytest.approx(-0.07, abs=1e-6)
    assert slow.slow_term.total_error < 0.02


def test_the_slow_terms_error_equals_scipys():
    result = capacity.extrapolate(noisy())
    fit = result.slow_term.headline
    points = result.points[result.points["N"] >= fit.min_N]
    N, means, errors = (
        points[name].to_numpy(float) for name in ["N", "capacity", "capacity_error"]
    )

    def model(N, limit, *sizes):
        return limit + sum(c * term.at(N) for c, term in zip(sizes, fit.form.terms, strict=True))

    start = np.ones(1 + len(fit.form.terms))
    best, covariance = curve_fit(model, N, means, start, sigma=errors, absolute_sigma=True)
    found = result.slow_term.value, result.slow_term.stat_error
    assert found == pytest.approx((best[1], covariance[1, 1] ** 0.5), rel=1e-4)


def test_the_display_is_short():
    result = capacity.extrapolate(noisy())
    assert result.quote() in repr(result)
    for shown in (
        result,
        result.headline,
        result.slow_term,
        capacity.extrapolate(noisy(), max_N=9),
    ):
        assert len(repr(shown)) < 250


def test_the_theory_takes_no_part(monkeypatch):
    expected = capacity.extrapolate(noisy()).quote()
    monkeypatch.setattr(Series, "theory", lambda self: pytest.fail("the theory was consulted"))
    for experiment in ({}, {"kappa": 1}, {"model": "symmetric", "kappa": 1}):
        assert capacity.extrapolate(noisy().assign(**experiment)).quote() == expected


def test_a_choice_of_form_keeps_the_systematic_error():
    result = capacity.extrapolate(noisy(), form="1/N")
    assert result.syst_error > 2 * result.stat_error


def test_a_lone_acceptable_form_still_has_a_spread(with_means):
    result = capacity.extrapolate(with_means(smooth, trials=10**12))
    assert {str(fit.form) for fit in result.fits if fit.acceptable} == {"1/N + 1/N^2"}
    assert result.alpha == pytest.approx(0.6, abs=1e-9)
    assert result.syst_error > 0.001


@pytest.mark.parametrize(
    ("truth", "design"),
    [("1/N + 1/N^2", "long"), ("1/N + log(N)/N", "long"), ("1/N + 1/N^0.5", "short")],
)
def test_the_errors_cover_known_limits(truth, design):
    results = COVERAGE["study"](truth, design, 40, seed=1)
    assert (results["miss"] <= results["total"]).mean() >= 0.65
    assert (results["miss"] <= 2 * results["total"]).mean() >= 0.9
    assert results["total"].median() < 0.02


@pytest.mark.parametrize(("model", "kappa"), [("halfspace", 0), ("halfspace", 1), ("symmetric", 1)])
def test_the_margin_in_effect_lies_between_failing_and_passing_fields(model, kappa):
    experiment = capacity.Experiment.of(model, "rademacher", kappa)
    for N in range(3, 11):
        fields = {sum(x) for x in product((-1, 1), repeat=N)}
        if model == "halfspace":
            midway = min(field for field in fields if field >= kappa * math.sqrt(N)) - 1
        else:
            midway = max(field for field in fields if abs(field) <= kappa * math.sqrt(N)) + 1
        assert (kappa + margin_shift(experiment, N)) * math.sqrt(N) == pytest.approx(midway)


@pytest.mark.parametrize("kappa", [0, 0.7])
def test_the_jumps_of_a_rademacher_margin_are_fitted(with_means, kappa):
    experiment = capacity.Experiment.of(disorder="rademacher", kappa=kappa)

    def jumping(N):
        shift = margin_shift(experiment, N)
        return 0.6 - 0.5 * shift + 0.3 * shift**2 + 1 / N

    trials = with_means(jumping, range(8, 41, 2), disorder="rademacher", kappa=kappa)
    assert capacity.extrapolate(trials).alpha == pytest.approx(0.6, abs=1e-5)


def test_a_margin_that_the_sizes_cannot_resolve_gives_no_number(with_means):
    # Up to N = 400, even N have the same solutions at κ = 0.1 as at any smaller positive κ.
    trials = with_means(smooth, range(8, 41, 2), disorder="rademacher", kappa=0.1)
    assert "run instead" in capacity.extrapolate(trials).advice
    # At κ = 0.5, odd N need a field of 3 from N = 5 to 35, and of 5 from there on.
    trials = with_means(smooth, range(9, 34, 2), disorder="rademacher", kappa=0.5)
    assert "--N 9:41:2" in capacity.extrapolate(trials).advice


def test_series_must_be_chosen(with_means):
    both = with_means(lambda N: 0.7 - N % 2 / 10 + 1 / N, range(8, 33), disorder="rademacher")
    with pytest.raises(capacity.InputError, match="--parity even, or --parity odd"):
        capacity.extrapolate(both)
    assert capacity.extrapolate(both, parity="odd").alpha == pytest.approx(0.6, abs=1e-5)
    with pytest.raises(capacity.InputError, match=r"--kappa 0, or --kappa 0\.5"):
        capacity.extrapolate([with_means(smooth), with_means(smooth, kappa=0.5)])


@pytest.mark.parametrize(
    ("shape", "design", "choice", "advice"),
    [
        (smooth, {"sizes": [24]}, {}, "1 of 1 sizes .* --N 8:32:4 --trials 5000"),
        (smooth, {"sizes": [8, 16, 24, 32]}, {}, "4 of 4 sizes"),
        (smooth, {"sizes": range(8, 17, 2), "disorder": "rademacher"}, {}, "5 of 5 sizes"),
        (smooth, {"trials": 20, "kappa": 0.5}, {}, r"0 of 7 sizes .* --kappa 0\.5"),
        (smooth, {"sizes": range(20, 25), "trials": 100}, {}, "too uncertain"),
        (lambda N: smooth(N) + N % 8 / 400, {}, {}, "no fit is acceptable .* --N 8:44:4"),
        (smooth, {}, {"form": "1/N", "min_N": 8}, "chosen form and window"),
        (smooth, {}, {"form": "1/N + 1/N^2 + 1/N^3"}, "eight for a form of three .* --N 8:44:4"),
        (smooth, {}, {"min_N": 20}, "leave 4 to fit.* widen"),
        (smooth, {}, {"sizes": "8:16:4"}, "leave 3 to fit"),
        (smooth, {}, {"sizes": 24}, "leave 1 to fit"),
    ],
)
def test_weak_data_gets_advice_and_no_number(with_means, shape, design, choice, advice):
    result = capacity.extrapolate(with_means(shape, **design), **choice)
    assert np.isnan([result.alpha, result.stat_error, result.syst_error]).all()
    assert pd.Series([result.advice]).str.contains(advice).all(), result.advice


def test_a_size_with_few_trials_is_left_out(with_means):
    stray = pd.DataFrame({"N": 64, "M_N": [10, 11]})
    result = capacity.extrapolate([with_means(smooth), stray])
    assert list(result.left_out["N"]) == [64]
    assert result.quote() == capacity.extrapolate(with_means(smooth)).quote()


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("1/N,N^(-3/2)", "1/N + 1/N^1.5"),
        ("1/n + (log N)/N", "log(N)/N + 1/N"),
        ("1/sqrt(N) + 1/N**2", "1/N^0.5 + 1/N^2"),
    ],
)
def test_forms_are_read_as_people_write_them(typed, name):
    assert str(Form.parse(typed)) == name


@pytest.mark.parametrize("typed", ["", "N", "1/N^0", "1/N^99", "1/N^(1/0)", "1/N +", "exp(-N)"])
def test_bad_forms(typed):
    with pytest.raises(capacity.InputError, match="a form is a sum"):
        Form.parse(typed)
