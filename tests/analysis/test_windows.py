import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import capacity
from capacity.analysis import windows


def bell(N, trials, random=None):
    """M_N is a rounded normal number of mean 0.6 N + 1 and variance N, with noise or without."""
    values = np.arange(2 * N)
    shares = np.diff(norm.cdf(np.r_[-np.inf, values[1:] - 0.5, np.inf], 0.6 * N + 1, N**0.5))
    heights = random.multinomial(trials, shares) if random else np.rint(trials * shares).astype(int)
    return pd.DataFrame({"N": N, "M_N": values, "trials": heights})[heights > 0]


def test_crossings_and_widths_follow_their_closed_forms():
    source = [bell(N, 10**9) for N in (100, 150, 400)]
    rows = capacity.crossings(source)
    assert rows[["N", "larger_N"]].to_numpy().tolist() == [[100, 150], [150, 400]]
    exact = 0.6 - (rows["N"] * rows["larger_N"]) ** -0.5
    assert list(rows["alpha"]) == pytest.approx(list(exact), abs=2e-4)
    rows = capacity.widths(source)
    assert list(rows["middle"]) == pytest.approx(list(0.6 + 1 / rows["N"]), abs=1e-6)
    assert list(rows["scaled_width"]) == pytest.approx([2 * norm.ppf(0.75)] * 3, rel=0.002)


@pytest.mark.slow
def test_the_errors_are_the_spread_of_repeated_campaigns(monkeypatch):
    monkeypatch.setattr(windows, "RESAMPLES", 100)
    random = np.random.default_rng(2)
    campaigns = [pd.concat([bell(16, 5000, random), bell(36, 5000, random)]) for _ in range(40)]
    pairs = pd.concat(map(capacity.crossings, campaigns))
    assert pairs["stderr"].mean() == pytest.approx(pairs["alpha"].std(), rel=0.3)
    sizes = pd.concat(capacity.widths(campaign, sizes=36) for campaign in campaigns)
    for name in ("middle", "width"):
        assert sizes[f"{name}_error"].mean() == pytest.approx(sizes[name].std(), rel=0.3)


def test_curves_that_never_cross_give_no_number():
    apart = pd.DataFrame({"N": [8, 8, 16, 16], "M_N": [2, 3, 14, 15], "trials": 50})
    assert capacity.crossings(apart)[["alpha", "stderr", "low", "p"]].isna().all(axis=None)


def test_only_sizes_of_one_series_with_enough_trials_are_paired():
    sizes = [bell(N, 1000).assign(disorder="rademacher") for N in (10, 15, 21, 30)]
    few = pd.DataFrame({"N": 20, "M_N": [12, 13], "disorder": "rademacher"})
    alike = pd.DataFrame({"N": 22, "M_N": [0] * 50, "disorder": "rademacher"})
    rows = capacity.crossings([*sizes, few, alike])
    assert rows[["N", "larger_N"]].to_numpy().tolist() == [[10, 30], [15, 21]]
    with pytest.raises(capacity.InputError, match="at least 30 trials"):
        capacity.widths(few)
