import numpy as np
from numpy.typing import NDArray

from capacity.engines.core._engine import Engine

def solve_trials(
    engine: Engine, trials: NDArray[np.int64], counts_from: int
) -> tuple[NDArray[np.int64], NDArray[np.int8], NDArray[np.int64]]: ...
