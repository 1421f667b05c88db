"""The one reader of trial files, histogram files and users' tables of M_N."""

import io
import logging
import os
import shutil
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from pathlib import Path
from tempfile import mkstemp
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from capacity.errors import InputError
from capacity.files.tables import Table, display_name, open_bytes

from .parsing import Lines
from .records import FORMAT, TRIAL_COLUMNS, TRIAL_HEADER, DamagedRow, Record
from .result_tables import ResultTable

if TYPE_CHECKING:
    import pandas as pd
    from _typeshed import WriteableBuffer

    from .results import Results

Input: TypeAlias = "str | PathLike[str] | pd.DataFrame"
Paths: TypeAlias = "Input | Iterable[Input] | Results"

CHUNK_BYTES = 1 << 21
LINE_START = b"%d," % FORMAT

log = logging.getLogger(__name__)


class _Joined(io.RawIOBase):
    """Pieces of bytes as one stream."""

    def __init__(self, pieces: Iterable[bytes]) -> None:
        self._pieces = filter(None, pieces)
        self._piece = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if size := self._piece.readinto(buffer):
            return size
        self._piece = io.BytesIO(next(self._pieces, b""))
        return self._piece.readinto(buffer)


def _table_records(pieces: Iterable[bytes], name: str) -> Iterator[Record]:
    return ResultTable(Table(io.BufferedReader(_Joined(pieces)), name)).records()


@dataclass
class Source:
    """A file that gives the same records each time it is read, even while a run appends to it."""

    path: Path
    name: str
    temporary: bool = False
    whole_bytes: int | None = None  # Where our own trial file's last whole line ends, once read.

    def records(self) -> Iterator[Record]:
        with open_bytes(self.path) as stream:
            start = stream.read(len(TRIAL_HEADER))
            if start == TRIAL_HEADER:
                yield from self._trial_records(self._whole_lines(stream))
            else:
                rest = iter(lambda: stream.read(CHUNK_BYTES), b"")
                yield from _table_records(chain([start], rest), self.name)

    def _trial_records(self, chunks: Iterator[bytes]) -> Iterator[Record]:
        line = 2
        for chunk in chunks:
            lines = Lines(chunk)
            yield from lines.blocks(self.name, np.arange(line, line + lines.lines_read))
            line += lines.lines_read
            if lines.problem:
                odd_line = lines.unread.partition(b"\n")[0].rstrip(b",\r")
                if odd_line.count(b",") >= len(TRIAL_COLUMNS) and b'"' not in odd_line:
                    raise DamagedRow(f"{self.name}, line {line}: there are too many columns")
                if b"\0" in odd_line:
                    raise DamagedRow(f"{self.name}, line {line}: part of it is zero bytes")
                # The lenient reader takes over; blank lines keep its line numbers true.
                read = [TRIAL_HEADER, b"\n" * (line - 2), lines.unread]
                yield from _table_records(chain(read, chunks), self.name)

    def _whole_lines(self, stream: io.BufferedReader) -> Iterator[bytes]:
        position, tail = len(TRIAL_HEADER), b""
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
        if tail and LINE_START.startswith(written[: len(LINE_START)]) and b"\r" not in tail:
            log.warning("%s: the last line has no end and may be cut short; left out", self.name)
        elif tail.strip(b", \t"):
            raise InputError(f"{self.name} ends with text that is not a line of a trial file")


def _spare_source(name: str) -> Source:
    descriptor, path = mkstemp()
    os.close(descriptor)
    source = Source(Path(path), name, temporary=True)
    weakref.finalize(source, os.unlink, path)
    return source


def open_sources(paths: "Input | Iterable[Input]") -> list[Source]:
    """Each distinct file once. Pipes and DataFrames are set down in temporary files."""
    single = isinstance(paths, str | PathLike) or hasattr(paths, "to_csv")
    items: list[Input] = [paths] if single else list(paths)  # type: ignore[list-item, arg-type]
    if not items:
        raise InputError("no files were given")
    sources: dict[object, Source] = {}
    for item in items:
        if not isinstance(item, str | PathLike):
            sources[id(item)] = _spare_source("the DataFrame")
            item.to_csv(sources[id(item)].path, index=False, lineterminator="\n")
        elif (path := Path(item)).is_file() and str(path) != "-":
            sources.setdefault(path.resolve(), Source(path, str(path)))
        elif path not in sources:
            sources[path] = _spare_source(display_name(path))
            with open_bytes(path) as pipe, sources[path].path.open("wb") as copy:
                shutil.copyfileobj(pipe, copy)
    return list(sources.values())
