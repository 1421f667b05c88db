"""The structures and vector loops of capacity/simd, where they are described."""

from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint32_t, uint64_t


cdef extern from "kernels.h" nogil:
    enum: INNER_SPINS, BITS, WORDS, BLOCK_SPINS, MAX_OUTER_SPINS, BUCKET_BITS, KERNEL_COUNT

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

    enum: MAX_FREE, MAX_CONSTRAINTS, NODE_ROOM, SPIN_FIELDS, Y_BITS, C_SHIFT

    ctypedef struct Relaxation:
        int16_t[1][MAX_FREE][2] by_rows
        int16_t[1][MAX_CONSTRAINTS][2] by_columns
        int32_t pairs
        int16_t most_lambda

    ctypedef struct PairStep:
        int16_t[2] column, gain, lift, kick

    ctypedef struct Level:
        uint32_t[1][NODE_ROOM] nodes
        PairStep* steps
        int32_t size, free, looseness
        int16_t keep, pull
        int16_t[2] last_weights

    ctypedef struct Kernel:
        const char* name
        int lanes
        void (*fill_table)(Table*, const int64_t*, int) noexcept nogil
        void (*sieve)(const Table*, int32_t, Block*) noexcept nogil
        void (*expand)(const Relaxation*, Level*, Level*) noexcept nogil

    const Kernel* KERNELS
    bint kernel_runs_here(int kernel)

    int lowest_bit "__builtin_ctzll"(uint64_t)
    int leading_zeros "__builtin_clzll"(uint64_t)
