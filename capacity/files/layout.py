"""Which lines and columns of a table are the matrix.

Each is data unless it is plainly something else, and then it is recorded as left out. If it could
be either, the reading stops and names the option that settles it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from decimal import Decimal
from itertools import pairwise, takewhile

from capacity.errors import InputError
from capacity.files.tables import Row, Table, column_key, is_number, plain_number

Known = bool | None  # Whether the table has a header, or an index; None leaves it to the look.

# A name begins with a word. NaN, TRUE, 0.5 V and f(0.5) are values, though unusable ones.
_is_name = re.compile(
    r"(?i)(?![-+]?((?-i:NA|na)|nan|n/a|inf(inity)?|null|none|missing|true|false)$"
    r"|#\S+$|\S+\(\S+\.\d+\)$)(\W*|\d+ (?=\w{4}))[^\W\d].*|[-=*]{3,}"
).fullmatch
_is_row_name = re.compile(r"[^\W\d][\w #./-]*").fullmatch
_is_index_name = re.compile(
    r"|(unnamed|level)\d+|index|idx|no|nr|(row)?names?|row|pattern|sample"
).fullmatch
_may_be_index_name = re.compile(r"X|(?i:obs.*|id.*|.*id)").fullmatch  # R reads a blank name as X.
_is_remark_name = re.compile(r"(note|remark|comment|description)s?").fullmatch
_is_total = re.compile(r"(?i)(grand )?total|sum|mean|average").fullmatch
LABEL = "[a-z]*((label|target)[a-z]*|class(es|id|name)?)|outcome"
_ID = "(sample|row|patient|subject|user|item|record|u|uu)?ids?"


def says(name: str, words: str) -> bool:
    """Whether one of the words is part of a name such as class_label or sampleID."""
    return any(re.fullmatch(words, w.lower()) for w in re.findall("[A-Z]?[a-z]+|[A-Z]+", name))


def _tells(cell: str) -> bool:
    return cell == "y" or says(cell, f"{LABEL}|{_ID}")


def _extent(row: Row) -> int:
    return max((column + 1 for column, cell in enumerate(row.cells) if cell), default=0)


def _all_names(row: Row) -> bool:
    """One word in every cell may mark missing values."""
    cells = [cell for cell in row.cells if cell]
    return all(map(_is_name, cells)) and len(set(cells)) >= min(2, len(cells))


def _values(cells: Iterable[str]) -> list[float]:
    return [float(plain_number(cell)) for cell in cells if is_number(cell)]


def _naturals(cells: Iterable[str]) -> list[float]:
    """The numbers among the cells, if all of them are among 0, 1, 2, …."""
    values = _values(cells)
    return values if all(value >= 0 and value.is_integer() for value in values) else []


def _counts_up(numbers: list[float]) -> bool:
    return bool(numbers) and all(a + 1 == b for a, b in pairwise(numbers))


def _may_be_numbering(numbers: list[float], others: Iterable[str]) -> bool:
    """Whether a row or column reads as 0, 1, 2, …, or as what is left of that after a shuffle."""
    # Files that were joined each start again.
    run = all(b == a + 1 or a - 2 >= b == numbers[0] for a, b in pairwise(numbers))
    if len(set(numbers)) < (2 if run and numbers[:1] <= [1] else max(4, len(numbers) - 1)):
        return False
    rest = set(_values(set(others)))
    signs = rest <= {-1, 0, 1} and not set(numbers) <= rest | {1}
    long_run = run and len(numbers) >= (4 if numbers[0] else 3)
    towers = len(numbers) >= 8 and max(numbers) > 2 * max(map(abs, rest), default=0)
    return signs or long_run or towers or not all(value.is_integer() for value in rest)


class TableLayout:
    """`rows` and `columns` are the data, and `names` maps a column to its name, if it has one."""

    def __init__(self, table: Table, lines: list[Row], header: Known, index: Known) -> None:
        self.table, self._index = table, index
        self.rows = [row for row in lines if any(row.cells) and not row.comment]
        if not (numeric := [row for row in self.rows if any(map(is_number, row.cells))]):
            raise InputError(f"{table.name} has no rows of numbers: {lines[0].text[:40]!r}")
        # The commonest width is the true one, so that an error names the odd line, even the first.
        widths = Counter(map(_extent, numeric))
        self._typical = max(reversed(numeric), key=lambda row: (widths[_extent(row)], _extent(row)))
        self._width = _extent(self._typical)
        self._leave_out_text(header)
        self.headings = [row for row in lines if row.line < self.rows[0].line and any(row.cells)]
        top = self._find_header()
        self.names = dict(enumerate(self._column_names(top) if top else []))
        if top:
            self._leave_out_repeats(top, lines)
        self.left_out: dict[tuple[str, str], list[int]] = defaultdict(list)
        data = {row.line for row in self.rows}
        for row in (row for row in lines if row.line not in data):
            kind = "comment" if row.comment else "text" if any(row.cells) else "empty"
            self.left_out["line", "header" if row is top else kind].append(row.line)
            if (size := re.fullmatch(r"\W*rows: (\d+)", row.text)) and size[1] != str(len(data)):
                raise table.error(row, f"the file has {len(data)} rows; save one full matrix alone")
        self._find_columns()

    def cells(self, column: int) -> list[str]:
        return [row.cells[column] for row in self.rows]

    def drop(self, column: int, reason: str) -> None:
        self.left_out["column", self.names.get(column) or reason].append(column + 1)
        self.columns.remove(column)

    def _leave_out_repeats(self, top: Row, lines: list[Row]) -> None:
        """Joined files repeat the header."""
        names, worded = sorted(top.cells), not all(map(is_number, top.cells))
        for row in lines:
            if row.cells == top.cells:
                if row is not top and not (worded or top.comment):
                    raise self.table.error(row, "this may be the header again; start both with #")
            elif row.comment and worded and sorted(row.cells) == names:
                raise self.table.error(row, "these names are in another order than the header's")
        self.rows = [row for row in self.rows if not worded or row.cells != top.cells]

    def _names_a_value(self, row: Row) -> bool:
        """A row whose numbers were lost has words too, but only where other rows have them."""
        pairs = zip(row.cells, self._typical.cells, strict=False)
        return any(_is_name(cell) and not _is_name(below) for cell, below in pairs)

    def _is_title(self, row: Row) -> bool:
        """Whether the row is mostly words, like "Exercise 3", and has not the shape of data."""
        names = [bool(_is_name(cell)) for cell in row.cells if cell]
        return _extent(row) != self._width and names[0] and 2 * sum(names) >= len(names)

    def _leave_out_text(self, header: Known) -> None:
        rows = self.rows
        start = len([*takewhile(lambda row: _all_names(row) or self._is_title(row), rows[:-1])])
        while start and rows[start - 1].cells[1:] and not self._names_a_value(rows[start - 1]):
            start -= 1
        self.rows = data = rows[start:]
        while self._names_a_value(data[-1]) and self._is_title(data[-1]):  # a footer
            data.pop()
        names = self._column_names(rows[start - 1]) if start else []
        if start and not names and re.fullmatch(r"\w+([,;\t]\w+)+", rows[start - 1].text):
            raise self.table.error(rows[start - 1], "these names do not fit the columns below")
        # Names that repeat may be the upper tier of a header, as pandas writes a MultiIndex.
        tier = len({*names} - {""}) < sum(map(bool, names)) and bool(_naturals(data[0].cells))
        named = bool(names) and not tier
        if header is None and data[1:]:
            header = self._is_numbered(named, tier)
        if header and data[1:] and not named:
            del data[0]

    def _is_numbered(self, named: bool, tier: bool) -> bool:
        """Whether the first row has column numbers, which pandas writes by default."""
        first, *others = self.rows
        numbers = _naturals(first.cells)
        in_order = _counts_up(numbers) and numbers[0] <= (len(numbers) > 2)
        odd = self._names_a_value(first) or len(first.cells) != len(self._typical.cells)
        corner = first.cells[0] == "" != self._typical.cells[0]
        index = self._index or [row.cells[0] for row in others[:3]] == ["0", "1", "2"]
        telling = any(_tells(c) and all(c not in row.cells for row in others) for c in first.cells)
        plain = (corner and index) or (numbers and in_order + (odd or corner) + telling >= 2)
        if plain and not named and self._column_names(first):
            return True
        size = numbers == [len(others), self._width] and others[2:]
        below = (cell for row in others for cell in row.cells)
        if size or tier or _may_be_numbering(numbers, below):
            advice = "give --header if it is a header, or --no-header if it is a pattern"
            raise self.table.error(first, f"this looks like a size or column numbers; {advice}")
        return False

    def _find_header(self) -> Row | None:
        """The names stand just above the data, or in a comment, or above a line of units."""
        above = [
            row
            for row in sorted(self.headings, key=lambda row: (row.comment, -row.line))
            if not row.comment or _all_names(row) or _naturals(row.cells)[:2] == [0, 1]
        ]
        telling = [row for row in above if any(map(_tells, row.cells))]
        return next(filter(self._column_names, telling + above), None)

    def _column_names(self, heading: Row) -> list[str]:
        names = [*heading.cells[: _extent(heading)]]
        if len(names) == self._width - 1 and not heading.comment and self._index is not False:
            # R's write.table and pandas' to_string put nothing over their row names.
            first = [row.cells[0] for row in self.rows if row is not heading]
            numbers, quoted = _naturals(first), self._typical.quotes_name
            if self._index or quoted or not _values(first) or (_counts_up(numbers) and numbers[2:]):
                return ["", *names]
            if len(set(numbers)) == len(first) > 1:
                raise self._unclear_index(0, "--index")
        # A name over a last column of blanks makes them missing values, not a trailing separator.
        return names if self._width <= len(names) <= len(self._typical.cells) else []

    def _find_columns(self) -> None:
        width = max(len(self.names), self._width, min(len(row.cells) for row in self.rows))
        for row in (row for row in self.rows if len(row.cells) != width):
            # In a format that is no table, a cell says more than a count of columns does.
            for column, cell in enumerate(row.cells):
                if cell and not _is_name(cell):
                    self.table.number(row, column)
            self.table.fit(row, width)
        self.columns = [*range(width)]
        for end in (0, -1):
            while not self.names.get(column := self.columns[end]) and not any(self.cells(column)):
                self.drop(column, "empty")

    def drop_row_names(self, keep: Iterable[int]) -> None:
        """Leaves out the columns that name or describe the rows, other than those to `keep`."""
        first = self.columns[0]
        for column in sorted(set(self.columns) - set(keep)):
            if len(self.columns) > 1 and self._names_rows(column, column == first):
                if _is_total(self.rows[-1].cells[column]):
                    raise self.table.error(self.rows[-1], "this looks like a summary; remove it")
                self.drop(column, "row names")

    def _names_rows(self, column: int, first: bool) -> bool:
        cells, name = self.cells(column), self.names.get(column, "unknown")
        numbers, distinct = _naturals(cells), len(set(cells)) == len(cells)
        by_name = says(name, _ID) or _is_index_name(column_key(name))
        if (first and self._index) or (self._index is False and _values(cells)):
            return bool(self._index)
        if not any(map(is_number, cells)):
            # Words that repeat may be labels, and so may two that differ.
            plain = distinct and cells[2:] and all(_is_row_name(c) and _is_name(c) for c in cells)
            return bool(by_name or plain or _is_remark_name(column_key(name)))
        if by_name and numbers and (distinct or (column == self.columns[0] and not name)):
            return True
        hinted = _may_be_index_name(name) or (first and self._typical.quotes_name)
        doubtful = by_name or (hinted and distinct and numbers[3:])
        others = (row.cells[at] for row in self.rows for at in self.columns if at != column)
        if doubtful or ((first or _counts_up(numbers)) and _may_be_numbering(numbers, others)):
            raise self._unclear_index(column, "--index" if first else f"--ignore {column + 1}")
        return False

    def _unclear_index(self, column: int, option: str) -> InputError:
        advice = f"like row numbers; give {option} if it is an index, or --no-index if it is data"
        return InputError(f"{self.table.name}: column {column + 1} looks {advice}")

    def matrix(self) -> list[list[Decimal]]:
        for column in self.columns:
            cells, at = self.cells(column), column + 1
            if cells[0] and not any(map(is_number, cells)):
                advice = f"is not a number; mend it, or give --labels {at} or --ignore {at}"
                raise self.table.error(self.rows[0], f"{cells[0][:40]!r} {advice}", column)
            bits = all(map(re.compile("[01]{4,}").fullmatch, cells))
            for row, cell in zip(self.rows, cells, strict=True):
                if re.fullmatch(r"0\d+", cell) or (bits and cell != cells[0]):
                    problem = "may be bits, or the end of a number that a comma has split"
                    raise self.table.error(row, f"{cell} {problem}; write plain numbers", column)
        first, column = self.rows[0], self.columns[0]
        if not (self.names or any(map(is_number, first.cells))):
            problem = "is not a finite number; give --header if it is a name"
            raise self.table.error(first, f"{first.cells[column][:40]!r} {problem}", column)
        return [[self.table.number(row, column) for column in self.columns] for row in self.rows]
