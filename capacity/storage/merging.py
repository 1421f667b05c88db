"""Many files of results as one, in which each trial stands once."""

import gzip
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import BinaryIO, cast

from capacity.errors import InputError
from capacity.files.tables import open_bytes
from capacity.files.writing import check_writable, written_whole
from capacity.model.trials import Trials

from .layouts import HISTOGRAMS, Layout
from .records import Hints, Histogram
from .results import Results
from .sources import FileSource, Paths, open_sources
from .store import locked


@dataclass(frozen=True)
class Merged:
    files: int
    trials: int
    repeats: int  # Results left out because their trial was already there.


@contextmanager
def _output(path: Path, layout: Layout, in_place: bool) -> Iterator[BinaryIO]:
    with ExitStack() as stack:
        if in_place:
            with open_bytes(path) as stream:
                if stream.read(len(layout.header)) != layout.header:
                    raise InputError(
                        f"{path} has another layout than the merged file, so replacing it could "
                        "lose data; choose a new name"
                    )
        draft = stack.enter_context(written_whole(path, replace=in_place))
        if in_place:
            shutil.copymode(path, draft)
        file: BinaryIO = stack.enter_context(draft.open("wb"))
        if path.suffix == ".gz":
            # With no name or date inside, equal results give equal bytes.
            file = cast(BinaryIO, stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0)))
        yield file


def _joined(ranges: list[Histogram]) -> Iterator[Histogram]:
    """One for each stretch without a gap."""
    joined, *rest = ranges
    for part in rest:
        if (joined.family, joined.trials.stop) == (part.family, part.trials.start):
            trials = range(joined.trials.start, part.trials.stop)
            part = Histogram(part.family, trials, joined.tally + part.tally)
        else:
            yield joined
        joined = part
    yield joined


def _distinct(results: Results, histogram: bool) -> tuple[Layout, Iterable[Trials | Histogram]]:
    results.require_results()
    for source in results.sources:
        if not source.ours or results.samples:
            name = results.samples[0].source if source.ours else source.name
            raise InputError(
                f"{name} does not say which trials of this program it holds, so it cannot be "
                "merged; the analysis commands read it as it is"
            )
    ranges = results.ranges
    if histogram:
        results.require_M_N()
        return HISTOGRAMS, _joined(ranges)
    results.require_single_trials("to merge without --histogram")
    return results.layout, results.distinct_batches()


def merge(paths: Paths, out: str | PathLike[str] | BinaryIO, histogram: bool = False) -> Merged:
    """Joins files into a trial file, or a histogram file. Two results for a trial must agree.

    `out` is a new file, one of the inputs or a binary stream. A file appears whole or not at all,
    and is compressed if its name ends in .gz.
    """
    sources = paths.sources if isinstance(paths, Results) else open_sources(paths, Hints())
    with ExitStack() as stack:
        path = Path(out) if isinstance(out, str | PathLike) else None
        files = (source.path for source in sources if isinstance(source, FileSource))
        in_place = path is not None and path.exists() and any(map(path.samefile, files))
        if path and in_place:
            stack.enter_context(locked(path))
        elif path and path.is_file():
            raise InputError(f"{path} already exists; to add to it, name it as an input too")
        elif path:
            check_writable(path, replace=False)
        results = Results(sources)
        layout, records = _distinct(results, histogram)
        file = stack.enter_context(_output(path, layout, in_place)) if path else cast(BinaryIO, out)
        file.write(layout.header)
        trials = 0
        for record in records:
            file.write(layout.text(record))
            trials += len(record.trials)
    return Merged(len(sources), trials, results.rows - trials)
