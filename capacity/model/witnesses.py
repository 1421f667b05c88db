"""A witness as files store it: a letter for each spin, u for +1 and d for −1."""

import numpy as np
from numpy.typing import NDArray

from capacity.errors import InputError


def witness_text(x: NDArray[np.integer]) -> str:
    return "".join("u" if spin > 0 else "d" for spin in x.tolist())


def witness_spins(witness: str) -> NDArray[np.int64]:
    """The x in {±1}^N of a stored `witness`, such as "uddu", in the order of the columns."""
    letters = witness.strip().lower() if isinstance(witness, str) else ""
    if not letters or set(letters) - {"u", "d"}:
        raise InputError(f"a witness is a word of the letters u and d, not {witness!r}")
    return np.array([1 if letter == "u" else -1 for letter in letters], dtype=np.int64)
