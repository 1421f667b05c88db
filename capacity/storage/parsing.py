"""Lines in the trial file's exact layout, as blocks."""

from collections.abc import Iterator

import numpy as np

from capacity.errors import InputError
from capacity.model.experiment import Experiment
from capacity.model.instances import check_identity

from ._lines import Parser
from .records import FORMAT, TRIAL_HEADER, Block, Integers, Series


def check_format(number: int) -> None:
    if number != FORMAT:
        raise InputError(f"this release reads format {FORMAT}, not format {number}")


def _parse_series(prefix: bytes) -> Series:
    number, model, disorder, kappa, seed, N, _ = prefix.decode().split(",")
    check_format(int(number))
    check_identity(int(seed), int(N), 0)
    return Series(Experiment.of(model, disorder, kappa), int(seed), int(N))


class Lines:
    """The trials in `text`, up to the first line that has a `problem`."""

    def __init__(self, text: bytes, has_witnesses: bool = True) -> None:
        self._series: list[Series] = []
        self._prefixes: dict[bytes, tuple[int, int]] = {}
        self._has_witnesses = has_witnesses
        self._parser = Parser(text, TRIAL_HEADER, self._series_of, has_witnesses)
        self.problem = self._parser.problem
        self.lines_read = self._parser.lines_read
        self.unread = text[self._parser.bytes_read :]

    def _series_of(self, prefix: bytes) -> tuple[int, int]:
        if prefix not in self._prefixes:
            self._series.append(_parse_series(prefix))
            self._prefixes[prefix] = len(self._series) - 1, self._series[-1].N
        return self._prefixes[prefix]

    def blocks(self, source: str, line_numbers: Integers) -> Iterator[Block]:
        series, counts_from, trials, M_N, lines = self._parser.rows.T
        spins = np.array([each.N * self._has_witnesses for each in self._series], int)[series]
        counts = np.where(counts_from < 0, 0, np.maximum(M_N - counts_from + 1, 0))
        groups = series << 32 | counts_from + 1
        for first in sorted(np.unique(groups, return_index=True)[1]):
            chosen = groups == groups[first]
            yield Block(
                self._series[series[first]],
                None if counts_from[first] < 0 else int(counts_from[first]),
                trials[chosen],
                M_N[chosen],
                self._parser.spins[chosen.repeat(spins)].reshape(chosen.sum(), spins[first]),
                self._parser.counts[chosen.repeat(counts)],
                source,
                line_numbers[lines[chosen]],
            )
