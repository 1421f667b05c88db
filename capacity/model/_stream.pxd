from libc.stdint cimport int64_t, uint64_t


# A law's number is part of the generator's key, so it never changes.
cpdef enum:
    GAUSSIAN = 0
    RADEMACHER = 1


cdef struct Identity:
    uint64_t seed
    uint64_t trial
    int N
    int law


cdef void draw_row(const Identity* identity, uint64_t row, int64_t* out) noexcept nogil
