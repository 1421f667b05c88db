"""Where results come from. A source's header decides how it is read."""

import io
import logging
import shutil
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from capacity.errors import InputError
from capacity.files.tables import Row, Table, display_name, open_bytes
from capacity.model.trials import Batch

from ._lines import Parser
from .layouts import MEASUREMENTS, TRIALS, Layout
from .records import DamagedRow, Record
from .result_tables import ResultTable

if TYPE_CHECKING:
    import pandas as pd

    from .results import Results

Input: TypeAlias = "str | PathLike[str] | pd.DataFrame"
Paths: TypeAlias = "Input | Iterable[Input] | Results"

CHUNK_BYTES = 1 << 21
LONGEST_HEADER = 1000

log = logging.getLogger(__name__)


class _Cells(Table):
    """A table whose rows come split, the header first."""

    def __init__(self, name: str, rows: Iterable[list[str]]) -> None:
        self.name, self._decimal_comma = name, False
        self.lines = (Row(*row, "", False, True) for row in enumerate(rows, 1))
        self.rows = (row for row in self.lines if any(row.cells))


@dataclass
class FrameSource:
    frame: "pd.DataFrame"
    name: str = "the DataFrame"
    layout: Layout = TRIALS

    def records(self) -> Iterator[Record]:
        cells = self.frame.astype("string").fillna("").to_numpy().tolist()
        header = [str(name) for name in self.frame.columns]
        return ResultTable(_Cells(self.name, chain([header], cells))).records()


@dataclass
class FileSource:
    """A file that gives the same records each time it is read, even while a run appends to it."""

    path: Path
    name: str
    layout: Layout = TRIALS
    whole_bytes: int | None = None  # In a file of our own, where the last whole line ends.

    def records(self) -> Iterator[Record]:
        own = {layout.header: layout for layout in (TRIALS, *MEASUREMENTS)}
        with open_bytes(self.path) as stream:
            if (header := stream.readline(LONGEST_HEADER)) not in own:
                stream.seek(0)
                yield from ResultTable(Table(stream, self.name)).records()
                return
            self.layout, line = own[header], 2
            for chunk in self._whole_lines(stream):
                yield from self._batches(chunk, line) or self._table(header + chunk, line - 1)
                line += chunk.count(b"\n")

    def _batches(self, chunk: bytes, line: int) -> list[Batch]:
        """Nothing, unless every line is as we would have written it."""
        runs = Parser().read(chunk, TRIALS.header) if self.layout is TRIALS else None
        batches = []
        for (start, counts_from), parts in (runs or {}).items():
            try:
                cells = zip(TRIALS.columns, start.decode().split(",")[:-1], strict=False)
                family = TRIALS.family_of(dict(cells))
            except ValueError:
                return []
            rows, spins, counts = map(np.concatenate, zip(*parts, strict=True))
            trials, M_N, lines = rows.T
            results = None if counts_from < 0 else counts_from, M_N, spins.reshape(len(M_N), -1)
            batches.append(
                Batch(family, trials, *results, counts, lines=line + lines, source=self.name)
            )
        return batches

    def _table(self, text: bytes, line: int) -> Iterator[Record]:
        if (zero := text.find(b"\0")) >= 0:
            line += text.count(b"\n", 0, zero)
            raise DamagedRow(f"{self.name}, line {line}: part of it is zero bytes")
        table = Table(io.BytesIO(text), self.name, line)
        # Under our own header, a surplus cell is damage and must not pass for a row name.
        table.lines = (table.fit(row, len(self.layout.columns)) for row in table.rows)
        return ResultTable(table, self.layout).records()

    def _whole_lines(self, stream: io.BufferedReader) -> Iterator[bytes]:
        position, tail = len(self.layout.header), b""
        while position != self.whole_bytes and not tail:
            size = min(CHUNK_BYTES, (self.whole_bytes or 2**63) - position)
            chunk = stream.read(size)
            if not chunk:
                break
            if not chunk.endswith(b"\n"):
                chunk += stream.readline()
            end = chunk.rfind(b"\n") + 1
            position, tail = position + end, chunk[end:]
            yield chunk[:end]
        self.whole_bytes = position
        # A power cut can leave zeros where the end of a file should be.
        written = tail.partition(b"\0")[0]
        if tail and (b"%d," % self.layout.format).startswith(written[:2]) and b"\r" not in tail:
            log.warning("%s: the last line has no end and may be cut short; left out", self.name)
        elif tail.strip(b", \t"):
            raise InputError(
                f"{self.name} ends with text that is not a line of a {self.layout.name} file"
            )


Source = FileSource | FrameSource


def _set_down(path: Path) -> FileSource:
    """A pipe's content, in a temporary file that lasts as long as the source."""
    copy = NamedTemporaryFile()  # noqa: SIM115
    source = FileSource(Path(copy.name), display_name(path))
    weakref.finalize(source, copy.close)
    with open_bytes(path) as pipe:
        shutil.copyfileobj(pipe, copy)
    copy.flush()
    return source


def open_sources(paths: "Input | Iterable[Input]") -> list[Source]:
    """Each distinct file once."""
    single = isinstance(paths, str | PathLike) or hasattr(paths, "to_csv")
    items: list[Input] = [paths] if single else list(paths)  # type: ignore[list-item, arg-type]
    if not items:
        raise InputError("no files were given")
    sources: dict[object, Source] = {}
    for item in items:
        if not isinstance(item, str | PathLike):
            sources[id(item)] = FrameSource(item)
        elif (path := Path(item)).is_file() and str(path) != "-":
            sources.setdefault(path.resolve(), FileSource(path, str(path)))
        elif path not in sources:
            sources[path] = _set_down(path)
    return list(sources.values())
