"""What reading gives besides batches of trials."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from capacity.errors import InputError
from capacity.model.experiment import Experiment
from capacity.model.trials import Family, Integers, Trials, Value


class DamagedRow(InputError):
    """A stored result contradicts itself, or another result for the same trial."""


@dataclass(frozen=True)
class Hints:
    """What a user says of tables that do not explain themselves. See `load_results`."""

    experiment: Experiment = field(default_factory=Experiment)
    ignore: Collection[str] = ()
    independent: bool = False


@dataclass(frozen=True)
class Histogram:
    """The M_N of every trial in a range."""

    family: Family
    trials: range
    tally: Counter[int]
    source: str = ""
    counts_from: int | None = None  # If it sums up single trials that have counts.

    def __str__(self) -> str:
        return f"trials {self.trials[0]} to {self.trials[-1]} in {self.source}"

    def rows(self) -> Iterator[dict[str, Value]]:
        ends = {"first_trial": self.trials[0], "last_trial": self.trials[-1]}
        return ({"M_N": M_N, "trials": bar, **ends} for M_N, bar in sorted(self.tally.items()))


@dataclass(frozen=True)
class Sample:
    """Values of M_N from a user's own table, which does not say what trials they are."""

    experiment: Experiment
    N: int
    tally: Counter[int]
    source: str
    M_N: Integers | None = None  # In order, where each row is one trial.
    numbers: Integers | None = None  # The table's own trial numbers.


Record = Trials | Histogram | Sample
