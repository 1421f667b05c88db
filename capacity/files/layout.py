"""Which cells of a table are the matrix, and which are titles, column names or row names.

Text that cannot be data is passed over with a note. Numbers that may not be data stop the reading
until `header` or `index` says which they are.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import NamedTuple

from capacity.errors import InputError
from capacity.files.tables import Row, Table, is_number

MAX_TEXT_ENTRIES = 5_000_000

Note = Callable[[str], None]

# Values that are unusable, such as NaN, TRUE, 0.5 V or 1+2i, must still not pass for names.
_BAD_VALUE = re.compile(
    r"[-+]?(nan?|n/a|inf(inity)?|null|none|missing|true|false|\d*[.,]\d+ ?\w{1,3})"
    r"|#\S+|\W*\d[\W\deij]*",
    re.IGNORECASE,
)
_INDEX_NAME = re.compile(r"|unnamed: \d+(\.\d+)?|index|id|#|no\.?|row|name|pattern", re.IGNORECASE)
_REMARK_NAME = re.compile(r"(note|remark|comment|description)s?", re.IGNORECASE)
_TOTAL = re.compile(r"(grand )?total|sum|mean|average", re.IGNORECASE)
_WHOLE = re.compile(r"[-+−]?\d+")


class Layout(NamedTuple):
    rows: list[Row]
    columns: list[int]
    names: list[str]  # One for each cell of a row, or none.


def _is_word(cell: str) -> bool:
    return bool(cell) and not is_number(cell) and not _BAD_VALUE.fullmatch(cell)


def _width(row: Row) -> int:
    return max(column for column, cell in enumerate(row.cells) if cell) + 1


def _counts_up(cells: Sequence[str], starts: Iterable[int] = (0, 1)) -> bool:
    return any(all(cell == str(n) for n, cell in enumerate(cells, start)) for start in starts)


def _may_be_numbering(cells: Sequence[str], others: Iterable[str]) -> bool:
    """Whether a row or column reads as 0, 1, 2, …, or as what is left of that after a shuffle."""
    if not all(cell.isdecimal() for cell in cells):
        return False
    rest = set(filter(is_number, others))
    stands_out = not all(map(_WHOLE.fullmatch, rest)) or (
        rest <= {"-1", "0", "1"} and not set(cells) <= rest | {"1"}
    )
    if _counts_up(cells, starts=[0]):
        return stands_out or len(cells) >= 3
    if _counts_up(cells, starts=[1]):
        return (stands_out and len(cells) >= 2) or len(cells) >= 4
    return stands_out and len(set(cells)) >= max(4, len(cells) - 1)


def _read_rows(table: Table) -> list[Row]:
    rows, entries = [], 0
    for row in table.rows:
        rows.append(row)
        entries += len(row.cells)
        if entries > MAX_TEXT_ENTRIES:
            raise InputError(f"{table.name} has over {MAX_TEXT_ENTRIES:,} entries; use a .npy file")
    return rows


def _is_heading(row: Row, width: int) -> bool:
    """A line of words, or a title such as "Exercise 3" that has not the shape of a data row."""
    words = sum(map(_is_word, row.cells))
    values = sum(map(bool, row.cells)) - words
    return not values or (words >= values and _width(row) != width)


def _is_numbered_header(table: Table, rows: list[Row], width: int, note: Note) -> bool:
    """Whether the first row is column numbers, which pandas writes by default."""
    first, *others = rows
    cells = first.cells[: _width(first)]
    numbers = [cell for cell in cells if cell and not _is_word(cell)]
    if not others or not numbers:
        return False
    # A blank corner, or a word over a column of numbers, rules out data.
    named = any(
        _is_word(cell) and is_number(below)
        for cell, below in zip(cells, others[0].cells, strict=False)
    )
    cornered = not cells[0] and bool(others[0].cells[0])
    short = len(cells) == width - 1 and _counts_up([row.cells[0] for row in others])
    if (named or cornered or short) and _counts_up(numbers, [0] if len(numbers) < 3 else [0, 1]):
        return True
    if _may_be_numbering(numbers, (cell for row in others for cell in row.cells)):
        advice = "give --header if it is a header, or --no-header if it is a pattern"
        raise table.error(first, f"this line looks like column numbers; {advice}")
    if len(numbers) > 1 and _counts_up(numbers):
        note(f"Line {first.line} is read as a pattern; if it numbers the columns, give --header.")
    return False


def _is_remark(cells: list[str], name: str) -> bool:
    """Whether a column is row names or notes. Words that repeat may be labels, so they are not."""
    words = list(filter(_is_word, cells))
    if _REMARK_NAME.fullmatch(name):
        return len(words) + cells.count("") == len(cells)
    return len(set(words)) == len(cells) > 1


def _is_index(table: Table, layout: Layout, column: int, note: Note) -> bool:
    cells = [row.cells[column] for row in layout.rows]
    leading = column == layout.columns[0]
    if len(cells) > 1 and not leading and not _counts_up(cells):
        return False
    named = bool(layout.names and _INDEX_NAME.fullmatch(layout.names[column]))
    if named and all(cell.isdecimal() or not is_number(cell) for cell in cells):
        return True
    others = (
        row.cells[other] for row in layout.rows for other in layout.columns if other != column
    )
    if named or (len(cells) > 1 and _may_be_numbering(cells, others)):
        remedy = "give --index" if leading else "remove it"
        advice = f"{remedy} if it is an index, or give --no-index if it is data"
        raise InputError(f"{table.name}: column {column + 1} looks like row numbers; {advice}")
    if leading and len(cells) > 1 and _counts_up(cells):
        note(f"Column {column + 1} is read as data; if it numbers the rows, give --index.")
    return False


def _drop_names(table: Table, layout: Layout, index: bool | None, note: Note) -> None:
    for place, column in enumerate(layout.columns.copy()):
        cells = [row.cells[column] for row in layout.rows]
        if len(layout.columns) > 1 and (
            (index and place == 0)
            or _is_remark(cells, layout.names[column] if layout.names else "")
            or (index is None and _is_index(table, layout, column, note))
        ):
            if _TOTAL.fullmatch(cells[-1]):
                raise table.error(layout.rows[-1], "this looks like a summary; remove it")
            note(f"Column {column + 1} is read as row names or notes, not a spin.")
            layout.columns.remove(column)


def _column_names(heading: Row, rows: list[Row], width: int) -> list[str]:
    names = heading.cells[: _width(heading)]
    if len(names) == width - 1:
        first_cells = [row.cells[0] for row in rows]
        if _counts_up(first_cells) or all(map(_is_word, first_cells)):
            return ["", *names]  # R's write.table puts nothing over its row names.
        names = heading.cells[:width]
    # A name over a last column of blanks makes them missing values, not a trailing separator.
    return names if width <= len(names) <= len(rows[0].cells) else []


def _note_empty(columns: list[int], note: Note) -> None:
    if len(columns) == 1:
        note(f"Column {columns[0] + 1} is empty in every row, so it is not read as a spin.")
    else:
        note(f"{len(columns)} columns are empty in every row, so they are not read as spins.")


def _check_commas(table: Table, layout: Layout) -> None:
    """Decimal commas between commas turn 1,05 into two whole numbers, betrayed by the zero."""
    if table.separator != "," or any("." in cell for row in layout.rows for cell in row.cells):
        return
    for row, column in product(layout.rows, layout.columns[1:]):
        if re.fullmatch(r"0\d+", row.cells[column]):
            problem = f"{row.cells[column]} looks like the end of a number that a comma has split"
            raise table.error(row, f"{problem}; use decimal points", column)


def find_layout(table: Table, header: bool | None, index: bool | None, note: Note) -> Layout:
    """`header` and `index` say whether there is one; None leaves it to the table's look."""
    rows = _read_rows(table)
    widths = Counter(_width(row) for row in rows if any(map(is_number, row.cells)))
    # The commonest width is the true one, so that an error names the odd line, even the first.
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    start = next((at for at, row in enumerate(rows) if not _is_heading(row, width)), len(rows))
    headings, rows = rows[:start], rows[start:]
    named = bool(headings and rows and _column_names(headings[-1], rows, width))
    if header is None and rows:
        header = _is_numbered_header(table, rows, width, note)
    elif named:
        header = False
    if header and rows:
        headings.append(rows.pop(0))
    if not rows:
        raise InputError(f"{table.name} has no rows of numbers")
    for heading in headings:
        note(f"Line {heading.line} is read as a heading, not a pattern.")

    width = width or _width(rows[0])
    names = _column_names(headings[-1], rows, width) if headings else []
    padded_width = min(len(row.cells) for row in rows)
    rows = [table.fit(row, len(names) or width) for row in rows]
    # A table may start some columns into a sheet.
    left = min(next(at for at, cell in enumerate(row.cells) if cell) for row in rows)
    layout = Layout(rows, [*range(0 if any(names[:left]) else left, len(rows[0].cells))], names)
    # A column whose values were lost looks just like a margin, or a separator that ends each line.
    if empty := sorted(set(range(padded_width)) - set(layout.columns)):
        _note_empty(empty, note)
    _drop_names(table, layout, index, note)
    _check_commas(table, layout)
    return layout
