"""Each sentence of the demos is true of the numbers beside it."""

import re
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import capacity
from capacity.teaching.lesson import shared_histogram
from capacity.teaching.narration import Narration

pytestmark = pytest.mark.slow

CASES = [(1, "1"), (12, "0.75"), (16, "0"), (2, "0"), (9, "-0.5"), (5, "-1")]


@pytest.fixture(scope="module")
def lessons(few_trials):
    return [capacity.lesson(N, kappa) for N, kappa in CASES]


def said(lesson, name):
    return getattr(Narration(lesson), name).replace("\N{NO-BREAK SPACE}", " ")


def test_the_instance_is_described_by_its_counts(lessons):
    for lesson, (N, kappa) in zip(lessons, CASES, strict=True):
        result = capacity.solve(capacity.instance(N, 0, 20 * N), kappa)
        M_N, Z = result.M_N, result.counts[-1]
        assert ("keeps half" in said(lesson, "counting")) == (kappa == "0")
        assert f"M_N = {M_N} {'row' if M_N == 1 else 'rows'}," in said(lesson, "outcome")
        assert said(lesson, "last").endswith("last survivor:" if Z == 1 else f" {Z} survivors:")
        assert len(set(Narration(lesson).survivors)) == min(Z, 6)


def test_at_least_one_solution_is_expected_where_the_instances_stop(lessons):
    for lesson in lessons:
        assert "at least one" in said(lesson, "stopping")
        for row in Narration(lesson).stopped:
            p = lesson.walk.pass_probability
            assert 2 ** row["N"] * p ** (row["M"] + 1) < 1 <= float(row["expected Z"])


def test_the_lucky_are_called_few_only_when_they_are(lessons):
    for lesson in lessons:
        text, largest = said(lesson, "luck"), lesson.ensembles[-1]
        solvable = np.mean(largest.M_N >= largest.M)
        assert f"{solvable:.0%} of the instances" in text
        assert ("lucky few" in text) == (solvable < 0.25)
        if solvable >= 0.25:
            assert f"hold {sum(sorted(largest.Z)[-20:]) / sum(largest.Z):.0%} of all" in text
    assert {"lucky few" in said(lesson, "luck") for lesson in lessons} == {True, False}


def test_means_above_the_bound_are_named(lessons):
    for lesson in lessons:
        above = [str(e.N) for e in lesson.ensembles if e.M_N.mean() > e.N * lesson.annealed]
        assert re.findall(r"N = (\d+)", said(lesson, "bound")) == above
    assert "exceed it at N = 5" in said(lessons[-1], "bound")


def test_the_mean_is_placed_on_the_right_side_of_the_limit(lessons):
    for lesson in lessons:
        capacities = lesson.ensembles[-1].capacities
        error = capacities.std(ddof=1) / 200**0.5
        for errors, words in (-3, "still above"), (-1, "agrees"), (1, "agrees"), (3, "still below"):
            moved = replace(lesson, alpha_star=capacities.mean() + errors * error)
            assert words in said(moved, "limit")


def test_the_histograms_sharpen_and_what_they_leave_out_is_said(lessons):
    for lesson in lessons:
        edges, shares = shared_histogram(lesson)
        exact = [Fraction(edge).limit_denominator(100) for edge in edges]
        beyond = 0
        for ensemble, share in zip(lesson.ensembles, shares, strict=True):
            below = [
                sum(M_N < edge * ensemble.N for M_N in ensemble.M_N.tolist()) for edge in exact
            ]
            assert share * 200 == pytest.approx(np.diff(below))
            assert below[-1] >= 198
            beyond += 200 - below[-1]
        assert re.findall(r"Not drawn: (\d+)", said(lesson, "sharpening")) == [str(beyond)] * (
            beyond > 0
        )
        assert np.all(np.diff(np.max(shares, axis=1)) > 0)
    assert [each.N for each in lessons[-1].ensembles] == [5, 10, 20]
