from libc.stdint cimport int64_t, uint16_t

from capacity.engines.enumerator._tables cimport Bitset, Counters


cdef class BitCounter:
    cdef void* memory
    cdef Counters* counters
    cdef int kernel
    cdef int waiting  # sets that have been picked and not yet added
    cdef int64_t* histogram

    cdef void begin(self, int settings) noexcept nogil
    cdef uint16_t* picks(self) noexcept nogil
    cdef void add(self, const Bitset* sets) noexcept nogil
    cdef void take_back(self, int setting, int bit) noexcept nogil
    cdef const int64_t* finish(self, const Bitset* among) noexcept nogil
    cdef int find(self, int setting, int count, const Bitset* among) noexcept nogil
