"""A trial's matrix, fixed by (disorder, seed, N, trial) alone."""

from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from capacity.errors import InputError
from capacity.model._stream import GRID_BITS as GRID_BITS
from capacity.model._stream import RADEMACHER, draw_rows
from capacity.model.ensembles import ENSEMBLES
from capacity.model.experiment import parse_disorder

STREAM_VERSION = 1
SEED_LIMIT = 2**32
# Spreadsheets keep 15 digits.
TRIAL_LIMIT = 10**15
MAX_ENTRIES = 10**8
# The teacher is the last row of the Rademacher stream, which no matrix reaches.
TEACHER_ROW = 2**64 - 1
MAX_TEACHER_N = 10**6  # a field of more entries could overflow 64 bits


def check_whole(name: str, value: int, least: int, most: int) -> None:
    if not isinstance(value, Integral) or not least <= value <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most}, not {value!r}")


def check_identity(seed: int, N: int, trial: int) -> None:
    check_whole("seed", seed, 0, SEED_LIMIT - 1)
    check_whole("N", N, 1, MAX_ENTRIES)
    check_whole("trial", trial, 0, TRIAL_LIMIT - 1)


def hidden_teacher(N: int, trial: int, *, seed: int = 0) -> NDArray[np.int64]:
    """The x in {±1}^N that labels the rows of this `trial` and `seed`, for either disorder."""
    check_identity(seed, N, trial)
    entries = np.empty((1, N), dtype=np.int64)
    draw_rows(entries, seed, trial, RADEMACHER, TEACHER_ROW)
    return entries.ravel() >> GRID_BITS


def instance(
    N: int,
    trial: int,
    rows: int,
    *,
    seed: int = 0,
    disorder: str = "gaussian",
    teacher: bool = False,
) -> NDArray[np.float64]:
    """The first `rows` rows of a trial's matrix. Entries are whole multiples of 2^-48.

    N, `trial`, `seed` and `disorder` fix the matrix. With `teacher`, each row on which the trial's
    `hidden_teacher` has a negative field is negated, so that the teacher satisfies them all.
    """
    check_identity(seed, N, trial)
    check_whole(f"rows (at N = {N})", rows, 1, MAX_ENTRIES // N)
    entries = np.empty((rows, N), dtype=np.int64)
    draw_rows(entries, seed, trial, ENSEMBLES[parse_disorder(disorder)].law)
    if teacher:
        check_whole("N (with a teacher)", N, 1, MAX_TEACHER_N)
        entries[entries @ hidden_teacher(N, trial, seed=seed) < 0] *= -1
    return entries.astype(np.float64) * 2.0**-GRID_BITS
