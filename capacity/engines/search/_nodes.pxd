from libc.stdint cimport int16_t, int32_t, uint32_t


cdef extern from "search/nodes.h" nogil:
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

    void (*EXPAND[1])(const Relaxation*, Level*, Level*) noexcept nogil
