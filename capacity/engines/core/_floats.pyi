import numpy as np
from numpy.typing import NDArray

def split_floats(
    G: NDArray[np.float64],
) -> tuple[NDArray[np.int64], list[tuple[int, int, int, int | None] | None]]: ...
