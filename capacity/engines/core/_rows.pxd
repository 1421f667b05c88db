from libc.stdint cimport int8_t, int64_t

from capacity.engines.core._memory cimport Buffer
from capacity.model._stream cimport Identity


cpdef enum:
    MAX_N = 96
    DIGIT_BITS = 56
    # Leading digits of a stay within 2^LEAD_BITS, so MAX_N of them and a bound sum within 64 bits.
    LEAD_BITS = 54


cdef class Rows:
    cdef readonly int N
    cdef int limbs
    cdef bint given  # by the user, so perhaps far from random
    cdef readonly int sides  # constraints a row: the symmetric model has a·x ≥ b and −a·x ≥ b
    cdef readonly Py_ssize_t total  # rows
    cdef int64_t version  # changes when the bounds do, as they may in the search for a margin

    cdef const int64_t* digits(self, Py_ssize_t row) except NULL nogil
    cdef int satisfies(self, Py_ssize_t row, int sign, const int8_t* x) except -1 nogil
    cdef double halvings(self, Py_ssize_t row) except -1 nogil
    cdef Py_ssize_t rows_to_halve(self, double times, Py_ssize_t most) except -1 nogil
    cdef Py_ssize_t depth(self, const int8_t* x) except -1 nogil


cdef class MatrixRows(Rows):
    cdef const int64_t[:, :, ::1] matrix


cdef class StreamRows(Rows):
    cdef Identity identity
    cdef int64_t bound
    cdef Py_ssize_t drawn
    cdef Buffer store

    cdef void select(self, int64_t trial) noexcept nogil
