"""Writes and reads the lines of a trial file, at a small fraction of the cost of solving them."""

import numpy as np

from libc.math cimport fabs
from libc.stdint cimport int8_t, int64_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy, strlen

cdef enum:
    MAX_DIGITS = 19
    SERIES_FIELDS = 6
    MAX_ROWS = 2_000_000_000

cdef int64_t TRIAL_LIMIT = 1_000_000_000_000_000


cdef inline char* put_text(char* out, const char* text, size_t length) noexcept nogil:
    memcpy(out, text, length)
    return out + length


cdef inline char* put_number(char* out, uint64_t value) noexcept nogil:
    cdef uint64_t rest = value
    cdef int length = 1, digit
    while rest >= 10:
        rest //= 10
        length += 1
    for digit in range(length - 1, -1, -1):
        out[digit] = c"0" + value % 10
        value //= 10
    return out + length


def format_lines(
    bytes prefix,
    const int64_t[:] trials,
    results,
    const int8_t[:, :] witnesses,
    bytes counts_from,
    const int64_t[:] counts_per_trial,
    const int64_t[:] counts,
):
    """One line a trial. `results` (zero-ended bytes) and `counts_from` bring their own commas."""
    cdef const char* start = prefix
    cdef const char* middle = counts_from
    cdef Py_ssize_t start_length = len(prefix), middle_length = len(counts_from)
    cdef Py_ssize_t width = results.itemsize, N = witnesses.shape[1], row, i, taken = 0
    cdef const char[:, ::1] result = results.view(np.int8).reshape(-1, width)
    if np.sum(counts_per_trial) != len(counts):
        raise ValueError("the counts do not match their trials")
    cdef Py_ssize_t longest = start_length + MAX_DIGITS + 1 + width + N + middle_length + 1
    cdef char[::1] text = np.empty(
        len(trials) * longest + len(counts) * (MAX_DIGITS + 2) + 1, np.int8
    )
    cdef char* out = &text[0]
    with nogil:
        for row in range(trials.shape[0]):
            out = put_text(out, start, start_length)
            out = put_number(out, trials[row])
            out = put_text(out, &result[row, 0], strlen(&result[row, 0]))
            for i in range(N):
                out[i] = c"d" + (c"u" - c"d") * (witnesses[row, i] > 0)
            out = put_text(out + N, middle, middle_length)
            for i in range(counts_per_trial[row]):
                if i:
                    out = put_text(out, " ", 1)
                out = put_number(out, counts[taken])
                taken += 1
            out = put_text(out, "\n", 1)
    return (&text[0])[:out - &text[0]]


cdef class Parser:
    """Reads lines in the exact layout until the text ends, or one of them has a `problem`.

    `series_of(prefix)` gives the number and the N of the series that a line's start names.
    """

    cdef const char* cursor
    cdef const char* prefix
    cdef Py_ssize_t prefix_length, N, spins_read, counts_read
    cdef int64_t series
    cdef bint has_witnesses
    cdef object series_of
    cdef int8_t[::1] spin_buffer
    cdef int64_t[::1] count_buffer
    # `rows` has the columns series, counts_from (−1 for none), trial, M_N and line.
    cdef readonly object rows, spins, counts, problem
    cdef readonly Py_ssize_t bytes_read, lines_read

    def __init__(self, bytes text, bytes header, series_of, bint has_witnesses):
        if text and not text.endswith(b"\n"):
            raise ValueError("the text must end with a whole line")
        cdef const char* start = text
        cdef const char* end = start + len(text)
        cdef Py_ssize_t found = 0
        cdef int64_t[:, ::1] rows = np.empty((text.count(b"\n"), 5), np.int64)
        self.spin_buffer = np.empty(len(text), np.int8)
        self.count_buffer = np.empty(len(text) // 2, np.int64)
        self.cursor, self.series_of, self.has_witnesses = start, series_of, has_witnesses
        while self.cursor < end:
            # Files that were joined end to end repeat the header.
            if not (self.skip("\n", 1, end) or self.skip(header, len(header), end)):
                self.problem = self.read_series(end) or self.read_trial(&rows[found, 0])
                if self.problem:
                    break
                rows[found, 4] = self.lines_read
                found += 1
            self.lines_read += 1
            self.bytes_read = self.cursor - start
        self.series_of = None  # It may refer back to this parser, whose buffers are large.
        self.rows = np.asarray(rows)[:found]
        self.spins = np.asarray(self.spin_buffer)[:self.spins_read]
        self.counts = np.asarray(self.count_buffer)[:self.counts_read]

    cdef inline bint skip(self, const char* text, Py_ssize_t length, const char* end) noexcept:
        if end - self.cursor < length or memcmp(self.cursor, text, length):
            return False
        self.cursor += length
        return True

    cdef inline bint take(self, char mark) noexcept:
        if self.cursor[0] != mark:
            return False
        self.cursor += 1
        return True

    cdef inline int64_t number(self) noexcept:
        """The digits at the cursor, or −1 if there are none or too many."""
        cdef const char* digit = self.cursor
        cdef uint64_t value = 0
        while c"0" <= digit[0] <= c"9":
            value = 10 * value + (digit[0] - c"0")
            digit += 1
        if not 0 < digit - self.cursor <= MAX_DIGITS or value >> 63:
            return -1
        self.cursor = digit
        return value

    cdef str read_series(self, const char* end):
        if self.prefix_length and self.skip(self.prefix, self.prefix_length, end):
            return None
        cdef const char* line_end = <const char*>memchr(self.cursor, c"\n", end - self.cursor)
        self.prefix = self.cursor
        for _ in range(SERIES_FIELDS):
            self.cursor = <const char*>memchr(self.cursor, c",", line_end - self.cursor)
            if self.cursor == NULL:
                return "columns are missing"
            self.cursor += 1
        self.prefix_length = self.cursor - self.prefix
        try:
            self.series, self.N = self.series_of(self.prefix[:self.prefix_length])
        except (ValueError, OverflowError) as error:
            return str(error)

    cdef str read_trial(self, int64_t* row):
        cdef int64_t trial = self.number()
        if not (0 <= trial < TRIAL_LIMIT and self.take(c",")):
            return "trial must be a whole number from 0 to below 10^15"
        cdef int64_t M_N = self.number()
        if not (0 <= M_N <= MAX_ROWS and self.take(c",")):
            return "M_N must be a whole number from 0 to 2×10^9"
        if not self.read_capacity(<double>M_N / self.N):
            return f"the capacity is not M_N/N = {M_N}/{self.N}"
        cdef Py_ssize_t spins = self.N if self.has_witnesses else 0
        if not self.read_witness(spins):
            return f"the witness must be {self.N} letters, each u or d"
        cdef int64_t counts_from = self.number()
        if counts_from > MAX_ROWS or not self.take(c","):
            return "counts_from must be empty, or a whole number from 0 to 2×10^9"
        cdef int64_t counts = max(0, M_N - counts_from + 1) if counts_from >= 0 else 0
        if not self.read_counts(counts, counts_from == 0):
            return f"expected {counts} counts, positive and never rising from Z(0) = 2^N"
        self.spins_read += spins
        self.counts_read += counts
        row[0], row[1], row[2], row[3] = self.series, counts_from, trial, M_N

    cdef bint read_capacity(self, double expected) noexcept:
        """It may be left out, or rounded as a spreadsheet would."""
        if self.take(c","):
            return True
        cdef double value = self.number(), unit = 1
        if self.take(c"."):
            while c"0" <= self.cursor[0] <= c"9":
                unit *= 0.1
                value += unit * (self.cursor[0] - c"0")
                self.cursor += 1
        return fabs(value - expected) < unit / 2 + 1e-6 * expected and self.take(c",")

    cdef bint read_witness(self, Py_ssize_t spins) noexcept:
        cdef Py_ssize_t i
        cdef int8_t spin
        for i in range(spins):
            spin = (self.cursor[i] == c"u") - (self.cursor[i] == c"d")
            if not spin:
                return False
            self.spin_buffer[self.spins_read + i] = spin
        self.cursor += spins
        return self.take(c",")

    cdef bint read_counts(self, int64_t counts, bint from_zero) noexcept:
        cdef int64_t i, Z, previous = <int64_t>1 << min(self.N, 62)
        for i in range(counts):
            if i and not self.take(c" "):
                return False
            Z = self.number()
            if not 1 <= Z <= previous or (from_zero and i == 0 and Z != previous):
                return False
            self.count_buffer[self.counts_read + i] = previous = Z
        return self.take(c"\n")


def digests(const int64_t[:] counts_per_trial, const int64_t[:] counts, int64_t skipped):
    """A 64-bit hash, never 0, of each trial's counts after its first `skipped`."""
    cdef uint64_t[::1] hashes = np.empty(len(counts_per_trial), np.uint64)
    cdef uint64_t mixed
    cdef Py_ssize_t row, i, start = 0
    for row in range(counts_per_trial.shape[0]):
        mixed = 1
        for i in range(start + skipped, start + counts_per_trial[row]):
            mixed = (mixed ^ <uint64_t>counts[i]) * 0x9E3779B97F4A7C15ULL
            mixed ^= mixed >> 32
        hashes[row] = mixed or 1
        start += counts_per_trial[row]
    return np.asarray(hashes)
