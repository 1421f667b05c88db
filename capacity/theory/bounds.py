"""Capacities in closed form."""

import math

from capacity.errors import InputError
from capacity.model.experiment import Kappa, parse_kappa, parse_model

LARGEST_KAPPA = 30  # a little further, the chance that a row fails underflows


def _checked(kappa: Kappa) -> float:
    value = float(parse_kappa(kappa))
    if abs(value) > LARGEST_KAPPA:
        raise InputError(f"closed-form capacities need |kappa| ≤ {LARGEST_KAPPA}, not {kappa}")
    return value


def log_pass_probability(kappa: Kappa, model: str = "halfspace") -> float:
    """log p, where p is the chance that a given x satisfies one Gaussian row."""
    scaled = _checked(kappa) / math.sqrt(2)
    if parse_model(model) == "halfspace":
        passes, fails = math.erfc(scaled) / 2, math.erfc(-scaled) / 2
    elif scaled > 0:
        passes, fails = math.erf(scaled), math.erfc(scaled)
    else:
        raise InputError(f"the symmetric model has a capacity only for kappa > 0, not {kappa}")
    return math.log(passes) if passes < fails else math.log1p(-fails)


def annealed_capacity(kappa: Kappa = 0, model: str = "halfspace") -> float:
    """The α at which E Z = 2^N p^(αN) falls to 1: an upper bound, sharp for the symmetric model.

    p is the chance that an x satisfies a Gaussian row of this `model` at the margin `kappa`.
    """
    return -math.log(2) / log_pass_probability(kappa, model)


def gardner_capacity(kappa: float) -> float:
    """1/E (κ − Z)₊², for either sign of κ."""
    density = math.exp(-kappa * kappa / 2) / math.sqrt(2 * math.pi)
    return 1 / ((1 + kappa * kappa) * math.erfc(-kappa / math.sqrt(2)) / 2 + kappa * density)


def spherical_capacity(kappa: Kappa = 0) -> float:
    """The capacity at the margin `kappa` when x may lie anywhere on the sphere |x|² = N."""
    value = _checked(kappa)
    if value < 0:
        raise InputError(f"the spherical capacity is known only for kappa ≥ 0, not {kappa}")
    return gardner_capacity(value)
