"""How far the solutions lie from a teacher, by the enumerator or from a list of them."""

import numpy as np

cimport cython
from libc.stdint cimport int8_t, int64_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

from capacity._enumerate cimport Enumerator
from capacity.engines.core._memory cimport Buffer, aligned, reserve
from capacity.engines.core._rows cimport Rows
from capacity.engines.enumerator._tables cimport INNER_SPINS, SUM_DISTANCES, Bitset


cdef extern from * nogil:
    int count_ones "__builtin_popcountll"(uint64_t)


@cython.final
cdef class StudentCounter(Enumerator):
    """Besides Z(M), `distances[M]` sums the solutions' distances from the teacher, for M ≥ 1."""

    cdef readonly object distances
    cdef int64_t[::1] sums_by_rows
    cdef Buffer store
    cdef Bitset* differing
    cdef int64_t setting, number  # where the teacher lies

    def __init__(self, rows, kernel, control, const int8_t[::1] teacher):
        cdef int64_t place = 0
        cdef uint64_t differs
        cdef int j, bit
        super().__init__(rows, kernel, control)
        self.choose_order()
        for j in range(self.N):
            place |= <int64_t>(teacher[self.order[j]] > 0) << j
        self.setting = place >> self.inner & (1 << self.middle) - 1
        self.number = place >> self.inner + self.middle
        self.differing = <Bitset*>aligned(reserve(&self.store, INNER_SPINS * sizeof(Bitset) + 64))
        memset(self.differing, 0, INNER_SPINS * sizeof(Bitset))
        for j in range(self.inner):
            for bit in range(1 << self.inner):
                differs = (bit ^ place) >> j & 1
                self.differing[j].words[bit // 64] |= differs << bit % 64
        self.sums_by_rows = self.distances = np.zeros(rows.total + 1, dtype=np.int64)

    def __dealloc__(self):
        free(self.store.data)

    cdef int add_constraint(self, Py_ssize_t row, int side, int64_t number) except -1 nogil:
        Enumerator.add_constraint(self, row, side, number)
        self.sums_by_rows[row + 1] += self.block.solutions * count_ones(number ^ self.number)
        self.sums_by_rows[row + 1] += SUM_DISTANCES[self.kernel](
            self.block, self.differing, self.setting
        )
        return 0


def depths(Rows rows, const int8_t[:, ::1] configurations):
    """How many leading rows each satisfies."""
    result = np.empty(len(configurations), dtype=np.intp)
    cdef Py_ssize_t[::1] depth = result
    cdef Py_ssize_t k
    with nogil:
        for k in range(configurations.shape[0]):
            depth[k] = rows.depth(&configurations[k, 0])
    return result
