from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from capacity._enumerate import Enumerator
from capacity.engines.core._rows import MatrixRows

class SharedDigits:
    def publish(self, digits: NDArray[np.int64]) -> None: ...

class RisingRows(MatrixRows):
    def __init__(
        self, shared: SharedDigits, offer: Callable[[NDArray[np.int64]], None], symmetric: bool
    ) -> None: ...

class RisingEnumerator(Enumerator): ...
