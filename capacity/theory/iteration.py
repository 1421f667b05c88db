"""Approximate message passing: iteration (16), and the adaptive form that solves (15)."""

import math
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from scipy.special import chdtr

from capacity.errors import InputError
from capacity.model.experiment import Kappa, parse_kappa
from capacity.model.patterns import MatrixLike, as_patterns
from capacity.progress import Progress
from capacity.theory.evolution import predicted_gradients
from capacity.theory.gaussian import Array
from capacity.theory.replica import FixedPoint, fixed_point
from capacity.theory.sites import force, force_slope
from capacity.theory.tap import LEAST_VARIANCE, check_size, spin_variance, tap_free_energy

STEPS = 2000
LEAST_UNDAMPED_N = 1000  # smaller matrices now and then cycle without damping
TOLERANCE = 1e-13  # on the change of (m, n) in a step, relative to its length plus √N
LEAST_SWING = 1e-6  # likewise; a smaller change to and fro may still be dying out
SOLVED = 1e-8  # on |∇ℱ|/√N


@dataclass(frozen=True)
class AmpRun:
    """The last iterate (m = th ḣ, n), and one row of `history` for each step.

    `outcome` is "converged", "diverged" (q reached 1), "cycled" (between two points) or "step
    limit". Iteration (16) converges to a point that does not solve (15), so `solves_tap` is
    separate. `free_energy` is ℱ/N.
    """

    N: int
    rows: int
    kappa: float
    adaptive: bool
    damping: float
    rescaled: bool
    outcome: str
    solves_tap: bool
    free_energy: float
    h_dot: Array
    n: Array
    history: pd.DataFrame

    def __repr__(self) -> str:
        end = f"{self.outcome} after {len(self.history)} steps, solves_tap={self.solves_tap}"
        start = f"N={self.N}, rows={self.rows}, kappa={self.kappa:g}"
        return f"AmpRun({start}, {end}, free_energy={self.free_energy:.6g})"

    @property
    def m(self) -> Array:
        return np.tanh(self.h_dot)

    @property
    def converged(self) -> bool:
        return self.outcome == "converged"

    @property
    def title(self) -> str:
        method = "Adaptive AMP" if self.adaptive else "Iteration (16)"
        return f"{method}, N = {self.N}, M = {self.rows}, κ = {self.kappa:g}"


def standardise(G: MatrixLike, kappa: Kappa) -> tuple[Array, Array, bool]:
    """A = G/√N, each row's margin, and whether the rows had to be rescaled.

    TAP assumes entries of variance 1. Where the rows' lengths rule that out, each row and its
    margin are divided by the same factor, which leaves the solutions as they were.
    """
    matrix = np.asarray(as_patterns(G), dtype=float)
    rows, N = matrix.shape
    check_size(N, rows)
    scales = np.hypot.reduce(np.abs(matrix), axis=1) / math.sqrt(N)
    for row in np.flatnonzero((scales < 1e-150) | (scales > 1e150))[:1]:
        raise InputError(f"AMP cannot use row {row + 1}: it is zero, or its size is past 1e±150")
    chances = np.r_[chdtr(N, N * scales**2), chdtr(rows * N, N * (scales @ scales))]
    rescaled = bool(np.minimum(chances, 1 - chances).min() < 1e-12)
    if not rescaled:
        scales[:] = 1
    margins = float(parse_kappa(kappa)) / scales
    if np.abs(margins).max() > 1e6:
        raise InputError(f"AMP needs |kappa| below a million times the entries' size, not {kappa}")
    return matrix / (math.sqrt(N) * scales[:, None]), margins, rescaled


def _iterates(
    A: Array, margins: Array, q: float, frozen: FixedPoint | None, damping: float
) -> Iterator[tuple[Array, Array]]:
    """(ḣᵏ, nᵏ⁻¹) for k = 1, 2, …. `frozen` fixes b and d, as in (16)."""
    rows, N = A.shape
    h_dot, n, keep = np.full(N, math.atanh(math.sqrt(q))), np.zeros(rows), 0.0
    while True:
        m, b = np.tanh(h_dot), frozen.b if frozen else spin_variance(h_dot)
        h_hat = A @ m - b * n
        d = frozen.d if frozen else force_slope(h_hat, margins, b).sum() / N
        # ḣ takes the undamped force, so that the damped n is its right Onsager term.
        pull = force(h_hat, margins, b)
        n = keep * n + (1 - keep) * pull
        h_dot = keep * h_dot + (1 - keep) * (pull @ A - d * m)
        keep = damping
        yield h_dot, n


def _measure(A: Array, margins: Array, h_dot: Array, n: Array) -> dict[str, float]:
    m, N = np.tanh(h_dot), len(h_dot)
    value, by_m, by_n = tap_free_energy(A, h_dot, n, margins)
    gradient = math.sqrt((by_m @ by_m + by_n @ by_n) / N)
    return {"q": m @ m / N, "psi": n @ n / N, "free_energy": value / N, "gradient": gradient}


def _ending(h_dot: Array, states: Sequence[Array]) -> str | None:
    """The outcome, if the last three values of (m, n) show one."""
    if spin_variance(h_dot) == LEAST_VARIANCE:
        return "diverged"
    size = np.linalg.norm(states[2]) + math.sqrt(len(h_dot))
    in_two_steps, in_one = (np.linalg.norm(states[2] - states[k]) / size for k in (0, 1))
    if in_one < TOLERANCE:
        return "converged"
    return "cycled" if in_two_steps < TOLERANCE and in_one > LEAST_SWING else None


def common_point(margins: Array, N: int) -> FixedPoint:
    """The fixed point at the matrix's density, and the rows' mean margin."""
    return fixed_point(len(margins) / N, f"{margins.mean():.15g}")


def _beside_theory(history: pd.DataFrame, point: FixedPoint | None, damping: float) -> pd.DataFrame:
    """Puts state evolution after each measured column. Its gradient is that of undamped steps."""
    values: list[float | list[float]] = [math.nan] * 4
    if point:
        gradients = math.nan if damping else list(islice(predicted_gradients(point), len(history)))
        values = [point.q, point.psi, point.entropy, gradients]
    for place, (name, value) in enumerate(zip(history.columns[1:5], values, strict=True), 1):
        history.insert(2 * place, f"se_{name}", value)
    return history


def amp(
    G: MatrixLike,
    kappa: Kappa = 0,
    *,
    adaptive: bool = True,
    damping: float | None = None,
    steps: int = STEPS,
    planted: Array | None = None,
    progress: Progress | None = None,
) -> AmpRun:
    """Runs AMP on the patterns G at the margin `kappa`, for at most `steps` steps.

    The adaptive form takes b and d from the iterates; `adaptive=False` is iteration (16). `damping`
    is the share of the old iterate that a step keeps; unset, ½ if adaptive and N < 1000, else 0.
    The history's `se_` columns are state evolution, and NaN where that has nothing to say. Given a
    `planted` m, its `distance` column is the root-mean-square distance to that. `progress(fraction,
    text)` is called now and then.
    """
    if damping is not None and not 0 <= damping < 1:
        raise InputError(f"damping must be at least 0 and below 1, not {damping}")
    if steps < 1:
        raise InputError(f"steps must be at least 1, not {steps}")
    A, margins, rescaled = standardise(G, kappa)
    rows, N = A.shape
    if damping is None:
        damping = 0.5 if adaptive and N < LEAST_UNDAMPED_N else 0
    point = None
    with suppress(InputError) if adaptive else nullcontext():
        point = common_point(margins, N)

    iterates = _iterates(A, margins, point.q if point else 0, None if adaptive else point, damping)
    history, states = [], [np.full(N + rows, math.inf)] * 2
    for step, (h_dot, n) in enumerate(islice(iterates, steps), 1):
        m, last = np.tanh(h_dot), _measure(A, margins, h_dot, n)
        distance = {} if planted is None else {"distance": math.dist(m, planted) / math.sqrt(N)}
        history.append({"step": step} | last | distance)
        if progress:
            progress(0, f"Step {step}, gradient {last['gradient']:.1e}")
        states = [*states[-2:], np.r_[m, n]]
        if ending := _ending(h_dot, states):
            break
    # State evolution speaks of one margin for all rows.
    table = _beside_theory(pd.DataFrame(history), None if np.ptp(margins) else point, damping)
    setting = N, rows, float(parse_kappa(kappa)), adaptive, damping, rescaled
    outcome, solved = ending or "step limit", last["gradient"] < SOLVED
    return AmpRun(*setting, outcome, solved, last["free_energy"], h_dot, n, table)
