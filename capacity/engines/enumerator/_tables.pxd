from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t


cdef extern from "enumerator/tables.h" nogil:
    enum: INNER_SPINS, BITS, WORDS, BLOCK_SPINS, MAX_OUTER_SPINS, BUCKET_BITS

    ctypedef struct Bitset:
        uint64_t* words

    ctypedef struct Table:
        Bitset* at_least
        int32_t* levels
        int32_t* middle
        int32_t* outer
        int32_t bound, doubt, bucket_shift, top
        int64_t constraint

    ctypedef struct Doubt:
        int32_t setting, level, threshold

    ctypedef struct Block:
        Bitset* alive
        uint8_t* setting
        Doubt* doubts
        int32_t settings, size, doubt_count, fresh
        int64_t solutions

    void (*FILL_TABLE[1])(Table*, const int64_t*, int) noexcept nogil
    void (*SIEVE[1])(const Table*, int32_t, Block*) noexcept nogil
