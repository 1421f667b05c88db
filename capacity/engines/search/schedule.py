"""The passes of a search and the parts of the cube, as plain values."""

from functools import cache
from typing import NamedTuple

from capacity.engines.search.tuning import PASSES


class Pass(NamedTuple):
    """One walk over the cube. With a `looseness` it is a guess, and without, the proof.

    An `aimed` pass seeks a number of rows near capacity, and comes down until it succeeds, because
    climbing from 0 floods the leaves. `share` is its part of the time, roughly.
    """

    looseness: float
    aimed: bool
    share: float


class Part(NamedTuple):
    """One subcube in one pass. `spins` has a signed byte for each spin, 0 where it is free.

    No fewer than `aim` rows are sought. With `counting`, every solution of so many is, and not just
    one better than the best. A part with `most_nodes` gives up there, so it proves nothing.
    No subcube with more than `swept` free spins is swept in one go.
    """

    spins: bytes
    looseness: float = 0
    aim: int = 0
    counting: bool = False
    most_nodes: int | None = None
    swept: int | None = None


@cache
def schedule(N: int) -> tuple[Pass, ...]:
    fine = min(PASSES["fine_looseness"] / N, PASSES["most_looseness"])
    if N < PASSES["large_N"]:
        guesses = [Pass(fine, True, PASSES["rough_share"])]
    else:
        rough = Pass(PASSES["rough_looseness"], True, PASSES["rough_share"])
        guesses = [rough, Pass(fine, False, PASSES["fine_share"])]
    return *guesses, Pass(0, False, 1 - sum(guess.share for guess in guesses))


def swept_spins(N: int) -> int:
    """Splitting lets each part order its own spins, but small parts leave lanes idle."""
    return int(PASSES["large_N"] + max(0, N - PASSES["large_N"]) // PASSES["spins_a_swept_spin"])
