"""What a campaign found."""

from collections import Counter
from dataclasses import dataclass, field

from capacity.model.experiment import Experiment
from capacity.model.moments import moments


@dataclass
class SizeOutcome:
    """The trials asked for at one N that are done, whether stored before or computed now."""

    N: int
    counts_from: int | None
    histogram: Counter[int] = field(default_factory=Counter)  # Trials for each M_N.
    stored: int = 0

    @property
    def trials(self) -> int:
        return self.histogram.total()

    @property
    def mean(self) -> float:
        """Of M_N."""
        return moments(self.histogram).mean

    @property
    def stderr(self) -> float:
        """Of the mean; NaN below two trials."""
        return moments(self.histogram).stderr


@dataclass(frozen=True)
class Campaign:
    experiment: Experiment
    seed: int
    trials: range  # Asked for, at each size.
    sizes: list[SizeOutcome]
    seconds: float

    @property
    def computed(self) -> int:
        return sum(size.trials - size.stored for size in self.sizes)

    @property
    def missing(self) -> int:
        return sum(len(self.trials) - size.trials for size in self.sizes)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a campaign. `campaign` is what had been done, all of it written."""

    def __init__(self, campaign: Campaign) -> None:
        super().__init__()
        self.campaign = campaign
