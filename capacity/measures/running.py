"""How one measurement is carried out, as opposed to what it measures."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from capacity.engines.core._engine import Control
from capacity.engines.problem import Collection, Problem
from capacity.engines.solving import matrix_problem
from capacity.model.experiment import Kappa
from capacity.model.patterns import Patterns
from capacity.progress import Progress


@dataclass(frozen=True)
class Run:
    threads: int | None = 1
    progress: Progress | None = None
    control: Control = field(default_factory=Control)

    def saying(self, text: Callable[[], str]) -> "Run":
        """The same run, whose progress tells this in place of M_N."""
        report = self.progress
        return replace(self, progress=report and (lambda done, _: report(done, text())))

    def problem(self, G: Patterns, kappa: Kappa, model: str) -> Problem:
        problem = matrix_problem(G, kappa, model, self.threads, self.progress)
        problem.control = self.control
        return problem

    def solutions(self, G: Patterns, kappa: Kappa, model: str, most: int) -> NDArray[np.int8]:
        """Every solution of all the rows, in sorted order."""
        problem = self.saying(lambda: "listing the solutions").problem(G, kappa, model)
        team = problem.count(problem.rows.total, Collection("measure", most, keep=True))
        found = np.concatenate([engine.solutions for engine in team.engines])
        return found[np.lexsort(np.packbits(found > 0, axis=1).T[::-1])]
