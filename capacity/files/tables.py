"""A user's text table as cells and exact numbers, however it was saved or typed.

with open_table(path) as table:
    columns = table.find_header(["N", "M_N"], optional=["trials"])
    sizes = [table.whole_number(row, columns["N"]) for row in table.rows]
"""

import csv
import gzip
import io
import re
import sys
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

from capacity.errors import InputError
from capacity.model.experiment import MAX_DECIMAL_EXPONENT

SEPARATORS = ";\t, "  # In order of precedence; a space stands for any run of blanks.
SAMPLE_LINES = 200

_NUMBER = re.compile(r"[-+−]?(\d+(\.\d*|,\d+)?|\.\d+)([eEdD][-+−]?\d{1,9})?")
_PLAIN_SPELLING = str.maketrans("−,dD", "-.ee")
_MAYBE_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_COMMENT = re.compile(r"\s*(#|%|```|sep=.$)")
# A spreadsheet's #DIV/0!, #N/A or ##### starts a damaged row, which must not pass for a comment.
_FAILED_FORMULA = re.compile(r"\s*#([¡¿]?[A-ZÀ-Я/0]+[!?]|N/[A-Z]|NV\b|#+[,;\t][-\d])")


class Row(NamedTuple):
    line: int
    cells: list[str]


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def display_name(path: Path | str) -> str:
    return "stdin" if str(path) == "-" else str(path)


@contextmanager
def open_bytes(path: Path | str) -> Iterator[io.BufferedReader]:
    """The content of a file, or of stdin for "-", unpacked if it is gzipped."""
    with ExitStack() as stack:
        try:
            source = sys.stdin.fileno() if str(path) == "-" else path
            stream = stack.enter_context(open(source, "rb", closefd=source is path))
        except OSError as error:
            raise InputError(f"cannot read {display_name(path)}: {error.strerror}") from None
        if stream.peek(2).startswith(b"\x1f\x8b"):
            stream = cast(io.BufferedReader, stack.enter_context(gzip.open(stream)))
        try:
            yield stream
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{display_name(path)} is damaged: {error}") from None


@contextmanager
def open_table(path: Path | str) -> Iterator["Table"]:
    with open_bytes(path) as stream:
        yield Table(stream, display_name(path))


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # A field past the csv module's limit: not split by this separator.
        cells = [line]
    return [cell.strip() for cell in cells]


def _guess_separator(lines: Iterable[str]) -> str:
    """Each line votes with the numbers that it holds, so that a title cannot outvote the data."""
    votes: Counter[str] = Counter()
    for line in lines:
        splits = {mark: cells for mark in SEPARATORS if len(cells := _split(line, mark)) > 1}
        clean = (mark for mark, cells in splits.items() if all(map(is_number, filter(None, cells))))
        if separator := next(chain(clean, splits), None):
            votes[separator] += sum(map(is_number, splits[separator]))
    return max(votes, key=lambda mark: votes[mark], default=",")


def _column_key(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


class Table:
    """`rows` streams the lines that hold anything but a comment, each as stripped cells."""

    def __init__(self, stream: BinaryIO, name: str) -> None:
        self.name = name
        self.names: list[str] = []
        self._comments: list[tuple[int, str]] = []
        lines = self._content(stream)
        sample = list(islice(lines, SAMPLE_LINES))
        self.separator = _guess_separator(text for _, text in sample)
        first_rows = list(self._rows(sample))
        if not first_rows:
            raise InputError(f"{name} is empty")
        self.rows: Iterator[Row] = chain(first_rows, self._rows(lines))
        # 1,096 alone might be a thousand; beside 0,473 it is not.
        self._decimal_comma = any(
            "," in cell and is_number(cell) and not _MAYBE_THOUSANDS.fullmatch(cell)
            for row in first_rows
            for cell in row.cells
        )

    def _content(self, stream: BinaryIO) -> Iterator[tuple[int, str]]:
        with io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace") as text:
            for line, content in enumerate(text, start=1):
                if "\0" in content:
                    raise InputError(f"{self.name} is not UTF-8 text; save it as CSV in UTF-8")
                if _COMMENT.match(content) and not _FAILED_FORMULA.match(content):
                    if line <= SAMPLE_LINES:
                        self._comments.append((line, content.strip("#% \t\n")))
                elif content.strip():
                    yield line, content.rstrip("\n")

    def _rows(self, lines: Iterable[tuple[int, str]]) -> Iterator[Row]:
        rows = (Row(line, _split(text, self.separator)) for line, text in lines)
        return (row for row in rows if any(row.cells))

    def error(self, row: Row, problem: str, column: int | None = None) -> InputError:
        """An error to raise, which names the place. Columns are passed from 0 and shown from 1."""
        place = "" if column is None else f", column {column + 1}"
        return InputError(f"{self.name}, line {row.line}{place}: {problem}")

    def find_header(self, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, int]:
        """Passes over titles to the column names, and gives the position of each one present.

        Case and punctuation in names do not matter, and the names may stand in a comment, as NumPy
        writes them. Afterwards `rows` holds the data, every row as wide as the header's `names`.
        """
        above: list[Row] = []
        first: list[Row] = []
        for row in self.rows:
            if sum(map(is_number, row.cells)) >= min(2, len(required)):
                first.append(row)
                break
            above.append(row)
        comments = [
            Row(line, _split(text, self.separator) if self.separator in text else text.split())
            for line, text in self._comments
        ]
        for header in chain(reversed(above), comments):
            keys = [_column_key(cell) for cell in header.cells]
            if all(_column_key(name) in keys for name in required):
                break
        else:
            raise InputError(f"{self.name} needs a header with the columns {', '.join(required)}")
        # R's write.table and pandas' to_string put no name over their row numbers.
        if first and len(first[0].cells) == len(keys) + 1 and first[0].cells[0] in ("0", "1"):
            keys = ["", *keys] if first[0].cells[-1] else keys
        self.names = [""] * (len(keys) - len(header.cells)) + list(header.cells)
        present = [name for name in (*required, *optional) if _column_key(name) in keys]
        for name in present:
            if keys.count(_column_key(name)) > 1:
                raise self.error(header, f"two columns are named {name}")
        data = chain((row for row in above if row.line > header.line), first, self.rows)
        self.rows = (self.fit(row, len(keys)) for row in data)
        return {name: keys.index(_column_key(name)) for name in present}

    def fit(self, row: Row, width: int) -> Row:
        """The row without the empty cells past `width`; any other length is an error."""
        if len(row.cells) < width or any(row.cells[width:]):
            raise self.error(row, f"expected {width} columns but found {len(row.cells)}")
        return Row(row.line, row.cells[:width])

    def number(self, row: Row, column: int) -> Decimal:
        """The cell's finite value, exactly as written."""
        cell = row.cells[column]
        if not is_number(cell):
            problem = f"{cell[:40]!r} is not a finite number" if cell else "the value is missing"
            raise self.error(row, problem, column)
        if "." in cell and self._decimal_comma:
            raise self.error(row, f"{cell} has a point, where others have decimal commas", column)
        if "," in cell and not self._decimal_comma:
            raise self._unclear_mark(row, column)
        value = Decimal(cell.translate(_PLAIN_SPELLING))
        if value and abs(value.adjusted()) > MAX_DECIMAL_EXPONENT:
            raise self.error(row, f"the exponent must lie within ±{MAX_DECIMAL_EXPONENT}", column)
        return value or Decimal(0)

    def whole_number(self, row: Row, column: int) -> int:
        """The cell's value, which may be spelled 12, 12.0 or 1.2e1."""
        cell = row.cells[column]
        if _MAYBE_THOUSANDS.fullmatch(cell):
            raise self._unclear_mark(row, column)
        value = self.number(row, column)
        if value != int(value):
            raise self.error(row, f"{cell} is not a whole number", column)
        return int(value)

    def _unclear_mark(self, row: Row, column: int) -> InputError:
        problem = "may hold a decimal mark or a thousands separator; write it like 1234 or 1.2340"
        return self.error(row, f"{row.cells[column]} {problem}", column)
