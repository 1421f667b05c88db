"""Rough seconds for one random instance on one core, fitted to measurements.

They choose the engine, weigh progress and refuse the hopeless. No answer depends on them.
"""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Costs:
    """`load` is how many rows halve the number of solutions; a row has `sides` constraints."""

    N: int
    load: float
    sides: int

    @property
    def _constraints_to_halve(self) -> float:
        return max(self.load, 0.25) * self.sides

    @property
    def enumeration(self) -> float:
        return self._constraints_to_halve * (5e-11 * 2.0**self.N + 1.4e-7 * 2 ** (self.N / 2))

    @property
    def search(self) -> float:
        # The looser each row, the less a partial sum says, and the more of the cube is visited.
        looseness = math.log(max(self.load, 0.25))
        growth = 0.39 + 0.17 * looseness
        if self.sides == 2:  # a very thin slab is a subset-sum problem
            growth = max(0.52, 0.55 + 0.14 * looseness, 0.9 - 1.8 * self.load)
        return 1.2e-7 * self.N**2 * self._constraints_to_halve + 9e-8 * 2 ** (
            min(growth, 1) * self.N
        )

    def search_for_all(self, log2_solutions: float) -> float:
        """To find so many solutions one by one."""
        return 2e-4 + 3 * self.search + 1e-6 * 2 ** min(log2_solutions, self.N)
