"""Which lines and columns of a table are the matrix.

Each is data unless it is plainly something else, and then it is recorded as left out. If it could
be either, the reading stops and names the option that settles it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from decimal import Decimal
from itertools import takewhile

from capacity.errors import InputError
from capacity.files.looks import (
    all_names,
    counts_up,
    extent,
    is_a_scale,
    is_name,
    is_remark_name,
    is_row_name,
    is_total,
    may_be_index_name,
    may_be_numbering,
    names_an_index,
    naturals,
    tells,
    values_in,
)
from capacity.files.tables import Row, Table, column_key, is_number

Known = bool | None  # Whether the table has a header, or an index; None leaves it to the look.


class TableLayout:
    """`rows` and `columns` are the data, and `names` maps a column to its name, if it has one."""

    def __init__(self, table: Table, lines: list[Row], header: Known, index: Known) -> None:
        self.table, self.index = table, index
        self.rows = [row for row in lines if any(row.cells) and not row.comment]
        if not (numeric := [row for row in self.rows if any(map(is_number, row.cells))]):
            raise InputError(f"{table.name} has no rows of numbers: {lines[0].text[:40]!r}")
        # The commonest width is the true one, so that an error names the odd line, even the first.
        widths = Counter(map(extent, numeric))
        self._typical = max(reversed(numeric), key=lambda row: (widths[extent(row)], extent(row)))
        self._width = extent(self._typical)
        self._leave_out_text(header, lines)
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

    def spelling(self, column: int) -> str:
        """How an option can give this column, in a table whose names may be numbers too."""
        number = str(column + 1)
        return f"'column {number}'" if number in self.names.values() else number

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
        return any(is_name(cell) and not is_name(below) for cell, below in pairs)

    def _is_title(self, row: Row) -> bool:
        """Whether the row is mostly words, like "Exercise 3", and has not the shape of data."""
        names = [bool(is_name(cell)) for cell in row.cells if cell]
        return extent(row) != self._width and names[0] and 2 * sum(names) >= len(names)

    def _leave_out_text(self, header: Known, lines: list[Row]) -> None:
        rows = self.rows
        start = len([*takewhile(lambda row: all_names(row) or self._is_title(row), rows[:-1])])
        while start and rows[start - 1].cells[1:] and not self._names_a_value(rows[start - 1]):
            start -= 1
        self.rows = data = rows[start:]
        while self._names_a_value(data[-1]) and self._is_title(data[-1]):  # a footer
            data.pop()
        names = self._column_names(rows[start - 1]) if start else []
        if start and not names and re.fullmatch(r"\w+([,;\t]\w+)+", rows[start - 1].text):
            raise self.table.error(rows[start - 1], "these names do not fit the columns below")
        # Names that repeat may be the upper tier of a header, as pandas writes a MultiIndex.
        tier = len({*names} - {""}) < sum(map(bool, names)) and bool(naturals(data[0].cells))
        named = bool(names) and not tier
        if header is False or not data[1:]:
            return
        looks = self._is_header(named, tier)
        if header is None and looks is None:
            advice = "give --header if it is a header, or --no-header if it is a pattern"
            raise self.table.error(
                data[0], f"this looks like a size, a header or column numbers; {advice}"
            )
        if (header or looks) and not named:
            above = takewhile(lambda row: row is not data[0], lines)
            comments = (row for row in above if row.comment and all_names(row))
            commented = next(filter(self._column_names, comments), None)
            if commented and looks is False and values_in(data[0].cells):
                advice = "leave out --header, or remove this line if the next one names them"
                raise self.table.error(commented, f"this may name the columns; {advice}")
            del data[0]

    def _is_header(self, named: bool, tier: bool) -> Known:
        """Whether the first row names the columns by numbers, as pandas does by default."""
        first, *others = self.rows
        numbers = naturals(first.cells)
        in_order = counts_up(numbers) and numbers[0] <= (len(numbers) > 2)
        odd = self._names_a_value(first) or len(first.cells) != len(self._typical.cells)
        corner = first.cells[0] == "" != self._typical.cells[0]
        index = self.index or [row.cells[0] for row in others[:3]] == ["0", "1", "2"]
        telling = any(tells(c) and all(c not in row.cells for row in others) for c in first.cells)
        plain = (corner and index) or (numbers and in_order + (odd or corner) + telling >= 2)
        if plain and not named and self._column_names(first):
            return True
        size = numbers == [len(others), self._width] and others[2:]
        fits = not named and extent(first) == self._width
        worded = fits and any(map(self._may_name_column, range(self._width)))
        scale = fits and is_a_scale(values_in(first.cells))
        below = (cell for row in others for cell in row.cells)
        unclear = size or tier or worded or scale or may_be_numbering(numbers, below)
        return None if unclear else False

    def _may_name_column(self, column: int) -> bool:
        """Whether a word in the first row may head its column, as in country,2019,2020."""
        cells = ("".join(row.cells[column : column + 1]) for row in self.rows)
        if (word := next(cells)) and not is_name(word):
            return False
        below, values = list(cells), values_in(self.rows[0].cells)
        if set(values) <= {-1, 0, 1} or (not word and values_in(below)):
            return False
        # p1 is like p2, and a is like b.
        shape, *shapes = (re.sub(r"\d+|^.$", "0", cell) for cell in [word, *below])
        in_order = len(set(values)) > 1 and sorted(values) in (values, values[::-1])
        odd_one = len(set(shapes)) == 1 < len(set(below))
        return shape not in shapes and (
            in_order or odd_one or tells(word) or (bool(word) and names_an_index(word))
        )

    def _find_header(self) -> Row | None:
        """The names stand just above the data, or in a comment, or above a line of units."""
        above = [
            row
            for row in sorted(self.headings, key=lambda row: (row.comment, -row.line))
            if not row.comment or all_names(row) or naturals(row.cells)[:2] == [0, 1]
        ]
        telling = [row for row in above if any(map(tells, row.cells))]
        return next(filter(self._column_names, telling + above), None)

    def _column_names(self, heading: Row) -> list[str]:
        names = [*heading.cells[: extent(heading)]]
        if len(names) == self._width - 1 and not heading.comment and self.index is not False:
            # R's write.table and pandas' to_string put nothing over their row names.
            first = [row.cells[0] for row in self.rows if row is not heading]
            numbers, quoted = naturals(first), self._typical.quotes_name
            if self.index or quoted or not values_in(first) or (counts_up(numbers) and numbers[2:]):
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
                if cell and not is_name(cell):
                    self.table.number(row, column)
            self.table.fit(row, width)
        self.columns = [*range(width)]
        for end in (0, -1):
            while not self.names.get(column := self.columns[end]) and not any(self.cells(column)):
                self.drop(column, "empty")
        self._first = self.columns[0]

    def drop_row_names(self, keep: Iterable[int]) -> None:
        """Leaves out the columns that name or describe the rows, other than those to `keep`."""
        if self.index and self._first not in self.columns:
            problem = "--index means the first column, which is ignored; give only --ignore"
            raise InputError(f"{self.table.name}: {problem}")
        first, unclear, numbered = self.columns[0], [], []
        for column in sorted(set(self.columns) - set(keep)):
            names_rows = len(self.columns) > 1 and self._names_rows(column, column == first)
            if names_rows is None:
                unclear.append(column)
            elif names_rows:
                if is_total(self.rows[-1].cells[column]):
                    raise self.table.error(self.rows[-1], "this looks like a summary; remove it")
                numbered += [column] * any(map(is_number, self.cells(column)))
                self.drop(column, "row names")
        if unclear:
            column = unclear[0]
            way = "--index" if column == self._first else f"--ignore {self.spelling(column)}"
            raise self._unclear_index(column, way, numbered)

    def _names_rows(self, column: int, first: bool) -> Known:
        cells, name = self.cells(column), self.names.get(column, "unknown")
        numbers, distinct = naturals(cells), len(set(cells)) == len(cells)
        by_name = names_an_index(name)
        if (first and self.index) or (self.index is False and values_in(cells)):
            return bool(self.index)
        if not any(map(is_number, cells)):
            # Words that repeat may be labels, and so may two that differ.
            plain = distinct and cells[2:] and all(is_row_name(c) and is_name(c) for c in cells)
            return bool(by_name or plain or is_remark_name(column_key(name)))
        if by_name and numbers and (distinct or (column == self.columns[0] and not name)):
            return True
        hinted = may_be_index_name(name) or (first and self._typical.quotes_name)
        doubtful = by_name or (hinted and distinct and numbers[3:])
        others = (row.cells[at] for row in self.rows for at in self.columns if at != column)
        if doubtful or ((first or counts_up(numbers)) and may_be_numbering(numbers, others)):
            return None
        return False

    def _unclear_index(self, column: int, way: str, numbered: Iterable[int] = ()) -> InputError:
        """--no-index would make spins of the `numbered` columns too, which plainly name rows."""
        as_data = " --ignore ".join(["--no-index", *map(self.spelling, numbered)])
        advice = f"like row numbers; give {way} if it is an index, or {as_data} if it is data"
        return InputError(f"{self.table.name}: column {column + 1} looks {advice}")

    def matrix(self) -> list[list[Decimal]]:
        for column in self.columns:
            cells, at = self.cells(column), self.spelling(column)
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
