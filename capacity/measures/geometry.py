"""How the solutions lie in the cube: their distances, clusters and frozen spins."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from capacity.display import brief
from capacity.measures._geometry import STRIP, PairCounter, label_clusters
from capacity.measures.running import Run, TimeLimit
from capacity.model.experiment import Kappa
from capacity.model.patterns import MatrixLike, Patterns, as_patterns
from capacity.progress import Progress

# Their pairs take a few minutes on one core.
MAX_SOLUTIONS = 2 * 10**6


def mean_overlap(Z: int, distances: Sequence[int]) -> float:
    """Of two solutions drawn independently, so perhaps the same one. NaN if there are none."""
    N = len(distances) - 1
    total = Z * N + 2 * sum(pairs * (N - 2 * d) for d, pairs in enumerate(distances))
    return total / (N * Z * Z) if Z else math.nan


def gaps(distances: Sequence[int]) -> list[int]:
    """The distances from 1 to the largest at which no two solutions lie."""
    largest = max((d for d, pairs in enumerate(distances) if pairs), default=0)
    return [d for d in range(1, largest) if not distances[d]]


@dataclass(frozen=True, eq=False)
class Geometry:
    """Of the Z solutions, `distances[d]` unordered pairs differ in d spins, for d = 0 … N.

    `clusters` has the sizes of the components under single flips, largest first, and `isolated`
    counts those of size one. `frozen` spins are equal in all solutions; with none, it is 0.
    """

    N: int
    rows: int
    Z: int
    distances: list[int]
    isolated: int
    clusters: list[int]
    frozen: int

    __repr__ = brief

    @property
    def overlap(self) -> float:
        """The mean of ⟨x,y⟩/N over two independent solutions, which theory calls q."""
        return mean_overlap(self.Z, self.distances)

    @property
    def gaps(self) -> list[int]:
        """The distances from 1 to the largest at which no two solutions lie."""
        return gaps(self.distances)


def measure_geometry(G: Patterns, kappa: Kappa, model: str, run: Run, most: int) -> Geometry:
    M, N = G.shape
    solutions = run.solutions(G, kappa, model, most)
    Z = len(solutions)
    if not Z:
        return Geometry(N, M, 0, [0] * (N + 1), 0, [], 0)
    down = np.ascontiguousarray(solutions.T < 0).view(np.uint8)
    run = run.saying(lambda: f"comparing {Z:,} solutions")
    team = run.team(G[:0], 0, "halfspace", partial(PairCounter, down=down))
    strips = range(0, Z, STRIP)
    team.share(strips, weights=[Z - first for first in strips])
    distances = [0, *(ordered // 2 for ordered in team.counts[1:])]
    sizes = np.bincount(label_clusters(solutions))
    clusters = np.sort(sizes[sizes > 0])[::-1].tolist()
    frozen = int(np.count_nonzero(down.min(axis=1) == down.max(axis=1)))
    return Geometry(N, M, Z, distances, clusters.count(1), clusters, frozen)


def geometry(
    G: MatrixLike,
    kappa: Kappa = 0.0,
    model: str = "halfspace",
    threads: int | None = 1,
    progress: Progress | None = None,
    *,
    time_limit: TimeLimit = None,
) -> Geometry:
    """The distances, clusters and frozen spins of the solutions of all G's rows.

    G has one constraint a row, which `kappa` and `model` define. `threads=None` takes every allowed
    core. `progress(fraction, text)` is called now and then. Work that is not done within
    `time_limit`, in seconds or like "2h", is a CapacityError.
    """
    work = partial(measure_geometry, as_patterns(G), kappa, model, most=MAX_SOLUTIONS)
    return Run(threads, progress).within(time_limit, work)
