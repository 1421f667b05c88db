"""Expectations over a standard normal Z, and its upper tail Ψ without cancellation."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfcx

Array = NDArray[np.float64]

REACH = 10  # the density is below 10⁻²² beyond
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)


def normal_rule(centres: Array | float, width: float, *, even: bool = False) -> tuple[Array, Array]:
    """Nodes z and weights w with E f(Z) = Σ w f(z), for an f that turns within `width` of centres.

    Gauss–Legendre panels halve towards each centre, because Gauss–Hermite converges slowly on
    such an f. Each row of a 2-D `centres` gets its own rule. An even f needs only z > 0.
    """
    centres = np.atleast_1d(centres)
    batch = centres.shape[:-1]
    halves = 0.5 ** np.arange(1, 1 - math.floor(math.log2(min(width, 1))))
    graded = (centres[..., None] + np.r_[-halves, 0, halves]).reshape(*batch, -1)
    whole = np.arange(0 if even else -REACH, REACH + 1.0)
    edges = np.concatenate([np.broadcast_to(whole, (*batch, whole.size)), graded], axis=-1)
    edges = np.sort(edges.clip(whole[0], whole[-1]))[..., None]
    radius = np.diff(edges, axis=-2) / 2
    z = edges[..., 1:, :] + radius * (_NODES - 1)
    w = radius * _WEIGHTS * np.exp(-z * z / 2) * (1 + even) / math.sqrt(2 * math.pi)
    return z.reshape(*batch, -1), w.reshape(*batch, -1)


def hazard(u: Array) -> Array:
    """ℰ(u) = φ(u)/Ψ(u), the mean of Z given Z > u."""
    return math.sqrt(2 / math.pi) / erfcx(u / math.sqrt(2))


def overshoot(u: Array) -> tuple[Array, Array]:
    """The mean ℰ(u) − u and the variance 1 − ℰ′(u) of Z − u, given Z > u."""
    mean = hazard(u) - u
    variance = 1 - (u + mean) * mean
    # Both differences cancel in the far tail, where Laplace's continued fraction is quick.
    far = u > 20
    tail, rest = u[far], np.zeros(np.count_nonzero(far))
    for k in range(10, 1, -1):
        rest = k / (tail + rest)
    mean[far] = 1 / (tail + rest)
    variance[far] = mean[far] * (rest - mean[far])
    return mean, variance


def scaled_log_tail(u: Array) -> Array:
    """log Ψ(u) + u²/2."""
    scaled, square = erfcx(np.abs(u) / math.sqrt(2)) / 2, u * u / 2
    return np.where(u > 0, np.log(scaled), square + np.log1p(-scaled * np.exp(-square)))
