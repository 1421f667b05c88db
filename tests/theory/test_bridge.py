import itertools

import numpy as np
import pytest

import capacity


def test_exact_side_matches_brute_force():
    G, cube = capacity.instance(12, 3, 4), np.array(list(itertools.product((-1, 1), repeat=12)))
    solutions = cube[(cube @ G.T >= 0.25 * np.sqrt(12)).all(axis=1)]
    result = capacity.bridge(G, 0.25)
    assert len(solutions) == result.Z
    assert result.barycentre == pytest.approx(solutions.mean(axis=0))
    assert result.entropy == pytest.approx(np.log(len(solutions)) / 12)


def test_tap_predicts_the_barycentre_and_the_count():
    results = [capacity.bridge(capacity.instance(20, trial, 10)) for trial in range(20)]
    assert all(result.run.solves_tap for result in results)
    assert np.mean([result.cosine for result in results]) > 0.975
    assert np.mean([abs(result.run.free_energy - result.entropy) for result in results]) < 0.03


def test_rows_of_very_different_sizes_are_predicted_as_well():
    G = capacity.instance(20, 0, 10) * np.geomspace(0.01, 100, 10)[:, None]
    assert capacity.bridge(G).cosine > 0.95
