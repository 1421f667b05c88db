"""Rows of float64 as one or two digits an entry, without Python's integers. See digits.py."""

import numpy as np

from libc.math cimport fabs, frexp, ldexp
from libc.stdint cimport int64_t
from libc.stdlib cimport llabs

from capacity.engines.core._kernels cimport leading_zeros, lowest_bit
from capacity.engines.core._rows cimport DIGIT_BITS, LEAD_BITS


cdef int64_t gcd(int64_t a, int64_t b) noexcept nogil:
    """By Stein's method, which needs no division."""
    cdef int twos
    a, b = llabs(a), llabs(b)
    if not a or not b:
        return a | b
    twos, a = lowest_bit(a | b), a >> lowest_bit(a)
    while b:
        b >>= lowest_bit(b)
        a, b = min(a, b), llabs(a - b)
    return a << twos


def split_floats(const double[:, ::1] G):
    """The digits of a, with b left zero, and each row's scale; or None if two digits are too few.

    A scale is (shift, divisor, lift, parity): in units of the leading digit, a is
    g·2^shift / divisor·2^lift. If a needs one digit, then a / 2^lift are coprime integers whose
    sum has that parity; else the parity is None.
    """
    cdef Py_ssize_t row, j, N = G.shape[1]
    result = np.zeros((G.shape[0], 2, N + 1), dtype=np.int64)
    cdef int64_t[:, :, ::1] digits = result
    cdef int64_t divisor, fractions, total, lead, bits
    cdef double largest, scaled, half, rest
    cdef int shift, lift
    cdef bint fits
    cdef list scales = []
    for row in range(G.shape[0]):
        largest, fractions, bits, divisor, total, fits = 0, 0, 0, 0, 0, True
        for j in range(N):
            largest = max(largest, fabs(G[row, j]))
        frexp(largest, &shift)
        shift = LEAD_BITS - shift
        half, rest = ldexp(1, shift // 2), ldexp(1, shift - shift // 2)  # 2^shift may overflow
        for j in range(N):
            scaled = G[row, j] * half * rest
            # An entry of at least 2^(52 − DIGIT_BITS) has all its 53 bits within two digits.
            fits &= fabs(scaled) >= 2.0 ** (52 - DIGIT_BITS) or G[row, j] == 0
            lead = digits[row, 0, j] = <int64_t>scaled
            digits[row, 1, j] = <int64_t>((scaled - lead) * 2.0 ** DIGIT_BITS)
            fractions |= digits[row, 1, j]
            bits |= lead
        if not fits or not largest:
            scales.append(None)
        elif fractions:
            scales.append((shift, 1, 0, None))
        else:
            # These may be small integers in disguise, whose ties then cost nothing.
            for j in range(N):
                divisor = gcd(digits[row, 0, j], divisor)
                if divisor == bits & -bits:  # a power of two that divides every entry
                    break
            lift = leading_zeros(<int64_t>ldexp(largest, shift) // divisor) - (64 - LEAD_BITS)
            for j in range(N):
                lead = digits[row, 0, j]
                lead = lead // divisor if divisor & (divisor - 1) else lead >> lowest_bit(divisor)
                total += lead
                digits[row, 0, j] = lead * (<int64_t>1 << lift)
            scales.append((shift, divisor, lift, total & 1))
    return result, scales
