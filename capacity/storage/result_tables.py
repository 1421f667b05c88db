"""Results in any table but our own trial files: histograms, re-saved files and users' tables."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np

from capacity.errors import InputError
from capacity.files.tables import Row, Table, is_number
from capacity.model.experiment import Experiment
from capacity.model.instances import check_identity

from .parsing import Lines, check_format
from .records import (
    HISTOGRAM_COLUMNS,
    SERIES_COLUMNS,
    TRIAL_COLUMNS,
    Block,
    DamagedRow,
    Histogram,
    Record,
    Sample,
    Series,
)

ROWS_PER_BLOCK = 20_000
LARGEST_VALUE = 2 * 10**9
MOST_TRIALS = 10**15
EMPTY = {"", "NA", "NaN", "nan"}
# Left unread, any of these would turn a histogram into one trial a row.
TRIALS_BY_OTHER_NAMES = ("count", "freq", "frequency", "weight", "instances", "samples", "n_trials")
# And these would pool several margins.
KAPPA_BY_OTHER_NAMES = ("margin", "k")
HEIGHTS = "the number of trials for each M_N"

_REQUIRED = ("N", "M_N")
_KNOWN = {*TRIAL_COLUMNS, *HISTOGRAM_COLUMNS, *TRIALS_BY_OTHER_NAMES, *KAPPA_BY_OTHER_NAMES, "κ"}
_OPTIONAL = sorted(_KNOWN - {*_REQUIRED})
_PLAIN_DECIMAL = re.compile(r"\d+[.,]\d+")


class ResultTable:
    """The columns decide what a table is. Those that it lacks take the default experiment's."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.columns = table.find_header(_REQUIRED, _OPTIONAL)
        if "κ" in self.columns:
            self.columns.setdefault("kappa", self.columns["κ"])
        for name in KAPPA_BY_OTHER_NAMES:
            if name in self.columns and "kappa" not in self.columns:
                raise self._doubt(name, "kappa", "the margin κ")
        self._series_columns = [self.columns[key] for key in SERIES_COLUMNS if key in self.columns]
        self._known_series: dict[tuple[str, ...], Series] = {}
        # Files that were joined end to end repeat the header.
        self.rows = (row for row in table.rows if self._cell(row, "M_N") != "M_N")

    def records(self) -> Iterator[Record]:
        if {"seed", "trial"} <= self.columns.keys():
            return self._blocks()
        if {"seed", "trials", "first_trial", "last_trial"} <= self.columns.keys():
            return self._histograms()
        return self._samples()

    def _doubt(self, name: str, right_name: str, meaning: str) -> InputError:
        return InputError(
            f"{self.table.name} has a column {name}: name it {right_name} if it holds {meaning}, "
            "and remove it if not"
        )

    def _cell(self, row: Row, name: str, default: str = "") -> str:
        return row.cells[self.columns[name]] if name in self.columns else default

    def _whole(self, row: Row, name: str, least: int = 0, most: int = MOST_TRIALS) -> int:
        cell, column = self._cell(row, name), self.columns[name]
        plain = cell.isdecimal() and len(cell) < 20
        value = int(cell) if plain else self.table.whole_number(row, column)
        if not least <= value <= most:
            raise self.table.error(row, f"{name} must lie from {least} to {most:,}", column)
        return value

    def _series(self, row: Row) -> Series:
        key = tuple(row.cells[column] for column in self._series_columns)
        if key not in self._known_series:
            self._known_series[key] = self._parse_series(row)
        return self._known_series[key]

    def _parse_series(self, row: Row) -> Series:
        columns = self.columns
        N = self._whole(row, "N", 1, LARGEST_VALUE)
        identified = "seed" in columns and ("trial" in columns or "last_trial" in columns)
        seed = self._whole(row, "seed") if identified else 0
        kappa = self.table.number(row, columns["kappa"]) if "kappa" in columns else 0
        number = self._whole(row, "format") if "format" in columns else 1
        model = self._cell(row, "model", "halfspace").lower()
        disorder = self._cell(row, "disorder", "gaussian").lower()
        try:
            check_format(number)
            check_identity(seed, N, 0)
            return Series(Experiment.of(model, disorder, kappa), seed, N)
        except InputError as error:
            raise self.table.error(row, str(error)) from None

    def _line(self, row: Row) -> bytes:
        """The row as we would have written it, so that one parser checks every trial."""
        capacity = self._cell(row, "capacity")
        counts_from = counts = ""
        if "counts" in self.columns and self._cell(row, "counts_from") not in EMPTY:
            counts_from = str(self._whole(row, "counts_from"))
            counts = " ".join(self._cell(row, "counts").split())
            if is_number(counts):
                counts = str(self._whole(row, "counts", most=2**63))
        cells = (
            str(self._whole(row, "trial")),
            str(self._whole(row, "M_N")),
            capacity.replace(",", ".") if _PLAIN_DECIMAL.fullmatch(capacity) else "",
            self._cell(row, "witness").lower(),
            counts_from,
            "" if counts in EMPTY else counts,
        )
        return self._series(row).prefix + ",".join(cells).encode() + b"\n"

    def _blocks(self) -> Iterator[Block]:
        while rows := list(islice(self.rows, ROWS_PER_BLOCK)):
            lines = Lines(b"".join(map(self._line, rows)), "witness" in self.columns)
            if lines.problem:
                raise DamagedRow(self.table.error(rows[lines.lines_read], lines.problem))
            yield from lines.blocks(self.table.name, np.array([row.line for row in rows]))

    def _histograms(self) -> Iterator[Histogram]:
        tallies: dict[tuple[Series, range], Counter[int]] = defaultdict(Counter)
        last_rows = {}
        for row in self.rows:
            first = self._whole(row, "first_trial")
            key = self._series(row), range(first, self._whole(row, "last_trial", first) + 1)
            M_N, trials = self._whole(row, "M_N", most=LARGEST_VALUE), self._whole(row, "trials")
            if tallies[key].setdefault(M_N, trials) != trials:
                raise self.table.error(row, "an earlier row gives this bar another height")
            last_rows[key] = row
        for (series, covered), tally in tallies.items():
            # This also catches a file that was cut short inside a range.
            if tally.total() != len(covered):
                problem = (
                    f"the rows for trials {covered[0]} to {covered[-1]} of {series} add up to "
                    f"{tally.total()}, not {len(covered)}"
                )
                raise self.table.error(last_rows[series, covered], problem)
            yield Histogram(series, covered, +tally, self.table.name)

    def _samples(self) -> Iterator[Sample]:
        weighted = "trials" in self.columns
        doubtful = {*TRIALS_BY_OTHER_NAMES}
        if "counts_from" not in self.columns:
            doubtful.add("counts")
        if not weighted and (names := sorted(doubtful & self.columns.keys())):
            raise self._doubt(names[0], "trials", HEIGHTS)
        tallies: dict[Series, Counter[int]] = defaultdict(Counter)
        bars = []
        for row in self.rows:
            tally, M_N = tallies[self._series(row)], self._whole(row, "M_N", most=LARGEST_VALUE)
            if M_N not in tally:
                bars.append(row)
            tally[M_N] += self._whole(row, "trials") if weighted else 1
        one_row_a_bar = len(bars) == sum(tally.total() for tally in tallies.values())
        if one_row_a_bar and not {"trial", "trials"} & self.columns.keys():
            self._refuse_unread_heights(bars)
        for series, tally in tallies.items():
            if tally.total():
                yield Sample(series.experiment, series.N, +tally, self.table.name)

    def _refuse_unread_heights(self, bars: list[Row]) -> None:
        """Where no M_N repeats, a spare column of numbers may hold a histogram's heights."""
        row_numbers = [[str(start + k) for k in range(len(bars))] for start in (0, 1)]
        for column, name in enumerate(self.table.names):
            cells = [row.cells[column] for row in bars]
            spare = name and column not in self.columns.values()
            if spare and cells not in row_numbers and all(map(is_number, cells)):
                raise self._doubt(name, "trials", HEIGHTS)
