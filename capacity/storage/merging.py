"""Many files of results as one, in which each trial stands once."""

import gzip
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import BinaryIO, cast

from capacity.errors import InputError
from capacity.files.tables import open_bytes
from capacity.files.writing import written_whole

from .records import HISTOGRAM_HEADER, TRIAL_HEADER, Histogram, tally
from .results import Results
from .sources import Paths, Source, open_sources
from .store import locked


@dataclass(frozen=True)
class Merged:
    files: int
    trials: int
    repeats: int  # Results left out because their trial was already there.


@contextmanager
def _output(path: Path, sources: list[Source], header: bytes) -> Iterator[BinaryIO]:
    in_place = path.exists() and any(path.samefile(source.path) for source in sources)
    with ExitStack() as stack:
        if in_place:
            stack.enter_context(locked(path))
            with open_bytes(path) as stream:
                if stream.read(len(header)) != header:
                    raise InputError(
                        f"{path} has another layout than the merged file, so replacing it could "
                        "lose data; choose a new name"
                    )
        elif path.is_file():
            raise InputError(f"{path} already exists; to add to it, name it as an input too")
        draft = stack.enter_context(written_whole(path, replace=in_place))
        if in_place:
            shutil.copymode(path, draft)
        file: BinaryIO = stack.enter_context(draft.open("wb"))
        if path.suffix == ".gz":
            # With no name or date inside, equal results give equal bytes.
            file = cast(BinaryIO, stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0)))
        yield file


def _joined_histograms(ledger: Results) -> list[Histogram]:
    joined: list[Histogram] = []
    for series in ledger.series():
        single, parts = ledger.disjoint(series)
        parts += [Histogram(series, trials, tally(run.M_N)) for trials, run in single.runs()]
        for part in sorted(parts, key=lambda part: part.trials.start):
            if joined and (joined[-1].series, joined[-1].trials.stop) == (
                series,
                part.trials.start,
            ):
                last = joined.pop()
                trials = range(last.trials.start, part.trials.stop)
                part = replace(part, trials=trials, tally=last.tally + part.tally)
            joined.append(part)
    return joined


def _write_histograms(ledger: Results, file: BinaryIO) -> int:
    ledger.require_results()
    if ledger.samples:
        raise InputError(
            f"{ledger.samples[0].source} does not say which trials it holds, so it cannot be "
            "merged; the analysis commands read it as it is"
        )
    histograms = _joined_histograms(ledger)
    file.writelines([HISTOGRAM_HEADER, *(histogram.text() for histogram in histograms)])
    return sum(len(histogram.trials) for histogram in histograms)


def _write_trials(ledger: Results, file: BinaryIO) -> int:
    ledger.require_single_trials("to merge without --histogram")
    file.write(TRIAL_HEADER)
    trials = 0
    for block in ledger.distinct_blocks():
        file.write(block.text())
        trials += len(block.trials)
    return trials


def merge(paths: Paths, out: str | PathLike[str] | BinaryIO, histogram: bool = False) -> Merged:
    """Joins files into a trial file, or a histogram file. Two results for a trial must agree.

    `out` is a new file, one of the inputs or a binary stream. A file appears whole or not at all,
    and is compressed if its name ends in .gz.
    """
    sources = open_sources(paths)
    with ExitStack() as stack:
        if isinstance(out, str | PathLike):
            header = HISTOGRAM_HEADER if histogram else TRIAL_HEADER
            out = stack.enter_context(_output(Path(out), sources, header))
        ledger = Results(sources)
        trials = (_write_histograms if histogram else _write_trials)(ledger, out)
    given = ledger.rows + sum(len(part.trials) for part in ledger.histograms)
    return Merged(len(sources), trials, given - trials)
