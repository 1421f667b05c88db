import numpy as np
from numpy.typing import NDArray

from capacity.model.trials import Batch

NO_CONTROL: int

def format_lines(
    start: bytes,
    batch: Batch,
    results: NDArray[np.bytes_],
    counts_from: bytes,
    controls: NDArray[np.int64] | None,
) -> bytes: ...
def count_lines(text: bytes) -> int: ...

class Parser:
    def read(
        self, text: bytes, header: bytes
    ) -> dict[tuple[bytes, int], list[tuple[NDArray[np.int64], ...]]] | None: ...

def digests(
    counts_per_trial: NDArray[np.int64], counts: NDArray[np.int64], skipped: int
) -> NDArray[np.uint64]: ...
