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
    r"(?i)(?![-+]?(nan?|n/a|inf(inity)?|null|none|missing|true|false)$|#\S+$|\S+\(\S+\.\d+\)$)"
    r"(\W*|\d+ (?=\w{4}))[^\W\d].*|[-=*]{3,}"
).fullmatch
_is_row_name = re.compile(r"[^\W\d][\w #-]*").fullmatch
_is_index_name = re.compile(r"|unnamed\d+|index|idx|no|nr|row|name|pattern|sample").fullmatch
_is_remark_name = re.compile(r"(note|remark|comment|description)s?").fullmatch
_is_total = re.compile(r"(?i)(grand )?total|sum|mean|average").fullmatch
LABEL = "[a-z]*(labels?|targets?|class|classes)(id|name)?"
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
    run = _counts_up(numbers)
    if len(set(numbers)) < (2 if run and numbers[0] <= 1 else max(4, len(numbers) - 1)):
        return False
    rest = set(_values(set(others)))
    signs = rest <= {-1, 0, 1} and not set(numbers) <= rest | {1}
    long_run = run and len(numbers) >= (4 if numbers[0] else 3)
    return signs or long_run or not all(value.is_integer() for value in rest)


class Layout:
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
        if top and not all(map(is_number, top.cells)):  # Joined files repeat the header.
            self.rows = [row for row in self.rows if row.cells != top.cells]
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
        named = bool(start and self._column_names(rows[start - 1]))
        if start and not named and re.fullmatch(r"\w+([,;\t]\w+)+", rows[start - 1].text):
            raise self.table.error(rows[start - 1], "these names do not fit the columns below")
        if data[1:] and (self._is_numbered(named) if header is None else header and not named):
            del data[0]

    def _is_numbered(self, named: bool) -> bool:
        """Whether the first row has column numbers, which pandas writes by default."""
        first, *others = self.rows
        numbers = _naturals(first.cells)
        in_order = _counts_up(numbers) and numbers[0] <= (len(numbers) > 2)
        odd = self._names_a_value(first) or len(first.cells) != len(self._typical.cells)
        odd |= first.cells[0] == "" != self._typical.cells[0]
        telling = any(_tells(c) and all(c not in row.cells for row in others) for c in first.cells)
        if numbers and not named and in_order + odd + telling >= 2 and self._column_names(first):
            return True
        size = numbers == [len(others), self._width] and others[2:]
        if size or _may_be_numbering(numbers, (cell for row in others for cell in row.cells)):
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
        names = heading.cells[: _extent(heading)]
        if len(names) == self._width - 1 and not heading.comment and self._index is not False:
            # R's write.table and pandas' to_string put nothing over their row names.
            first = [row.cells[0] for row in self.rows if row is not heading]
            numbers, quoted = _naturals(first), re.match(r'"[^"]*"\W[^"]', self._typical.text)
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
        if by_name and numbers and (distinct or (first and not name)):
            return True
        others = (row.cells[at] for row in self.rows for at in self.columns if at != column)
        if by_name or ((first or _counts_up(numbers)) and _may_be_numbering(numbers, others)):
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
        return [[self.table.number(row, column) for column in self.columns] for row in self.rows]
