from libc.stdint cimport int64_t, uint64_t


cdef struct Identity:
    uint64_t seed
    uint64_t trial
    int N
    bint rademacher


cdef void draw_row(const Identity* identity, uint64_t row, int64_t* out) noexcept nogil
