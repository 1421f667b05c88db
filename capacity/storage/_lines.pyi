from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

def format_lines(
    prefix: bytes,
    trials: NDArray[np.int64],
    results: NDArray[np.bytes_],
    witnesses: NDArray[np.int8],
    counts_from: bytes,
    counts_per_trial: NDArray[np.int64],
    counts: NDArray[np.int64],
) -> bytes: ...

class Parser:
    rows: NDArray[np.int64]
    spins: NDArray[np.int8]
    counts: NDArray[np.int64]
    problem: str | None
    bytes_read: int
    lines_read: int
    def __init__(
        self,
        text: bytes,
        header: bytes,
        series_of: Callable[[bytes], tuple[int, int]],
        has_witnesses: bool,
    ) -> None: ...

def digests(
    counts_per_trial: NDArray[np.int64], counts: NDArray[np.int64], skipped: int
) -> NDArray[np.uint64]: ...
