import numpy as np
from numpy.typing import NDArray

def score_sums(
    seed: int,
    N: int,
    trials: NDArray[np.int64],
    kappa: float,
    most_rows: int,
    period: int,
    kernel: int,
) -> NDArray[np.float64]: ...
