"""The enumerator's tables, with a counter for each configuration in place of its one bit."""

cimport cython
from libc.stdint cimport int8_t, int64_t, uint64_t

from capacity._enumerate cimport Enumerator
from capacity.engines.core._rows cimport MAX_N
from capacity.engines.enumerator._counters cimport BitCounter
from capacity.engines.enumerator._tables cimport LOOK_UP, Doubt, Table


@cython.final
cdef class ViolationCounter(Enumerator):
    """`counts[e]` configurations fail e constraints, and the witness passes `best` of them.

    Half the blocks stand for their opposites. In the symmetric model −x fails as many as x. If
    every bound is zero (`unbiased`), it fails just the others, unless x ties with a row.
    """

    cdef BitCounter passes
    cdef Py_ssize_t constraints
    cdef bint unbiased, tied

    def __init__(self, rows, kernel, control, bint unbiased):
        super().__init__(rows, kernel, control)
        self.constraints, self.unbiased = rows.total * rows.sides, unbiased
        self.passes = BitCounter(self.constraints, kernel)
        self.choose_order()

    cdef int count_block(self, int64_t number) except -1 nogil:
        cdef bint paired = self.outer and (self.unbiased or self.rows.sides == 2)
        cdef const int64_t* passing
        if paired and number % 2:
            return 0
        passing = self.count_passes(number)
        self.record(passing, number, 1)
        if not paired:
            return 0
        if self.rows.sides == 2:
            return self.record(passing, number, 1)
        if not self.tied:
            return self.record(passing, number, -1)
        number ^= (<int64_t>1 << self.outer) - 1
        return self.record(self.count_passes(number), number, 1)

    cdef const int64_t* count_passes(self, int64_t number) except NULL nogil:
        cdef const Table* table
        cdef Py_ssize_t row
        cdef int side, j
        self.block.settings = self.block.size = 1 << self.middle
        self.passes.begin(self.block.size)
        self.tied = False
        for row in range(self.rows.total):
            for side in range(self.rows.sides):
                table = self.table_for(row, side)
                LOOK_UP[self.kernel](
                    table, self.threshold(table, number), self.block, self.passes.picks()
                )
                self.passes.add(table.at_least)
                for j in range(self.block.doubt_count):
                    self.settle(table, self.block.doubts + j, row, 1 - 2 * side, number)
                # A table without rounding lists no doubts, so its ties would go unseen.
                self.tied |= not table.doubt and not self.rows.digits(row)[self.N]
                self.spend(20 + 2 * self.block.size)
        return self.passes.finish(self.tables.at_least)

    cdef const uint64_t* living(self, const Table* table, const Doubt* doubt) noexcept nogil:
        return table.at_least[doubt.level].words

    cdef int test(
        self, Py_ssize_t row, int sign, const int8_t* x, int setting, int bit
    ) except -1 nogil:
        if not self.rows.satisfies(row, sign, x):
            self.passes.take_back(setting, bit)
        elif self.unbiased:
            self.tied |= self.rows.satisfies(row, -sign, x)
        return 0

    cdef int record(self, const int64_t* passing, int64_t number, int sign) except -1 nogil:
        """Add the block's counts, or with a sign of −1 those of its opposite."""
        cdef Py_ssize_t failed, passed
        for failed in range(self.constraints + 1):
            passed = self.constraints - failed if sign > 0 else failed
            self.add_count(failed, passing[passed])
            if passing[passed] and self.constraints - failed > self.best:
                self.take_witness(passed, self.constraints - failed, number, sign)
        return 0

    cdef void take_witness(
        self, int count, Py_ssize_t best, int64_t number, int sign
    ) noexcept nogil:
        cdef int8_t[MAX_N] x
        cdef int setting, bit, j
        for setting in range(self.block.size):
            bit = self.passes.find(setting, count, self.tables.at_least)
            if bit >= 0:
                self.decode(number, setting, bit, x)
                for j in range(self.N):
                    x[j] *= sign
                self.improve(best, x)
                return
