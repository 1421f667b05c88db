import numpy as np
from numpy.typing import NDArray

GRID_BITS: int
GAUSSIAN: int
RADEMACHER: int

def draw_rows(out: NDArray[np.int64], seed: int, trial: int, law: int, first: int = 0) -> None: ...
