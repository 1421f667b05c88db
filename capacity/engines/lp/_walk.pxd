from libc.stdint cimport int8_t, int64_t, uint64_t


cdef class Walker:
    cdef const float[:, ::1] by_row
    cdef const float[:, ::1] by_column
    cdef const float[::1] b
    cdef const float[::1] reach  # the most that one flip changes each surplus
    cdef float[::1] surplus
    cdef float[::1] weight
    cdef int N
    cdef uint64_t state

    cdef int64_t run(self, int8_t* x, Py_ssize_t size, int64_t steps) noexcept nogil
    cdef void add_column(self, int j, float factor, Py_ssize_t size) noexcept nogil
