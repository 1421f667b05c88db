from capacity.engines.core._memory cimport Buffer
from capacity.engines.core._rows cimport MAX_N
from capacity.engines.lp._box cimport Box, Node


cdef struct Basis:
    int height, width
    int[MAX_N + 1] basic  # the variable of each row of the tableau; the first is t
    Py_ssize_t[MAX_N + 1] nonbasic  # that of each column: z_j is j, and surplus i is ~i
    double[MAX_N + 1] direction  # the sign of the step that each column's variable may take
    double[MAX_N + 1] z  # with t last
    double* tableau
    double* surplus


cdef class Simplex:
    cdef Box box
    cdef int n, stride
    cdef Py_ssize_t m
    cdef double* by_row
    cdef double* by_column
    cdef double* scale
    cdef double[MAX_N] heft  # each column's mean square
    cdef double[MAX_N + 1] moved
    cdef Basis[MAX_N + 2] bases
    cdef Buffer memory

    cdef void load(self) noexcept nogil
    cdef Basis* copy(self, int depth) noexcept nogil
    cdef int solve(self, Basis* basis, const Node* node, int most_pivots) noexcept nogil
    cdef bint survives(self, const Basis* basis, Node* node) noexcept nogil
    cdef void move(self, Basis* basis, int column, double step) noexcept nogil
    cdef void update_surplus(self, Basis* basis) noexcept nogil
    cdef void drop_column(self, Basis* basis, int column) noexcept nogil
    cdef void surplus_row(self, const Basis* basis, Py_ssize_t i, double* row) noexcept nogil
    cdef bint step(self, Basis* basis, const Node* node) noexcept nogil
    cdef int entering(
        self, Basis* basis, const Node* node, const double* row, double* need
    ) noexcept nogil
