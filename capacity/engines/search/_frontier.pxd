from libc.stdint cimport int8_t, int64_t

from capacity.engines.search._nodes cimport MAX_CONSTRAINTS, MAX_FREE, Level, Relaxation
from capacity.engines.search._subcube cimport Subcube


cdef class Frontier:
    cdef int kernel
    cdef void* memory
    cdef Relaxation* q
    cdef Level* levels  # levels[r] holds the nodes with r free spins
    cdef Subcube subcube
    cdef int8_t[MAX_FREE] lean  # the value of a spin whose bit is set
    cdef int constraints
    cdef int highest, current  # no level above `highest` has nodes
    cdef int prepared  # levels from here up have the constants of their step
    cdef float[MAX_CONSTRAINTS] squares  # of each row, over the spins below `prepared`
    cdef float lambda_unit
    cdef double looseness
    cdef int64_t nodes

    cdef int start(self, double looseness, bint thrifty) except -1 nogil
    cdef int add_constraint(self, Py_ssize_t constraint) except -1 nogil
    cdef void add_row(self, const float* a, float h, float multiplier) noexcept nogil
    cdef int advance(self) noexcept nogil
    cdef void prepare(self, int free) noexcept nogil
    cdef bint pop_leaf(self, int8_t* x) noexcept nogil
