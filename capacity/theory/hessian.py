"""The Hessian (24) of the TAP free energy at the point that AMP finds, and its spectrum."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from capacity.errors import InputError
from capacity.model.patterns import MatrixLike
from capacity.progress import Progress
from capacity.theory.criteria import concavity
from capacity.theory.gaussian import Array, hazard, overshoot
from capacity.theory.iteration import AmpRun, common_point, standardise
from capacity.theory.sites import sech2
from capacity.theory.tap import spin_variance

LARGEST_N = 5000  # the time grows as N³, and memory as N²
STIFF = 1e8  # where the errors of keeping a spin and of setting it apart are alike


def check_hessian_size(N: int) -> None:
    if N > LARGEST_N:
        raise InputError(f"the Hessian's spectrum is limited to N ≤ {LARGEST_N}, not N = {N}")


def tap_hessian(
    A: Array, h_dot: Array, n: Array, kappa: Array | float = 0.0
) -> tuple[Array, Array]:
    """The bulk of (24) and its part of rank two, which sum to it, for A = G/√N, at m = th ḣ.

    (24) is ∇ₘₘℱ − ∇ₘₙℱ (∇ₙₙℱ)⁻¹ ∇ₙₘℱ, the Hessian in m when n keeps ℱ at its minimum. The part of
    rank two arises because b depends on m. `h_dot`, `n` and `kappa` are as in `tap_free_energy`.
    """
    m, b, N = np.tanh(h_dot), spin_variance(h_dot), len(h_dot)
    u = (kappa - A @ m + b * n) / math.sqrt(b)
    e, (mean, variance) = hazard(u), overshoot(u)  # the variance is 1 + bF′
    e1 = e * mean
    e2 = e1 * mean - e * variance
    e3 = e2 * (mean + e) - 2 * e1 * variance
    gap, F1, F2, F3 = e / math.sqrt(b) - n, -e1 / b, e2 / b**1.5, -e3 / b**2

    weighted = A * np.sqrt(-F1 / variance)[:, None]
    bulk = -(weighted.T @ weighted)
    bulk[np.diag_indices(N)] -= 1 / sech2(h_dot) + (F1.sum() + gap @ gap) / N
    along_m = F3 + 2 * F1**2 + 4 * gap * (F2 + F1 * gap)
    along_m -= (b * F2 + 2 * gap * variance) ** 2 / (b * variance)
    half = np.outer(along_m.sum() / (2 * N) * m - (F2 / variance) @ A, m / N)
    return bulk, half + half.T


def _eigenvalues(H: Array) -> Array:
    """Rising, and each to about 10⁻⁷ of its size or of 1.

    The diagonal has −1/(1 − m²), which can pass −10²⁰, and LAPACK errs by 10⁻¹⁶ of the largest
    entry. A spin with so large an entry all but decouples, and the entry is its eigenvalue.
    """
    stiff = H.diagonal() < -STIFF
    return np.sort(np.r_[H.diagonal()[stiff], np.linalg.eigvalsh(H[np.ix_(~stiff, ~stiff)])])


@dataclass(frozen=True)
class Spectrum:
    """The `eigenvalues` of (24) and those of its `bulk`, each rising.

    `lambda0` is the bulk's top as N → ∞ at this density, and NaN where the theory has no value.
    """

    eigenvalues: Array
    bulk: Array
    lambda0: float

    def __repr__(self) -> str:
        tops = f"bulk_top={self.bulk_top:.6g}, lambda0={self.lambda0:.6g}"
        return f"Spectrum(N={len(self.bulk)}, {tops}, outliers={self.outliers})"

    @property
    def top(self) -> float:
        return float(self.eigenvalues[-1])

    @property
    def bulk_top(self) -> float:
        return float(self.bulk[-1])

    @property
    def outliers(self) -> Array:
        """What the part of rank two lifts above the bulk, which has no lower edge as N → ∞."""
        return self.eigenvalues[self.eigenvalues > self.bulk_top + 1e-7]

    def histogram(self, bins: int) -> tuple[NDArray[np.intp], Array]:
        """Counts and edges of equal bins over the bulk's upper half. The lower is a long tail."""
        return np.histogram(self.bulk[len(self.bulk) // 2 :], bins)


def hessian_spectrum(G: MatrixLike, run: AmpRun, progress: Progress | None = None) -> Spectrum:
    """The spectrum of the TAP Hessian (24) where `run`, a run of `amp` on the patterns G, ended.

    `progress` is called with the fraction done and a line of text.
    """
    check_hessian_size(run.N)
    A, margins, _ = standardise(G, run.kappa)
    if A.shape != (run.rows, run.N) or run.outcome == "diverged":
        raise InputError("the Hessian needs a run of AMP on this matrix that did not diverge")
    bulk, low_rank = tap_hessian(A, run.h_dot, run.n, margins)
    lambda0 = math.nan
    with suppress(InputError):
        if not np.ptp(margins):
            lambda0 = concavity(common_point(margins, run.N))["lambda0"]
    spectra = []
    for done, matrix in enumerate((bulk + low_rank, bulk)):
        if progress:
            progress(done / 2, "Finding eigenvalues")
        spectra.append(_eigenvalues(matrix))
    return Spectrum(spectra[0], spectra[1], lambda0)
