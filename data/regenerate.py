"""Makes the reference data set again: `python data/regenerate.py`.

Trials gather in build/reference, so an interrupted run resumes and a raised number only adds.
"""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import capacity
from capacity.model.experiment import Experiment

DATA = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Product:
    """One shipped file, with trials 0 … T − 1 at each N of `trials`."""

    experiment: Experiment
    trials: dict[int, int]
    counted: bool = False

    @property
    def seed(self) -> int:
        """Counted trials have a seed of their own, so no histogram holds them a second time."""
        return 1 if self.counted else 0

    @property
    def name(self) -> str:
        kind = "counts.csv.gz" if self.counted else "histogram.csv"
        return "_".join([*map(str, vars(self.experiment).values()), kind])


def each(sizes: Iterable[int], trials: int) -> dict[int, int]:
    return dict.fromkeys(sizes, trials)


RELEASED = (
    each([*range(4, 25, 2), 28, 32, 36], 1_000_000)
    | {40: 500_000, 44: 200_000, 48: 50_000}
    | {52: 10_000, 56: 3_000, 60: 1_000, 64: 300}
)
# Fixed before the run: choosing when to stop by looking at the fits would bias them.
PLAN = [
    Product(
        Experiment.of(),
        RELEASED,
    ),
    Product(Experiment.of(), each([12, 16, 20, 24, 28], 1_000), counted=True),
    Product(
        Experiment.of(kappa="0.5"),
        each(range(6, 25, 2), 100_000) | each([28, 32], 20_000) | {36: 10_000, 40: 5_000},
    ),
    Product(
        Experiment.of(kappa="-0.5"),
        each(range(6, 25, 2), 100_000) | each([28, 32], 10_000) | {36: 2_000},
    ),
    Product(
        Experiment.of(disorder="rademacher"),
        each(range(6, 26), 100_000) | each([28, 29, 32, 33], 20_000) | each([36, 37], 5_000),
    ),
    Product(
        Experiment.of("symmetric", kappa=1),
        each(range(6, 21, 2), 100_000) | each([22, 24], 20_000) | each([26, 28], 2_000),
    ),
]


def make(product: Product, work: Path, out: Path) -> None:
    """Runs the trials that `work` lacks, then replaces the product's file in `out`."""
    work.mkdir(parents=True, exist_ok=True)
    stem = product.name.rpartition(".csv")[0]
    parts = {N: work / f"{stem}_N{N}.csv" for N in product.trials}
    for N, trials in product.trials.items():
        run = capacity.run_campaign(
            N,
            trials,
            seed=product.seed,
            counts="all" if product.counted else "none",
            out=parts[N],
            **vars(product.experiment),
        )
        print(f"{stem}, N = {N}: {run.computed:,} new trials in {run.seconds:.1f} s", flush=True)
    with TemporaryDirectory(dir=work) as folder:
        draft = Path(folder, product.name)
        merged = capacity.merge(parts.values(), draft, histogram=not product.counted)
        if merged.trials != sum(product.trials.values()):
            raise SystemExit(f"{work} holds more {stem} trials than the plan; move them away")
        shutil.move(draft, out / product.name)


if __name__ == "__main__":
    for product in PLAN:
        make(product, DATA.parent / "build" / "reference", DATA)
