"""Which lines and columns of a table are the matrix.

Each is data unless it is plainly something else, and then it is recorded as left out. If it could
be either, the reading stops and names the option that settles it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from capacity.errors import InputError
from capacity.files.tables import Row, Table, column_key, is_number, plain_number
from capacity.model.patterns import Patterns

# A name begins with a word. NaN, TRUE, 0.5 V and f(0.5) are values, though unusable ones.
_is_name = re.compile(
    r"(?i)(?![-+]?(nan?|n/a|inf(inity)?|null|none|missing|true|false)$|#\S+$|\S+\(\S+\.\d+\)$)"
    r"(\W*|\d+ (?=\w{4}))[^\W\d].*|[-=*]{3,}"
).fullmatch
_is_row_name = re.compile(r"[^\W\d][\w #-]*").fullmatch
_is_index_name = re.compile(r"|unnamed\d+|index|idx|no|nr|row|name|pattern|sample").fullmatch
_is_remark_name = re.compile(r"(note|remark|comment|description)s?").fullmatch
_is_total = re.compile(r"(?i)(grand )?total|sum|mean|average").fullmatch
LABEL, ID = "labels?|targets?|class|classes", "ids?"


def says(name: str, words: str) -> bool:
    """Whether one of the words is part of a name such as class_label or sampleID."""
    return any(re.fullmatch(words, w.lower()) for w in re.findall("[A-Z]?[a-z]+|[A-Z]+", name))


def _extent(row: Row) -> int:
    return max((column + 1 for column, cell in enumerate(row.cells) if cell), default=0)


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
    if len(set(numbers)) < (2 if _counts_up(numbers) else max(4, len(numbers) - 1)):
        return False
    rest = set(_values(set(others)))
    signs = rest <= {-1, 0, 1} and not set(numbers) <= rest | {1}
    long_run = _counts_up(numbers) and len(numbers) >= (4 if numbers[0] else 3)
    return signs or long_run or not all(value.is_integer() for value in rest)


class Layout:
    """`rows` and `columns` are the data; `names` has one for each cell of a row, or is empty.

    `header` and `index` say whether the table has them, and None leaves that to its look. `asked`
    are the names of columns that the user has given.
    """

    def __init__(
        self,
        table: Table,
        lines: list[Row],
        header: bool | None,
        index: bool | None,
        asked: list[str],
    ) -> None:
        self.table, self.index, self._asked = table, index, asked
        self.left_out: dict[tuple[str, str], list[int]] = defaultdict(list)
        rows = [row for row in lines if any(row.cells) and not row.comment]
        if not (numeric := [row for row in rows if any(map(is_number, row.cells))]):
            raise InputError(
                f"{table.name} has no rows of numbers; it begins {lines[0].text[:40]!r}"
            )
        # The commonest width is the true one, so that an error names the odd line, even the first.
        widths = Counter(map(_extent, numeric))
        self._typical = max(reversed(numeric), key=lambda row: (widths[_extent(row)], _extent(row)))
        self._width = _extent(self._typical)
        top = self._find_rows(lines, rows, header)
        data = {row.line for row in self.rows}
        for row in (row for row in lines if row.line not in data):
            kind = "comment" if row.comment else "text" if any(row.cells) else "empty"
            self.left_out["line", "header" if row is top else kind].append(row.line)
            if (size := re.fullmatch(r"\W*rows: (\d+)", row.text)) and size[1] != str(len(data)):
                raise table.error(row, f"the file has {len(data)} rows; save one full matrix alone")
        width = len(self.names) or self._width
        padded_width = min(len(row.cells) for row in self.rows)
        self.rows = [self._fit(row, width) for row in self.rows]
        # A table may start some columns into a sheet.
        left = min(next(at for at, cell in enumerate(row.cells) if cell) for row in self.rows)
        self.columns = [*range(0 if any(self.names[:left]) else left, width)]
        for column in sorted(set(range(padded_width)) - set(self.columns)):
            self.left_out["column", "empty"].append(column + 1)

    def cells(self, column: int) -> list[str]:
        return [row.cells[column] for row in self.rows]

    def name(self, column: int) -> str:
        return (self.names and self.names[column]) or f"column {column + 1}"

    def matrix(self) -> Patterns:
        for column in self.columns:
            cells = self.cells(column)
            bits = cells[0][3:] and all(re.fullmatch(f"[01]{{{len(cells[0])}}}", c) for c in cells)
            for row, cell in zip(self.rows, cells, strict=True):
                if re.fullmatch(r"0\d+", cell) or (bits and cell != cells[0]):
                    problem = "looks like a string of bits, or a number that a comma has split"
                    raise self.table.error(
                        row, f"{cell} {problem}; write one number a cell", column
                    )
        return np.array([[self.table.number(row, at) for at in self.columns] for row in self.rows])

    def drop(self, column: int, reason: str) -> None:
        self.left_out["column", (self.names and self.names[column]) or reason].append(column + 1)
        self.columns.remove(column)

    def _is_text(self, row: Row) -> bool:
        """A line of names, or a title such as "Exercise 3" that has not the shape of a data row."""
        names = [bool(_is_name(cell)) for cell in row.cells if cell]
        odd = _extent(row) != self._width
        return all(names) or (odd and names[0] and 2 * sum(names) >= len(names))

    def _contradicts(self, row: Row) -> bool:
        """Whether the row has a name, or a blank corner, where the data have no name."""
        pairs = list(zip(row.cells, self._typical.cells, strict=False))
        named = any(_is_name(cell) and not _is_name(below) for cell, below in pairs)
        return (
            named or len(row.cells) != len(self._typical.cells) or pairs[0][0] == "" != pairs[0][1]
        )

    def _is_telling(self, row: Row) -> bool:
        names = set(filter(_is_name, row.cells)) - set(self._typical.cells)
        return any(says(name, f"{LABEL}|{ID}|y") or name in self._asked for name in names)

    def _is_numbered_header(self, first: Row, *others: Row) -> bool:
        """Whether the first row has column numbers, which pandas writes by default."""
        numbers = _naturals(first.cells)
        in_order = _counts_up(numbers) and numbers[0] <= (len(numbers) > 2)
        if numbers and (self._is_telling(first) or (in_order and self._contradicts(first))):
            return bool(self._column_names(first))
        if _may_be_numbering(numbers, (cell for row in others for cell in row.cells)):
            advice = "give --header if it is a header, or --no-header if it is a pattern"
            raise self.table.error(first, f"this line looks like column numbers; {advice}")
        return False

    def _column_names(self, heading: Row) -> list[str]:
        names = heading.cells[: _extent(heading)]
        if len(names) == self._width - 1 and not heading.comment and self.index is not False:
            # R's write.table and pandas' to_string put nothing over their row names.
            first = [row.cells[0] for row in self.rows if row is not heading]
            numbers, quoted = _naturals(first), self._typical.text.startswith('"')
            if self.index or quoted or not _values(first) or (_counts_up(numbers) and numbers[2:]):
                return ["", *names]
            if len(set(numbers)) == len(first) > 1:
                raise self._unclear_index(0, "--index")
        # A name over a last column of blanks makes them missing values, not a trailing separator.
        return names if self._width <= len(names) <= len(self._typical.cells) else []

    def _find_rows(self, lines: list[Row], rows: list[Row], header: bool | None) -> Row | None:
        start = next((at for at, row in enumerate(rows) if not self._is_text(row)), len(rows) - 1)
        # A row whose numbers were lost still has its name or its class.
        while start and not self._contradicts(rows[start - 1]):
            start -= 1
        while _extent(rows[-1]) < self._width and self._is_text(rows[-1]):
            if not self._contradicts(rows[-1]):
                break
            rows = rows[:-1]
        self.rows = rows[start:]
        if not (start and self._column_names(rows[start - 1])) and len(self.rows) > 1:
            start += self._is_numbered_header(*self.rows) if header is None else header
        self.rows = rows[start:]
        self.headings = [row for row in lines if row.line < rows[start].line and any(row.cells)]
        # The names stand just above the data, or in a comment, or above a line of units.
        nearest = [
            *rows[:start][-1:],
            *(row for row in self.headings[::-1] if row.comment and self._is_text(row)),
        ]
        candidates = (*filter(self._is_telling, self.headings[::-1]), *nearest)
        top = next(filter(self._column_names, candidates if header is not False else ()), None)
        self.names = self._column_names(top) if top else []
        if top and not all(map(is_number, top.cells)):  # Joined files repeat the header.
            self.rows = [row for row in self.rows if row.cells != top.cells]
        return top

    def _fit(self, row: Row, width: int) -> Row:
        # In a format that is no table, a cell says more than a count of columns does.
        for column, cell in enumerate(row.cells if len(row.cells) != width else ()):
            if cell and not is_number(cell) and not _is_name(cell):
                self.table.number(row, column)
        return self.table.fit(row, width)

    def _unclear_index(self, column: int, option: str) -> InputError:
        advice = f"give {option} if it is an index, or --no-index if it is data"
        return InputError(
            f"{self.table.name}: column {column + 1} looks like row numbers; {advice}"
        )

    def drop_row_names(self, keep: Iterable[int]) -> None:
        """Leaves out the columns that name or describe the rows, other than those to `keep`."""
        first = self.columns[0]
        for column in sorted(set(self.columns) - set(keep)):
            if len(self.columns) > 1 and self._names_rows(column, column == first):
                if _is_total(self.rows[-1].cells[column]):
                    raise self.table.error(self.rows[-1], "this looks like a summary; remove it")
                self.drop(column, "row names")

    def _names_rows(self, column: int, first: bool) -> bool:
        cells, name = self.cells(column), self.names[column] if self.names else "unknown"
        numbers, distinct = _naturals(cells), len(set(cells)) == len(cells)
        by_name = says(name, ID) or _is_index_name(column_key(name))
        if first and self.index:
            return True
        if not any(map(is_number, cells)):
            # Words that repeat may be labels, and so may two that differ.
            plain = distinct and cells[2:] and all(_is_row_name(c) and _is_name(c) for c in cells)
            return bool(by_name or plain or _is_remark_name(column_key(name)))
        if self.index is False or (by_name and numbers and (first or distinct or says(name, ID))):
            return self.index is not False
        others = (row.cells[at] for row in self.rows for at in self.columns if at != column)
        if by_name or ((first or _counts_up(numbers)) and _may_be_numbering(numbers, others)):
            raise self._unclear_index(column, "--index" if first else f"--ignore {column + 1}")
        return False
