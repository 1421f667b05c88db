"""What a name, a row or a column of a table looks like. layout.py decides on these signs."""

import math
import re
from collections.abc import Iterable
from itertools import pairwise

from capacity.files.tables import Row, column_key, is_number, plain_number

# A name begins with a word. NaN, TRUE, 0.5 V and f(0.5) are values, though unusable ones.
is_name = re.compile(
    r"(?i)(?![-+]?((?-i:NA|na)|nan|n/a|inf(inity)?|null|none|missing|true|false)$"
    r"|#\S+$|\S+\(\S+\.\d+\)$)(\W*|\d+ (?=\w{4}))[^\W\d].*|[-=*]{3,}"
).fullmatch
is_row_name = re.compile(r"[^\W\d][\w #./-]*").fullmatch
_is_index_key = re.compile(r"|unnamed\d+|index|idx|no|nr|(row)?names?|row|pattern|sample").fullmatch
may_be_index_name = re.compile(r"X|(?i:obs.*|id.*|.*id)").fullmatch  # R reads a blank name as X.
is_remark_name = re.compile(r"(note|remark|comment|description)s?").fullmatch
is_total = re.compile(r"(?i)(grand )?total|sum|mean|average").fullmatch
LABEL = "[a-z]*((label|target)[a-z]*|class(es|id|name)?)|outcome"
_ID = "(sample|row|patient|subject|user|item|record|u|uu)?ids?"


def says(name: str, words: str) -> bool:
    """Whether one of the words is part of a name such as class_label or sampleID."""
    return any(re.fullmatch(words, w.lower()) for w in re.findall("[A-Z]?[a-z]+|[A-Z]+", name))


def tells(cell: str) -> bool:
    return cell == "y" or says(cell, f"{LABEL}|{_ID}")


def names_an_index(name: str) -> bool:
    """pandas calls the parts of an index level_0, level_1 and so on."""
    return says(name, _ID) or bool(_is_index_key(column_key(name)) or re.match(r"level_\d+$", name))


def may_be_classes(cells: list[str]) -> bool:
    """Whether a few values fill the column, other than as the indices of joined tables do."""
    few = 1 < len(set(cells)) <= min(max(2, len(cells) // 2), len(cells) - 1)
    return few and all(cells) and cells[:4] != ["0", "1", "2", "3"]


def extent(row: Row) -> int:
    return max((column + 1 for column, cell in enumerate(row.cells) if cell), default=0)


def all_names(row: Row) -> bool:
    """One word in every cell may mark missing values."""
    cells = [cell for cell in row.cells if cell]
    return all(map(is_name, cells)) and len(set(cells)) >= min(2, len(cells))


def values_in(cells: Iterable[str]) -> list[float]:
    return [float(plain_number(cell)) for cell in cells if is_number(cell)]


def naturals(cells: Iterable[str]) -> list[float]:
    """The numbers among the cells, if all of them are among 0, 1, 2, …."""
    values = values_in(cells)
    return values if all(value >= 0 and value.is_integer() for value in values) else []


def counts_up(numbers: list[float]) -> bool:
    return bool(numbers) and all(a + 1 == b for a, b in pairwise(numbers))


def is_a_scale(values: list[float]) -> bool:
    """Whether they are evenly spaced, as years, times or wavelengths are, and hardly by chance."""
    steps = [b - a for a, b in pairwise(values)]
    even = all(step and math.isclose(step, steps[0], rel_tol=1e-6) for step in steps)
    return even and len(values) >= (3 if min(values, default=0) >= 100 else 4)


def may_be_numbering(numbers: list[float], others: Iterable[str]) -> bool:
    """Whether a row or column reads as 0, 1, 2, …, or as what is left of that after a shuffle."""
    # Files that were joined each start again.
    run = all(b == a + 1 or a - 2 >= b == numbers[0] for a, b in pairwise(numbers))
    if len(set(numbers)) < (2 if run and numbers[:1] <= [1] else max(4, len(numbers) - 1)):
        return False
    rest = set(values_in(set(others)))
    signs = rest <= {-1, 0, 1} and not set(numbers) <= rest | {1}
    long_run = run and len(numbers) >= (4 if numbers[0] else 3)
    towers = len(numbers) >= 8 and max(numbers) > 2 * max(map(abs, rest), default=0)
    return signs or long_run or towers or not all(value.is_integer() for value in rest)
