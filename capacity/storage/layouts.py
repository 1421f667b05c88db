"""The kinds of file that hold results, and how they are written. See docs/file-formats.md."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from capacity.errors import InputError
from capacity.model.experiment import Experiment
from capacity.model.instances import check_identity
from capacity.model.trials import Batch, Family, Measured, Trials, Value

from ._lines import format_lines
from .records import Histogram

FAMILY_COLUMNS = ("model", "disorder", "kappa", "seed", "N")


@dataclass(frozen=True, eq=False)
class Layout:
    """A file's columns: `format`, those that name the family, and then the `results`.

    A result is an int, a float, a str or a tuple of ints, or None where its cell is empty.
    """

    name: str
    results: Mapping[str, type] = field(repr=False)
    family: tuple[str, ...] = FAMILY_COLUMNS
    format: int = 1

    @property
    def columns(self) -> list[str]:
        return ["format", *self.family, *self.results]

    @property
    def header(self) -> bytes:
        return _line(self.columns)

    def start(self, family: Family) -> dict[str, Value]:
        """The cells that begin each of a family's lines."""
        known = family.columns()
        return {"format": self.format} | {name: known[name] for name in self.family}

    def family_of(self, cells: Mapping[str, str]) -> Family:
        """The reverse of `start`. What is not given takes its default."""
        if int(number := cells.get("format", self.format)) != self.format:
            raise InputError(f"this release reads format {self.format}, not format {number}")
        seed, N = int(cells.get("seed", 0)), int(cells["N"])
        check_identity(seed, N, 0)
        experiment = Experiment.of(
            **{key: cells[key] for key in FAMILY_COLUMNS[:3] if key in cells}
        )
        return Family(experiment, seed, N, int(cells["M"]) if "M" in cells else None)

    def text(self, record: Trials | Histogram) -> bytes:
        start = self.start(record.family)
        if isinstance(record, Batch):
            return _trial_lines(_line([*start.values(), ""])[:-1], record)
        assert isinstance(record, Measured | Histogram)
        rows = (start | row for row in record.rows())
        return b"".join(_line(row[name] for name in self.columns) for row in rows)


def _cell(value: Value) -> str:
    if isinstance(value, tuple):
        return " ".join(map(str, value))
    return "" if value is None else str(value)


def _line(values: Iterable[Value]) -> bytes:
    return ",".join(map(_cell, values)).encode() + b"\n"


def _trial_lines(start: bytes, batch: Batch) -> bytes:
    values, which = np.unique(batch.M_N, return_inverse=True)
    results = [f",{M},{M / batch.family.N},\0".encode() for M in values.tolist()]
    counts_from = f",{_cell(batch.counts_from)},".encode()
    return format_lines(start, batch, np.array(results, dtype=bytes)[which], counts_from)


TRIALS = Layout(
    "trial",
    {
        "trial": int,
        "M_N": int,
        "capacity": float,
        "witness": str,
        "counts_from": int,
        "counts": tuple,
    },
)
HISTOGRAMS = Layout("histogram", dict.fromkeys(["M_N", "trials", "first_trial", "last_trial"], int))
# Each has `trial` as its first result. A `witness` is the one result that two runs need not share.
MARGINS = Layout(
    "margin",
    {"trial": int, "margin": float, "witness": str},
    ("model", "disorder", "seed", "N", "M"),
)
VIOLATIONS = Layout(
    "violations",
    {"trial": int, "fewest": int, "witness": str, "counts": tuple},
    (*FAMILY_COLUMNS, "M"),
)
GEOMETRIES = Layout(
    "geometry",
    dict.fromkeys(["trial", "Z", "isolated", "frozen"], int)
    | dict.fromkeys(["cluster_sizes", "cluster_counts", "distances"], tuple),
    (*FAMILY_COLUMNS, "M"),
)
TEACHERS = Layout(
    "teacher",
    {"trial": int, "M_T": int, "counts_from": int, "counts": tuple, "distance_sums": tuple},
)
MEASUREMENTS = [MARGINS, VIOLATIONS, GEOMETRIES, TEACHERS]
