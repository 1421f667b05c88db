"""Figures of the tables that `summary`, `probability` and `entropy` return."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from capacity.analysis.selection import Series
from capacity.presentation.panels import THEORY, by_size, panel_rows, size_legend, theory_label
from capacity.presentation.style import COLOURS, label_axes
from capacity.theory import rs_entropy

ALPHA = r"$\alpha = M/N$"
VISIBLE_SHARE = 0.005


def summary_figure(table: pd.DataFrame) -> Figure:
    """The mean capacity with its quartiles, and the variance of M_N, against N."""
    figure, rows = panel_rows(table)
    for series, points, left, right in rows:
        N = points["N"]
        quartiles = points["q25"] / N, points["q75"] / N
        left.vlines(N, *quartiles, color="0.85", linewidth=6, label="middle half of the trials")
        mean = points["capacity"], points["capacity_error"]
        left.errorbar(N, *mean, fmt="o", ms=4, color=COLOURS[0], label="mean ± standard error")
        if (alpha_star := series.theory()) is not None:
            left.axhline(alpha_star, label=theory_label(alpha_star), **THEORY)
        left.legend(frameon=False)
        right.plot(N, points["variance"], "o", ms=4, color=COLOURS[0])
        right.set_ylim(0, 1.1 * np.nanmax([1, *points["variance"]]))
        label_axes(left, "$N$", "capacity $M_N/N$")
        label_axes(right, "$N$", "variance of $M_N$")
        for axes in (left, right):
            axes.set_xlim(0, 1.05 * N.max() + 1)
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 4, 8]))
    return figure


def probability_figure(table: pd.DataFrame) -> Figure:
    """Whole curves (`probability` with no α) with their intervals, and their collapse."""
    figure, rows = panel_rows(table)
    for series, curves, left, right in rows:
        alpha_star = series.theory()
        # The symmetric model's window is a few rows wide at any N; the half-space's is √N rows.
        power, scale = (1, "N") if series.experiment.model == "symmetric" else (0.5, r"\sqrt{N}")
        for N, curve, colour in by_size(curves):
            alpha, p = curve["alpha"], curve["p"]
            left.step(alpha, p, where="pre", color=colour, linewidth=1.3, label=f"$N$ = {N}")
            band = curve["low"], curve["high"]
            left.fill_between(alpha, *band, step="pre", color=colour, alpha=0.25, linewidth=0)
            if alpha_star is not None:
                # A step covers ((M − 1)/N, M/N]. Its middle does not drift with N as its ends do.
                x = (alpha - 0.5 / N - alpha_star) * N**power
                right.plot(x, p, ".-", color=colour, linewidth=1, ms=4, label=f"$N$ = {N}")
                right.fill_between(x, *band, color=colour, alpha=0.25, linewidth=0)

        falling = curves[curves["p"].between(VISIBLE_SHARE, 1 - VISIBLE_SHARE)]
        if falling["alpha"].nunique() > 1:
            left.set_xlim(0, falling["alpha"].max())
        label_axes(left, r"$\alpha$", r"$P(M_N/N \geq \alpha)$")
        if alpha_star is None:
            right.remove()
            size_legend(left)
            continue
        left.axvline(alpha_star, **THEORY)
        left.set_xlim(right=max(left.get_xlim()[1], 1.05 * alpha_star))
        right.axvline(0, label=theory_label(alpha_star).replace(", ", ",\n"), **THEORY)
        if not falling.empty:
            reach = ((falling["alpha"] - alpha_star).abs() * falling["N"] ** power).max() + 0.1
            right.set_xlim(-reach, reach)
        right.sharey(left)
        label_axes(right, rf"$(\alpha - \alpha_\star)\,{scale}$, at the middle of each step", "")
        size_legend(right)
    return figure


def entropy_figure(table: pd.DataFrame) -> Figure:
    """The mean of log Z / N beside the annealed line, and the share of instances with Z = 0."""
    figure, rows = panel_rows(table)
    for series, curves, left, right in rows:
        for N, curve, colour in by_size(curves):
            alpha = curve["alpha"]
            mean = curve["entropy"], curve["stderr"]
            left.errorbar(alpha, *mean, fmt=".-", color=colour, linewidth=1, ms=4)
            right.plot(alpha, curve["empty"], ".-", color=colour, ms=4, label=f"$N$ = {N}")
        # With Rademacher rows the annealed line depends on N.
        for _, curve, colour in by_size(curves):
            own = series.experiment.disorder == "rademacher"
            (line,) = left.plot(curve["alpha"], curve["annealed"], ":", c=colour if own else "k")
        line.set_label(r"annealed, $\log \mathrm{E}\,Z\,/\,N$")
        _draw_theory(series, left, right)
        left.set_ylim(0, 0.72)
        left.legend(frameon=False)
        right.set_ylim(-0.03, 1.03)
        right.sharex(left)
        if not (alive := curves["alpha"][curves["empty"] < 1 - VISIBLE_SHARE]).empty:
            left.set_xlim(0, alive.max() + 0.2)
        label_axes(left, ALPHA, r"mean of $\log Z\,/\,N$ where $Z > 0$")
        label_axes(right, ALPHA, "share of instances with $Z = 0$")
        size_legend(right)
    return figure


def _draw_theory(series: Series, entropy: Axes, share: Axes) -> None:
    if (alpha_star := series.theory()) is None:
        return
    share.axvline(alpha_star, label=theory_label(alpha_star).replace(", ", ",\n"), **THEORY)
    if series.experiment.model == "halfspace":
        alphas = np.linspace(0, alpha_star, 25)
        limit = rs_entropy(alphas, series.experiment.kappa)
        entropy.plot(alphas, limit, label=r"replica symmetric, $N = \infty$", **THEORY)
