import numpy as np
from numpy.typing import NDArray

class Rows:
    @property
    def N(self) -> int: ...
    @property
    def total(self) -> int: ...

class MatrixRows(Rows):
    def __init__(self, digits: NDArray[np.int64], symmetric: bool) -> None: ...

class StreamRows(Rows):
    def __init__(
        self, N: int, seed: int, trial: int, rademacher: bool, bound: int, symmetric: bool
    ) -> None: ...
