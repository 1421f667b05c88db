"""A ceiling on M_N from rows of small integers, whose ties can hide a contradiction.

With Σx ≥ 0 and Σx ≤ 0 at odd N, the search meets a vast number of near misses and refutes each
late. Such rows take few distinct fields, so following the fields is quick where following the
configurations is not. All arithmetic here is on integers.
"""

import math
import sys
from decimal import Decimal

import numpy as np

from capacity.model.experiment import Model
from capacity.model.patterns import Patterns, integer_constraint

# For each direction a, the least and the most that a·x may be.
Ranges = dict[tuple[int, ...], tuple[int, int]]

MOST_ROWS = 1000
MOST_REACH = 2**14
# Ordinary rows pass these within a few spins, so that giving up is quick.
MOST_STATES = 100_000
MOST_STATES_IN_ALL = 3_000_000


def _follow_fields(ranges: Ranges, budget: int) -> tuple[bool, int]:
    """Whether the ranges are refuted, and how much of the budget of states is left."""
    A = np.array(list(ranges))
    A = A[:, np.lexsort(A * np.where(A[0] < 0, -1, 1))]  # like columns together keep states few
    least, most = np.array(list(ranges.values())).T
    reach = np.abs(A).sum(axis=1)
    offset, shape = reach.copy(), (2 * reach + 1).tolist()
    if math.prod(shape) >= 2**62:
        return False, 0
    fields = np.zeros((1, len(A)), dtype=np.int64)
    for column in A.T:
        reach -= np.abs(column)
        fields = np.concatenate([fields - column, fields + column])
        fields = fields[((fields + reach >= least) & (fields - reach <= most)).all(axis=1)]
        keys = np.ravel_multi_index(tuple((fields + offset).T), shape)
        fields = fields[np.unique(keys, return_index=True)[1]]
        budget = budget - len(keys) if len(fields) <= MOST_STATES else 0
        if not len(fields) or budget <= 0:
            break
    return not len(fields), budget


def tie_ceiling(G: Patterns, kappa: Decimal, model: Model) -> int:
    """A number of rows that M_N is proved not to exceed, or sys.maxsize."""
    ranges: Ranges = {}
    small: Ranges = {}
    budget = MOST_STATES_IN_ALL
    for M, row in enumerate(G[:MOST_ROWS]):
        a, b = integer_constraint(row.tolist(), kappa, model)
        reach = sum(map(abs, a))
        least, most = max(b, -reach), min(-b, reach) if model == "symmetric" else reach
        direction = max(tuple(a), tuple(-entry for entry in a))
        if direction != tuple(a):
            least, most = -most, -least
        before = ranges.get(direction, (-reach, reach))
        least, most = ranges[direction] = max(least, before[0]), min(most, before[1])
        if least > most:
            return M
        if reach <= MOST_REACH and budget > 0 and (least, most) != before:
            small[direction] = least, most
            refuted, budget = _follow_fields(small, budget)
            if refuted:
                return M
    return sys.maxsize
