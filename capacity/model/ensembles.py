"""The laws of a random row. Whatever depends on `disorder` asks one of these objects."""

import math
from abc import ABC, abstractmethod
from fractions import Fraction
from typing import TYPE_CHECKING

from capacity.model._stream import GAUSSIAN, GRID_BITS, RADEMACHER

if TYPE_CHECKING:
    from capacity.model.experiment import Experiment


class Ensemble(ABC):
    law: int  # its number in the random stream
    whole_fields: bool  # fields are whole numbers with N's parity, so they can tie with κ√N

    @abstractmethod
    def bound(self, experiment: "Experiment", N: int) -> int:
        """The b of a·x ≥ b, for a row a in the stream's unit."""

    @abstractmethod
    def pass_probability(self, experiment: "Experiment", N: int) -> float:
        """The chance that one row is satisfied by a given x."""


class Gaussian(Ensemble):
    law, whole_fields = GAUSSIAN, False

    def bound(self, experiment: "Experiment", N: int) -> int:
        return experiment.least_field(N, Fraction(1 << GRID_BITS))

    def pass_probability(self, experiment: "Experiment", N: int) -> float:
        scaled = float(experiment.kappa) / math.sqrt(2)
        symmetric = experiment.model == "symmetric"
        return max(0.0, math.erf(scaled)) if symmetric else math.erfc(scaled) / 2


class Rademacher(Ensemble):
    law, whole_fields = RADEMACHER, True

    def bound(self, experiment: "Experiment", N: int) -> int:
        least = experiment.least_field(N)
        return least + (least - N) % 2 << GRID_BITS

    def pass_probability(self, experiment: "Experiment", N: int) -> float:
        least = experiment.least_field(N)
        most = -least if experiment.model == "symmetric" else N
        passing = sum(math.comb(N, down) for down in range(N + 1) if least <= N - 2 * down <= most)
        return passing / (1 << N)


ENSEMBLES: dict[str, Ensemble] = {"gaussian": Gaussian(), "rademacher": Rademacher()}
