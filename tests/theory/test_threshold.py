import math

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import norm

from capacity import InputError, theory
from capacity.theory.gaussian import overshoot


def test_threshold_lies_inside_the_papers_brackets():
    result = theory.threshold(0)
    assert 0.833078599 < result.alpha_star < 0.833078600
    assert 0.56394907949 < result.q < 0.56394908030
    assert 2.5763513100 < result.psi < 2.5763513224
    assert (result.annealed, result.spherical, result.symmetric) == (1, 2, None)
    assert theory.predicted_capacity("halfspace", "0") == result.alpha_star


@pytest.mark.parametrize(
    ("alpha", "expected"),
    [
        (0, (0, 0, math.log(2))),
        (0.1, (0.0634349384, 0.0721447638, 0.6227792106)),
        (0.2, (0.1268646739, 0.1649301945, 0.5501201065)),
        (0.4, (0.2558429382, 0.4471942189, 0.3964550511)),
        (0.5, (0.3223853632, 0.6680349895, 0.3143900669)),
        (0.6, (0.3910495010, 0.9822995812, 0.2277849595)),
        (0.8, (0.5379421598, 2.2153160629, 0.0353057206)),
    ],
)
def test_fixed_points_below_capacity(alpha, expected):
    point = theory.fixed_point(alpha)
    assert (point.q, point.psi, theory.rs_entropy(alpha)) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("kappa", [-2, -0.7, 0.3, 2])
@pytest.mark.parametrize("share", [0.5, 0.9, 1.02])
def test_entropy_against_a_second_quadrature(kappa, share, trapezoid):
    alpha = share * theory.threshold(kappa).alpha_star
    expected = trapezoid(kappa, alpha).entropy
    assert theory.rs_entropy(alpha, kappa) == pytest.approx(expected, abs=1e-10)


def test_the_fixed_point_escapes_at_four_over_pi():
    below, above = theory.rs_entropy([4 / math.pi - 1e-4, 4 / math.pi + 1e-4])
    assert below < 0 and math.isnan(above)
    with pytest.raises(InputError, match=r"no fixed point.*1\.2732395"):
        theory.fixed_point(1.3)


@pytest.mark.parametrize(
    ("kappa", "symmetric", "spherical"),
    [(0.5, 0.7220912451, 0.9612050528), (1, 1.8158754958, 0.5195722296)],
)
def test_related_capacities(kappa, symmetric, spherical):
    result = theory.threshold(kappa)
    assert (result.symmetric, result.spherical) == pytest.approx((symmetric, spherical), abs=1e-10)
    assert result.annealed == pytest.approx(-1 / math.log2(norm.sf(kappa)))


def test_symmetric_capacity_survives_a_pass_chance_that_rounds_to_one():
    expected = math.log(2) / (2 * norm.sf(10))
    assert theory.predicted_capacity("symmetric", 10) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("u", [0.5, 19.9, 20.1, 1e3, 1e9])
def test_overshoot_far_into_the_tail(u):
    total, first, second = (
        quad(lambda t, k=k: t**k * math.exp(-t - (t / u) ** 2 / 2), 0, 60, epsrel=1e-13)[0] / u**k
        for k in range(3)
    )
    expected = [first / total, second / total - (first / total) ** 2]
    assert np.ravel(overshoot(np.array([u]))) == pytest.approx(expected, rel=1e-9, abs=0)


@pytest.mark.parametrize(
    ("call", "arguments", "message"),
    [
        (theory.threshold, [2.001], "verified only"),
        (theory.conditions, [-3], "verified only"),
        (theory.threshold, ["nan"], "finite"),
        (theory.rs_entropy, [[0.5, -1]], "alpha must"),
        (theory.fixed_point, [math.nan], "alpha must"),
        (theory.spherical_capacity, [-1], "kappa ≥ 0"),
        (theory.predicted_capacity, ["symmetric", 0], "kappa > 0"),
        (theory.predicted_capacity, ["symmetric", 100], "≤ 30"),
    ],
)
def test_refusals(call, arguments, message):
    with pytest.raises(InputError, match=message):
        call(*arguments)
