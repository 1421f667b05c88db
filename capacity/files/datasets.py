"""A table or array as a data set: which column holds the labels, and the matrix that results."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from shlex import quote
from typing import NamedTuple

import numpy as np

from capacity.errors import InputError
from capacity.files.account import Account, PatternFile, describe
from capacity.files.layout import TableLayout
from capacity.files.looks import LABEL, may_be_classes, says
from capacity.files.tables import column_key
from capacity.model.labels import Classes, apply_labels
from capacity.model.patterns import Patterns

ENDS = {"first": 0, "last": -1}
_is_y_of = re.compile(r"(?i)y[\W_]?(true|train|test)").fullmatch


class Wishes(NamedTuple):
    labels: str | None
    classes: Classes | None
    bias: bool
    ignore: Sequence[str]

    @property
    def ignored(self) -> list[str]:
        return list(map(str, [self.ignore] if isinstance(self.ignore, str) else self.ignore))


def _find_column(wanted: str, names: dict[int, str], columns: Sequence[int], file: str) -> int:
    """The column of that name or number, counted from 1. A number may be spelt `column 3`."""
    named = [column for column in columns if names.get(column)]
    numbered = [column for column in columns if wanted.removeprefix("column ") == str(column + 1)]
    found = (
        [column for column in named if names[column] == wanted]
        or numbered
        or [column for column in named if column_key(names[column]) == column_key(wanted)]
    )
    if wanted.isdecimal() and numbered and found != numbered:
        ways = f"'column {found[0] + 1}' for the name, or 'column {wanted}' for the number"
        raise InputError(f"{file}: {wanted} names one column and numbers another; give {ways}")
    if len(found) == 1:
        return found[0]
    known = [names[column] for column in named] or [str(column + 1) for column in columns]
    listing = ", ".join(known if len(known) <= 8 else [*known[:4], "…", *known[-3:]])
    how_many = "more than one" if found else "no"
    raise InputError(f"{file} has {how_many} column {wanted}; its columns are {listing}")


def _named_as_labels(layout: TableLayout) -> list[int]:
    """Where no name says label, a y holds the labels, unless it is a coordinate."""
    names = {column: layout.names.get(column, "") for column in layout.columns}
    keys = {column_key(name): column for column, name in names.items()}
    named = [column for column, name in names.items() if says(name, LABEL) or _is_y_of(name)]
    if named or "y" not in keys or "z" in keys:
        return named
    return [keys["y"]] if "x" not in keys or len(set(layout.cells(keys["y"]))) <= 2 else []


def _take_labels(layout: TableLayout, labels: str | None) -> int | None:
    """Leaves only spins in the layout's columns, and gives the column of labels, if any."""
    file, names, named = layout.table.name, layout.names, _named_as_labels(layout)
    column = None
    if labels not in (None, "none", *ENDS):
        column = _find_column(str(labels), names, layout.columns, file)
    before = {*layout.columns}
    layout.drop_row_names(keep=named if column is None else [*named, column])
    if labels in (None, *ENDS) and not named:
        _refuse_lost_classes(layout, sorted(before - {*layout.columns}), labels)
    if labels in ENDS:
        column = layout.columns[ENDS[labels]]
    if labels != "none" and (others := [other for other in named if other != column]):
        name = names[others[0]]
        way = "--labels none if it is a spin" if column is None else f"--ignore {quote(name)}"
        advice = f"give --labels {quote(name)} if it holds the labels, or {way}"
        raise InputError(f"{file}: column {others[0] + 1} is named {name}; {advice}")
    if labels is None and not names:
        _refuse_announced_labels(layout)
    if column is not None:
        layout.columns.remove(column)
    return column


def _refuse_lost_classes(layout: TableLayout, dropped: list[int], end: str | None) -> None:
    """A column that passed for row names or notes may be the labels, if no name says which are."""
    for column in dropped[1:] if layout.index else dropped:
        outside = {"first": column < layout.columns[0], "last": column > layout.columns[-1]}
        meant = outside[end] if end else layout.names.get(column)
        if meant and may_be_classes(layout.cells(column)):
            at = layout.spelling(column)
            advice = f"may hold classes; give --labels {at} if it does, or else --ignore {at}"
            raise InputError(f"{layout.table.name}: column {column + 1} {advice}")


def _refuse_announced_labels(layout: TableLayout) -> None:
    """A heading that does not fit the columns may still say that one of them holds labels."""
    ends = (layout.cells(layout.columns[at]) for at in ENDS.values())
    if any(len(set(cells)) <= max(2, len(cells) // 2) for cells in ends):
        for heading in layout.headings:
            if says(heading.text, LABEL) or re.search(r"(?i)\bx.*\by\W*$", heading.text):
                advice = "give --labels first or last, or --labels none if every column is a spin"
                raise layout.table.error(heading, f"this line speaks of labels; {advice}")


def _label_doubts(X: Patterns) -> list[str]:
    """An end column of two values, beside columns of many, may be labels that have no name."""
    if len(X) < 5 or len(set(X[:20].flat)) <= 4:
        return []
    return [
        f"The {side} column is read as a spin; if it holds labels, give --labels {side}."
        for side, column in ENDS.items()
        if len(set(X[:, column])) == 2
    ]


def _name(layout: TableLayout, column: int) -> str:
    return layout.names.get(column) or f"column {column + 1}"


def from_layout(layout: TableLayout, wishes: Wishes) -> PatternFile:
    table, rows = layout.table, layout.rows
    ignored = {
        _find_column(name, layout.names, layout.columns, table.name) for name in wishes.ignored
    }
    for column in sorted(ignored):
        layout.drop(column, "ignored")
    if not layout.columns:
        raise InputError(f"{table.name} has no column left")
    label = _take_labels(layout, wishes.labels)
    X = np.array(layout.matrix())
    names = [_name(layout, column) for column in layout.columns]
    labels = None if label is None else (_name(layout, label), layout.cells(label))
    empty = [line for line in layout.left_out.get(("line", "empty"), []) if line > rows[0].line]
    doubts = [f"Line {line} is empty; pandas writes a row of NaN that way." for line in empty[:1]]
    account = Account(len(X), names, None, None, None, describe(layout.left_out), doubts)
    return _finish(X, account, labels, wishes, table.name, lambda row: f"line {rows[row].line}")


def from_array(X: Patterns, file: str, wishes: Wishes) -> PatternFile:
    columns, labels = range(X.shape[1]), None
    names = [f"column {column + 1}" for column in columns]
    if (wanted := wishes.labels) not in (None, "none"):
        label = ENDS[wanted] if wanted in ENDS else _find_column(str(wanted), {}, columns, file)
        labels, X = (names.pop(label), list(X[:, label])), np.delete(X, label, axis=1)
    account = Account(len(X), names, None, None, None, [], [])
    return _finish(X, account, labels, wishes, file, lambda row: f"row {row + 1}")


def _finish(
    X: Patterns,
    account: Account,
    labels: tuple[str, list[str]] | None,
    wishes: Wishes,
    file: str,
    place: Callable[[int], str],
) -> PatternFile:
    if not account.spins:
        raise InputError(f"{file} has no column of spins beside its labels")
    if wishes.labels is None:
        account.doubts.extend(_label_doubts(X))
    if wishes.bias:
        account.spins.append("the bias")
    name, cells = labels or (None, None)
    try:
        G, positive, negative = apply_labels(X, cells, wishes.classes, wishes.bias, place)
    except InputError as error:
        raise InputError(f"{file}{f', labels from {name}' if name else ''}: {error}") from None
    if others := len(X) - len(G):
        account.left_out.append(f"{others:,} row{'s' * (others > 1)} of other classes")
    signed = replace(account, rows=len(G), labels=name, positive=positive, negative=negative)
    return PatternFile(G, signed)
