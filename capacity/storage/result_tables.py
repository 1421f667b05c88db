"""The rows of a table as trials, histograms or a user's samples. Its columns decide which."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, islice, repeat
from typing import Any, cast

import numpy as np

from capacity.files.tables import Row
from capacity.model.trials import Batch, Family, Measured, Trials

from .columns import EMPTY, Columns
from .consistency import contradiction
from .layouts import TRIALS
from .records import DamagedRow, Histogram, Record, Sample

ROWS_PER_BATCH = 20_000
MOST_ROWS = 2 * 10**9
_PLAIN_DECIMAL = re.compile(r"\d+[.,]?(\d*)")


def table_records(columns: Columns) -> Iterator[Record]:
    if columns.has_trials:
        return _trials(columns)
    return _histograms(columns) if columns.has_ranges else _samples(columns)


def _trials(columns: Columns) -> Iterator[Trials]:
    layout = columns.origin.layout
    while stretch := list(islice(columns.rows, ROWS_PER_BATCH)):
        groups = defaultdict(list)
        for row in stretch:
            groups[columns.family(row), columns.cell(row, "counts_from")].append(row)
        for (family, _), rows in groups.items():
            numbers = np.array([columns.whole(row, "trial") for row in rows])
            lines = np.array([row.line for row in rows])
            trials = vars(Trials(family, numbers, lines=lines, source=columns.table.name))
            if layout is TRIALS:
                yield Batch(**trials, **_results(columns, rows, family.N))
            else:
                _, *names = layout.results
                values = [{name: columns.value(row, name) for name in names} for row in rows]
                for row, cells in zip(rows, values, strict=True):
                    if problem := contradiction(layout.name, family, cells):
                        raise DamagedRow(columns.table.error(row, problem))
                yield Measured(**trials, values=values)


def _results(columns: Columns, rows: list[Row], N: int) -> dict[str, Any]:
    counted = columns.has("counts") and columns.cell(rows[0], "counts_from") not in EMPTY
    start = columns.whole(rows[0], "counts_from", most=MOST_ROWS) if counted else None
    M_N, witnesses, counts = zip(*(_solved(columns, row, N, start) for row in rows), strict=True)
    up = np.frombuffer("".join(witnesses).encode(), np.uint8).reshape(len(rows), -1) == ord("u")
    return {
        "counts_from": start,
        "M_N": np.array(M_N),
        "witnesses": np.where(up, 1, -1).astype(np.int8),
        "counts": np.fromiter(chain(*counts), np.int64),
        "control": np.array([columns.control(row, "control") for row in rows], float),
    }


@lru_cache(4096)
def _is_rounded(cell: str, exact: float) -> bool:
    """Whether a spreadsheet might show the value so. It may also be left out."""
    if match := _PLAIN_DECIMAL.fullmatch(cell):
        error = abs(float(cell.replace(",", ".")) - exact)
        return error <= 0.1 ** len(match[1]) / 2 + 1e-6 * exact
    return True


def _solved(
    columns: Columns, row: Row, N: int, start: int | None
) -> tuple[int, str, tuple[int, ...]]:
    """A trial's M_N, witness and counts, if they fit together."""
    M_N, witness = columns.whole(row, "M_N", most=MOST_ROWS), columns.cell(row, "witness").lower()
    counts = () if start is None else cast(tuple[int, ...], columns.value(row, "counts"))
    length, cube = 0 if start is None else max(0, M_N - start + 1), 1 << min(N, 62)
    rising = (bounded := [cube, *counts, 1]) != sorted(bounded, reverse=True)
    if not _is_rounded(columns.cell(row, "capacity"), M_N / N):
        problem = f"the capacity is not M_N/N = {M_N}/{N}"
    elif "witness" in columns.at and (len(witness) != N or witness.strip("ud")):
        problem = f"the witness must be {N} letters, each u or d"
    elif len(counts) != length or rising or (start == 0 and counts[0] != cube):
        problem = f"expected {length} counts, positive and never rising from Z(0) = 2^N"
    else:
        return M_N, witness, counts
    raise DamagedRow(columns.table.error(row, problem))


def _histograms(columns: Columns) -> Iterator[Histogram]:
    tallies: dict[tuple[Family, range], Counter[int]] = defaultdict(Counter)
    last_rows = {}
    sums: dict[tuple[Family, range], list[float | None]] = {}
    for row in columns.rows:
        first = columns.whole(row, "first_trial")
        key = columns.family(row), range(first, columns.whole(row, "last_trial", first) + 1)
        M_N, trials = columns.whole(row, "M_N", most=MOST_ROWS), columns.whole(row, "trials")
        if tallies[key].setdefault(M_N, trials) != trials:
            raise columns.table.error(row, "an earlier row gives this bar another height")
        given = [columns.control(row, name) for name in ("control_sum", "residual_squares")]
        if sums.setdefault(key, given) != given or (given[0] is None and given[1] is not None):
            raise columns.table.error(row, "the rows of a range must share their control's sums")
        last_rows[key] = row
    for (family, covered), tally in tallies.items():
        # This also catches a file that was cut short inside a range.
        if tally.total() != len(covered):
            problem = (
                f"the rows for trials {covered[0]} to {covered[-1]} of {family} add up to "
                f"{tally.total()}, not {len(covered)}"
            )
            raise columns.table.error(last_rows[family, covered], problem)
        yield Histogram(family, covered, +tally, columns.table.name, None, *sums[family, covered])


def _samples(columns: Columns) -> Iterator[Sample]:
    """One for each size in each part of a joined file."""
    names = [name for name in ("M_N", "trials", "trial") if columns.has(name)]
    parts: dict[tuple[int, Family], array[int]] = defaultdict(lambda: array("q"))
    first = columns.part
    for row in columns.rows:
        part = parts[columns.part, columns.family(row)]
        part.append(columns.whole(row, "M_N", most=MOST_ROWS))
        part.extend(columns.whole(row, name) for name in names[1:])
    for (line, family), numbers in parts.items():
        table = dict(zip(names, np.reshape(numbers, (-1, len(names))).T, strict=True))
        M_N, bars = table["M_N"], Counter[int]()
        for value, height in zip(M_N.tolist(), table.get("trials", repeat(1)), strict=False):
            bars[value] += int(height)
        name = columns.table.name + f" from line {line}" * (columns.part != first)
        if bars.total():
            single = None if "trials" in table else M_N
            yield Sample(family.experiment, family.N, +bars, name, single, table.get("trial"))
