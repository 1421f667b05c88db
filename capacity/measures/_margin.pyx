"""Rows whose bounds rise with every solution, so that either engine maximises the least field."""

import numpy as np

cimport cython
from libc.stdint cimport int8_t, int64_t

from capacity._enumerate cimport Enumerator
from capacity.engines.core._rows cimport MatrixRows


cdef class SharedDigits:
    """The constraints of all threads. They are replaced whole, so none reads half a bound."""

    cdef readonly object digits
    cdef int64_t version

    def publish(self, digits):
        self.digits = digits
        self.version += 1


@cython.final
cdef class RisingRows(MatrixRows):
    """Hands each x that satisfies every row to `offer`, which may publish higher bounds."""

    cdef SharedDigits shared
    cdef object offer

    def __init__(self, SharedDigits shared, offer, bint symmetric):
        super().__init__(shared.digits, symmetric)
        self.shared, self.offer, self.version = shared, offer, -1

    cdef const int64_t* digits(self, Py_ssize_t row) except NULL nogil:
        if self.version != self.shared.version:
            with gil:
                self.version = self.shared.version
                self.matrix = self.shared.digits
        return &self.matrix[row, 0, 0]

    cdef Py_ssize_t depth(self, const int8_t* x) except -1 nogil:
        """Always 0: once it has been offered, no x satisfies the rows."""
        cdef int j
        if MatrixRows.depth(self, x) == self.total:
            with gil:
                self.offer(np.array([x[j] for j in range(self.N)], dtype=np.int64))
            self.digits(0)
        return 0


@cython.final
cdef class RisingEnumerator(Enumerator):
    """Shows its rows every solution, and builds its tables again when their bounds have risen."""

    cdef int64_t version

    cdef int count_block(self, int64_t number) except -1 nogil:
        self.rows.digits(0)
        if self.version != self.rows.version:
            self.version, self.tables_begun = self.rows.version, 0
        self.collect_at = self.rows.total
        return Enumerator.count_block(self, number)

    cdef int collect(self, const int8_t* x) except -1 nogil:
        self.rows.depth(x)
        return self.spend(4 * self.N)
