from libc.stdint cimport int8_t, int64_t

from capacity.engines.core._memory cimport Buffer
from capacity.engines.core._rows cimport MAX_N


cdef extern from *:
    # Cython takes this for a 64-bit type, so it must never pass to Python directly.
    ctypedef long long int128 "__int128"


cdef struct Node:
    int8_t[MAX_N] low
    int8_t[MAX_N] high
    int64_t* most  # for each constraint, no less than its greatest surplus in the node
    int64_t* least  # and no more than its least


cdef class Box:
    cdef const int64_t[:, :, ::1] digits
    cdef const int64_t[:, :, ::1] bounds
    cdef const int64_t[::1] blur
    cdef const int64_t[::1] sizes
    cdef Py_ssize_t required

    cdef int free
    cdef int[MAX_N] variable
    cdef int8_t[MAX_N] origin
    cdef int8_t[MAX_N] span

    cdef Py_ssize_t size, hard, end
    cdef int64_t* constraint
    cdef int64_t* h
    cdef int64_t* widest
    cdef int64_t* by_row
    cdef int64_t* by_column
    cdef Node[MAX_N + 2] nodes
    cdef Buffer memory

    cdef int load(self, const int8_t* low, const int8_t* high, int case) except -1 nogil
    cdef int add(self, Py_ssize_t constraint, int case) noexcept nogil
    cdef Node* copy(self, int depth) noexcept nogil
    cdef void narrow(self, Node* node, int j, int low, int high) noexcept nogil
    cdef bint propagate(self, Node* node) noexcept nogil
    cdef bint survives(
        self, Node* node, int count, const Py_ssize_t* rows, const double* weights
    ) noexcept nogil
    cdef Py_ssize_t settled(self, const Node* node) noexcept nogil
    cdef int unfixed(self, const Node* node) noexcept nogil
    cdef int heaviest(self, const Node* node) noexcept nogil
    cdef void corners(self, const Node* node, int8_t* low, int8_t* high) noexcept nogil
