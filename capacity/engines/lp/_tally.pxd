from libc.stdint cimport int8_t

from capacity.engines.core._memory cimport Buffer
from capacity.engines.core._rows cimport MAX_N
from capacity.engines.lp._box cimport int128


cdef class Tally:
    cdef int variables
    cdef int[MAX_N] sizes
    cdef Py_ssize_t depths
    cdef Buffer memory
    cdef int128* lasting  # lasting[M] configurations satisfy exactly M leading rows
    cdef int128[MAX_N] sums  # of one spin of each group, turned the group's way

    cdef int128 add(self, const int8_t* low, const int8_t* high, Py_ssize_t depth) noexcept nogil
