"""What must hold between the cells of a measurement's row, so that a damaged one is refused."""

import math
from collections.abc import Callable
from operator import mul
from typing import Any

from capacity.model.trials import Family

Cells = dict[str, Any]


def _margin(N: int, M: int, row: Cells) -> bool:
    return row["margin"] is not None


def _violations(N: int, M: int, row: Cells) -> bool:
    fewest = next((e for e, count in enumerate(row["counts"]) if count), None)
    return (len(row["counts"]), sum(row["counts"]), row["fewest"]) == (M + 1, 2**N, fewest)


def _geometry(N: int, M: int, row: Cells) -> bool:
    sizes, counts, distances = row["cluster_sizes"], row["cluster_counts"], row["distances"]
    Z, isolated = sum(map(mul, sizes, counts)), dict(zip(sizes, counts, strict=False)).get(1, 0)
    found = len(sizes), row["Z"], row["isolated"], len(distances), sum(distances)
    return found == (len(counts), Z, isolated, N + 1, math.comb(Z, 2)) and row["frozen"] in range(
        N + 1
    )


def _teacher(N: int, M: int, row: Cells) -> bool:
    M_T, first, counts = row["M_T"], row["counts_from"], row["counts"]
    if M_T is None or M_T < 1 or 0 in counts:
        return False
    length = 0 if first is None else max(0, M_T - first + 1)
    return len(counts) == len(row["distance_sums"]) == length and counts[-1:] in [(), (1,)]


_CHECKS: dict[str, Callable[[int, int, Cells], bool]] = {
    "margin": _margin,
    "violations": _violations,
    "geometry": _geometry,
    "teacher": _teacher,
}


def contradiction(what: str, family: Family, row: Cells) -> str | None:
    witness = row.get("witness", "u" * family.N) or ""
    if len(witness) != family.N or witness.strip("ud"):
        return f"the witness must be {family.N} letters, each u or d"
    if family.M is not None and family.M < 1:
        return "M must be at least 1"
    if what in _CHECKS and not _CHECKS[what](family.N, family.M or 0, row):
        return f"its cells do not fit together as the {what} of {family.size}"
    return None
