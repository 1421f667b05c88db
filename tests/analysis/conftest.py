import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def with_means():
    """A histogram whose mean of M_N/N is `capacity(N)` to within 1/(N·trials), with no noise."""

    def build(capacity, sizes=range(8, 33, 4), trials=10**6, **experiment):
        rows = []
        for N in sizes:
            whole, above = divmod(round(N * capacity(N) * trials), trials)
            wing = trials // 4
            # Wings two rows to either side give the spread; moving `above` trials up sets the mean.
            bars = np.zeros(6, int)
            bars[[0, 2, 4]] = wing, trials - 2 * wing, wing
            for place in (0, 2, 4):
                moved = min(above, bars[place])
                bars[place], bars[place + 1], above = bars[place] - moved, moved, above - moved
            rows += [(N, whole - 2 + place, bar) for place, bar in enumerate(bars) if bar]
        return pd.DataFrame(rows, columns=["N", "M_N", "trials"]).assign(**experiment)

    return build
