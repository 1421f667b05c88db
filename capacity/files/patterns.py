"""A user's pattern matrix, from text or from a .npy file."""

import io
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from capacity.errors import InputError
from capacity.files.layout import Note, find_layout
from capacity.files.tables import Table, display_name, open_bytes
from capacity.model.patterns import as_patterns

Labels = Literal["first", "last", "none"]

_LABEL_COLUMNS = {"last": -1, "first": 0}
_LABEL_NAMES = {"label", "labels", "target", "class", "y"}


def read_patterns(
    path: Path | str,
    labels: Labels | None = None,
    *,
    header: bool | None = None,
    index: bool | None = None,
    note: Note = lambda message: None,
) -> NDArray[Any]:
    """The matrix in a text table or .npy file, gzipped or not; "-" is stdin.

    Text gives an array of Decimals, so 0.1 stays one tenth. With `labels`, the first or last column
    holds ±1 or 0/1, and each row is multiplied by its sign. `header` and `index` say whether the
    table has column and row names; left at None, a doubtful case raises InputError. `note` is told
    of every line and column that is passed over.
    """
    if labels not in (None, "none", *_LABEL_COLUMNS):
        raise InputError(f"labels must be first, last or none, not {labels!r}")
    name = display_name(path)
    with open_bytes(path) as stream:
        if stream.peek(6).startswith(np.lib.format.MAGIC_PREFIX):
            if header or index:
                raise InputError(f"{name} is a .npy array, which has no header or index")
            G = _load_array(stream.read(), name)
            names: list[str] = []
            places = [f"row {row}" for row in range(1, len(G) + 1)]
        else:
            table = Table(stream, name)
            rows, columns, names = find_layout(table, header, index, note)
            G = np.array([[table.number(row, column) for column in columns] for row in rows])
            names = names and [names[column] for column in columns]
            places = [f"line {row.line}" for row in rows]
    if labels is None:
        _look_for_labels(G, names, name, note)
    if labels is None or labels == "none":
        return G
    return _apply_labels(G, _LABEL_COLUMNS[labels], places, name, note)


def _load_array(content: bytes, name: str) -> NDArray[Any]:
    try:
        return as_patterns(np.load(io.BytesIO(content), allow_pickle=False))
    except (ValueError, MemoryError) as error:
        raise InputError(f"{name}: {error}") from None


def _look_for_labels(G: NDArray[Any], names: list[str], name: str, note: Note) -> None:
    for side, column in _LABEL_COLUMNS.items():
        if G.shape[1] < 2 or set(G[:, column]) not in ({-1, 1}, {0, 1}):
            continue
        if names and names[column].casefold() in _LABEL_NAMES:
            advice = f"give --labels {side} if it holds labels, or --labels none if it is a spin"
            raise InputError(f"{name}: the {side} column is named {names[column]}; {advice}")
        if len(G) >= 5 and np.mean((G != 0) & (abs(G) != 1)) > 0.4:
            note(f"The {side} column is read as a spin; if it holds labels, give --labels {side}.")


def _apply_labels(
    G: NDArray[Any], column: int, places: list[str], name: str, note: Note
) -> NDArray[Any]:
    if G.shape[1] < 2:
        raise InputError(f"{name} has one column, so it cannot hold both patterns and labels")
    labels, G = G[:, column], np.delete(G, column, axis=1)
    negative = 0 if 0 in labels and -1 not in labels else -1
    for place, label in zip(places, labels, strict=True):
        if label not in (1, negative):
            raise InputError(f"{name}, {place}: labels must be all ±1 or all 0/1, not {label}")
    if negative == 0:
        note("The label 0 is read as −1.")
    # A Decimal's minus sign would round it to 28 digits.
    negate = np.frompyfunc(lambda g: g.copy_negate() if isinstance(g, Decimal) else -g, 1, 1)
    G[labels == negative] = negate(G[labels == negative])
    return G
