"""Results in any table but our own trial files: histograms, re-saved files and users' tables."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, islice, pairwise
from typing import Any, cast

import numpy as np

from capacity.errors import InputError
from capacity.files.tables import Row, Table, is_number
from capacity.model.instances import TRIAL_LIMIT
from capacity.model.trials import Batch, Family, Measured, Value

from .layouts import HISTOGRAMS, TRIALS, Layout
from .records import DamagedRow, Histogram, Record, Sample

ROWS_PER_BATCH = 20_000
LARGEST_VALUE = 2 * 10**9
EMPTY = {"", "NA", "NaN", "nan"}
# Left unread, any of these would turn a histogram into one trial a row.
TRIALS_BY_OTHER_NAMES = ("count", "freq", "frequency", "weight", "instances", "samples", "n_trials")
# And these would pool several margins.
KAPPA_BY_OTHER_NAMES = ("margin", "k")
HEIGHTS = "the number of trials for each M_N"

_KNOWN = {*TRIALS.columns, *HISTOGRAMS.columns, *TRIALS_BY_OTHER_NAMES, *KAPPA_BY_OTHER_NAMES, "κ"}
_PLAIN_DECIMAL = re.compile(r"\d+[.,]?(\d*)")
_LIST = re.compile(r"(\d{1,99}( +|$))+")


def _is_rounded(cell: str, exact: float) -> bool:
    """Whether a spreadsheet might show the value so. It may also be left out."""
    if match := _PLAIN_DECIMAL.fullmatch(cell):
        error = abs(float(cell.replace(",", ".")) - exact)
        return error <= 0.1 ** len(match[1]) / 2 + 1e-6 * exact
    return True


class ResultTable:
    """The columns decide what a table is. Those that it lacks take the default experiment's."""

    def __init__(self, table: Table, layout: Layout = TRIALS) -> None:
        self.table, self.layout = table, layout
        required = ["N", "M_N"] if layout is TRIALS else layout.columns
        self.columns = table.find_header(required, sorted(_KNOWN - {*required}))
        if "κ" in self.columns:
            self.columns.setdefault("kappa", self.columns["κ"])
        for name in KAPPA_BY_OTHER_NAMES:
            if name in self.columns and "kappa" not in self.columns and name not in required:
                raise self._doubt(name, "kappa", "the margin κ")
        self._naming = [name for name in ("format", *layout.family) if name in self.columns]
        self._families: dict[tuple[str, ...], Family] = {}

    def records(self) -> Iterator[Record]:
        if self.layout is not TRIALS:
            return self._measured()
        if {"seed", "trial"} <= self.columns.keys():
            return self._batches()
        if {"seed", "trials", "first_trial", "last_trial"} <= self.columns.keys():
            return self._histograms()
        self._naming = [name for name in self._naming if name != "seed"]
        return self._samples()

    def _doubt(self, name: str, right_name: str, meaning: str) -> InputError:
        return InputError(
            f"{self.table.name} has a column {name}: name it {right_name} if it holds {meaning}, "
            "and remove it if not"
        )

    def _cell(self, row: Row, name: str, default: str = "") -> str:
        return row.cells[self.columns[name]] if name in self.columns else default

    def _whole(self, row: Row, name: str, least: int = 0, most: int = TRIAL_LIMIT - 1) -> int:
        cell, column = self._cell(row, name), self.columns[name]
        plain = cell.isdecimal() and len(cell) < 20
        value = int(cell) if plain else self.table.whole_number(row, column)
        if not least <= value <= most:
            raise self.table.error(row, f"{name} must lie from {least} to {most:,}", column)
        return value

    def _value(self, row: Row, name: str) -> Value:
        """The cell as the type that the layout gives it."""
        cell, kind = self._cell(row, name), self.layout.results[name]
        if cell in EMPTY:
            return () if kind is tuple else None
        if kind is str:
            return cell.lower()
        if kind is float:
            return float(self.table.number(row, self.columns[name]))
        if kind is tuple and _LIST.fullmatch(cell):
            return tuple(map(int, cell.split()))
        number = self.table.whole_number(row, self.columns[name])
        return (number,) if kind is tuple else number

    def _family(self, row: Row) -> Family:
        key = tuple(self._cell(row, name) for name in self._naming)
        if key not in self._families:
            cells = {name: cell.lower() for name, cell in zip(self._naming, key, strict=True)}
            for name in cells.keys() - {"model", "disorder"}:
                read = self.table.number if name == "kappa" else self.table.whole_number
                cells[name] = str(read(row, self.columns[name]))
            try:
                self._families[key] = self.layout.family_of(cells)
            except InputError as error:
                raise self.table.error(row, str(error)) from None
        return self._families[key]

    def _groups(self) -> Iterator[list[Row]]:
        """Rows of one family and counts_from, in bounded memory."""
        while rows := list(islice(self.table.rows, ROWS_PER_BATCH)):
            groups = defaultdict(list)
            for row in rows:
                groups[self._family(row), self._cell(row, "counts_from")].append(row)
            yield from groups.values()

    def _trials(self, rows: list[Row]) -> dict[str, Any]:
        return {
            "family": self._family(rows[0]),
            "trials": np.array([self._whole(row, "trial") for row in rows]),
            "lines": np.array([row.line for row in rows]),
            "source": self.table.name,
        }

    def _measured(self) -> Iterator[Measured]:
        _, *names = self.layout.results
        for rows in self._groups():
            values = [{name: self._value(row, name) for name in names} for row in rows]
            yield Measured(**self._trials(rows), values=values)

    def _batches(self) -> Iterator[Batch]:
        for rows in self._groups():
            start = None
            if "counts" in self.columns and self._cell(rows[0], "counts_from") not in EMPTY:
                start = self._whole(rows[0], "counts_from", most=LARGEST_VALUE)
            N = self._family(rows[0]).N
            M_N, witnesses, counts = zip(*(self._solved(r, N, start) for r in rows), strict=True)
            up = np.frombuffer("".join(witnesses).encode(), np.uint8) == ord("u")
            yield Batch(
                **self._trials(rows),
                counts_from=start,
                M_N=np.array(M_N),
                witnesses=np.where(up, 1, -1).astype(np.int8).reshape(len(rows), -1),
                counts=np.fromiter(chain(*counts), np.int64),
            )

    def _solved(self, row: Row, N: int, start: int | None) -> tuple[int, str, tuple[int, ...]]:
        """A trial's M_N, witness and counts, if they fit together."""
        M_N = self._whole(row, "M_N", most=LARGEST_VALUE)
        witness = self._cell(row, "witness").lower()
        counts = () if start is None else cast(tuple[int, ...], self._value(row, "counts"))
        length, cube = 0 if start is None else max(0, M_N - start + 1), 1 << min(N, 62)
        rising = any(Z < next_Z for Z, next_Z in pairwise([cube, *counts, 1]))
        if not _is_rounded(self._cell(row, "capacity"), M_N / N):
            problem = f"the capacity is not M_N/N = {M_N}/{N}"
        elif "witness" in self.columns and (len(witness) != N or witness.strip("ud")):
            problem = f"the witness must be {N} letters, each u or d"
        elif len(counts) != length or rising or (start == 0 and counts[0] != cube):
            problem = f"expected {length} counts, positive and never rising from Z(0) = 2^N"
        else:
            return M_N, witness, counts
        raise DamagedRow(self.table.error(row, problem))

    def _histograms(self) -> Iterator[Histogram]:
        tallies: dict[tuple[Family, range], Counter[int]] = defaultdict(Counter)
        last_rows = {}
        for row in self.table.rows:
            first = self._whole(row, "first_trial")
            key = self._family(row), range(first, self._whole(row, "last_trial", first) + 1)
            M_N, trials = self._whole(row, "M_N", most=LARGEST_VALUE), self._whole(row, "trials")
            if tallies[key].setdefault(M_N, trials) != trials:
                raise self.table.error(row, "an earlier row gives this bar another height")
            last_rows[key] = row
        for (family, covered), tally in tallies.items():
            # This also catches a file that was cut short inside a range.
            if tally.total() != len(covered):
                problem = (
                    f"the rows for trials {covered[0]} to {covered[-1]} of {family} add up to "
                    f"{tally.total()}, not {len(covered)}"
                )
                raise self.table.error(last_rows[family, covered], problem)
            yield Histogram(family, covered, +tally, self.table.name)

    def _samples(self) -> Iterator[Sample]:
        weighted = "trials" in self.columns
        doubtful = {*TRIALS_BY_OTHER_NAMES}
        if "counts_from" not in self.columns:
            doubtful.add("counts")
        if not weighted and (names := sorted(doubtful & self.columns.keys())):
            raise self._doubt(names[0], "trials", HEIGHTS)
        tallies: dict[Family, Counter[int]] = defaultdict(Counter)
        bars = []
        for row in self.table.rows:
            tally, M_N = tallies[self._family(row)], self._whole(row, "M_N", most=LARGEST_VALUE)
            if M_N not in tally:
                bars.append(row)
            tally[M_N] += self._whole(row, "trials") if weighted else 1
        one_row_a_bar = len(bars) == sum(tally.total() for tally in tallies.values())
        if one_row_a_bar and not {"trial", "trials"} & self.columns.keys():
            self._refuse_unread_heights(bars)
        for family, tally in tallies.items():
            if tally.total():
                yield Sample(family.experiment, family.N, +tally, self.table.name)

    def _refuse_unread_heights(self, bars: list[Row]) -> None:
        """Where no M_N repeats, a spare column of numbers may hold a histogram's heights."""
        row_numbers = [[str(start + k) for k in range(len(bars))] for start in (0, 1)]
        for column, name in enumerate(self.table.names):
            cells = [row.cells[column] for row in bars]
            spare = name and column not in self.columns.values()
            if spare and cells not in row_numbers and all(map(is_number, cells)):
                raise self._doubt(name, "trials", HEIGHTS)
