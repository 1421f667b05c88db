import math

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import log_ndtr, ndtr
from scipy.stats import binom

from capacity import theory


@pytest.mark.parametrize(
    ("model", "kappa"), [("halfspace", -1), ("halfspace", 0.5), ("symmetric", 1)]
)
def test_the_margin_inverts_the_capacity(model, kappa):
    alpha = theory.predicted_capacity(model, kappa)
    assert theory.predicted_margin(alpha, model) == pytest.approx(kappa, abs=1e-9)


def test_nothing_is_predicted_outside_the_theory():
    assert math.isnan(theory.predicted_margin(100))
    assert math.isnan(theory.predicted_overlap(0.84))
    assert theory.predicted_overlap(0.833078) == pytest.approx(0.563949, abs=1e-5)
    assert theory.predicted_overlap(1, 1, "symmetric") == 0


def test_annealed_counts_and_where_they_vanish():
    counts = theory.annealed_violations(10, 7, kappa=0.5)
    assert counts == pytest.approx(2**10 * binom.pmf(range(8), 7, ndtr(0.5)))
    assert theory.annealed_fewest(0.99) == 0
    N, M = 10**5, 2 * 10**5
    first = np.argmax(N * math.log(2) + binom.logpmf(np.arange(M), M, ndtr(0.5)) > 0)
    assert theory.annealed_fewest(2, 0.5) == pytest.approx(first / N, abs=1e-4)


def test_the_teacher_is_alone_from_gyorgyis_density():
    assert round(theory.teacher_threshold(), 3) == 1.245
    assert theory.students(0).entropy == pytest.approx(math.log(2))
    assert theory.students(1.25).overlap == 1


def test_the_students_entropy_falls_by_the_information_in_a_label():
    point, step = theory.students(0.9), 1e-4
    slope = (theory.students(0.9 + step).entropy - theory.students(0.9 - step).entropy) / (2 * step)
    gain = math.sqrt(point.overlap / (1 - point.overlap))
    label, _ = quad(lambda z: math.exp(-z * z / 2) * ndtr(gain * z) * log_ndtr(gain * z), -10, 10)
    assert slope == pytest.approx(2 * label / math.sqrt(2 * math.pi), abs=1e-6)
