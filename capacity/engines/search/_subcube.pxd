from libc.stdint cimport int8_t

from capacity.engines.core._rows cimport MAX_N, Rows
from capacity.engines.search._nodes cimport MAX_CONSTRAINTS
from capacity.engines.search._tuning cimport Steps


cdef enum:
    UNIT = 512  # a scaled row's typical entry
    MOST_FIELD = 32000  # bounds |h| + Σ|a| in a scaled row

cdef enum Outlook:
    IMPOSSIBLE
    OPEN
    CERTAIN


cdef class Subcube:
    cdef Rows rows
    cdef Steps steps
    cdef int8_t[MAX_N] x  # 0 where the spin is free
    cdef int free
    cdef int[MAX_N] spins  # the free spins, then the fixed ones
    cdef int[MAX_N] order  # places in `spins`, the first to branch on last
    cdef int spin, lean  # that first spin, and its likelier value

    # The open constraints, scaled: h + a·x ≥ 0 over the free spins.
    cdef int size
    cdef Py_ssize_t[MAX_CONSTRAINTS] constraints
    cdef float[MAX_CONSTRAINTS][MAX_N] a
    cdef float[MAX_N][MAX_CONSTRAINTS] columns
    cdef float[MAX_CONSTRAINTS] h, multiplier, surplus
    cdef float[MAX_N] y, c
    cdef float stiffness

    cdef int scale(self, Py_ssize_t constraint, float* a, float* h) except -1 nogil
    cdef int survey(self, Py_ssize_t rows, double looseness) except -1 nogil
    cdef int gather(self, Py_ssize_t rows) except -1 nogil
    cdef void measure_stiffness(self) noexcept nogil
    cdef void iterate(self) noexcept nogil
    cdef double looseness_at(self, double looseness, int free) noexcept nogil
    cdef bint refuted(self, double looseness) noexcept nogil
    cdef bint is_idle(self, int i) noexcept nogil
    cdef void order_spins(self) noexcept nogil
