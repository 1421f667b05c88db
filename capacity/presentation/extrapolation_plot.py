"""The figure of an extrapolation: the fits against 1/N, their residuals and their limits."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from capacity.analysis.extrapolation import Extrapolation
from capacity.analysis.fits import Fit
from capacity.presentation.panels import THEORY, theory_label, title
from capacity.presentation.style import COLOURS, label_axes, new_figure

MARKERS = "osD^v><P"
ABOVE: dict[str, Any] = {"frameon": False, "loc": "lower center", "bbox_to_anchor": (0.5, 1)}


def extrapolation_figure(result: Extrapolation) -> Figure:
    figure = new_figure(11, 6)
    verdict = f"$M_N/N$ → {result.quote()}" if result.headline else "no estimate from these trials"
    figure.suptitle(f"{title(result.series)}:  {verdict}", fontsize=13)
    if result.fits:
        grid = figure.add_gridspec(2, 2, width_ratios=[2.4, 1], height_ratios=[2.6, 1])
        means = figure.add_subplot(grid[0, 0])
        _draw_residuals(result, figure.add_subplot(grid[1, 0], sharex=means))
        _draw_limits(result, figure.add_subplot(grid[:, 1]))
    else:
        means = figure.subplots()
    least = min((fit.min_N for fit, _ in _styled(result)), default=0)
    _draw_means(result, means, least)
    means.legend(ncols=3, **ABOVE)
    label_axes(means, "" if result.fits else "$1/N$", "mean of $M_N/N$")

    # Small sizes squeeze the large ones, where the forms part, into a corner.
    if least and (large := result.points["N"].max() // 3) > 2 * least:
        rising = result.points["capacity"].iloc[0] > result.points["capacity"].iloc[-1]
        inset = means.inset_axes((0.09, 0.52 if rising else 0.09, 0.42, 0.45))
        _draw_means(result, inset, large)
        inset.tick_params(labelsize=8)
    return figure


def _styled(result: Extrapolation) -> Iterator[tuple[Fit, dict[str, Any]]]:
    """The fits to show, each with its marker. The headline's is filled, and lies on top."""
    for place, fit in enumerate(result.votes or result.leading_fits()):
        colour = COLOURS[place % len(COLOURS)]
        face, layer = (colour, 3) if fit is result.headline else ("none", 2)
        yield fit, {"marker": MARKERS[place], "c": colour, "mfc": face, "ls": "", "zorder": layer}


def _draw_means(result: Extrapolation, axes: Axes, least: int) -> None:
    for fit, style in _styled(result):
        sizes = np.geomspace(max(fit.min_N, least), 10**6, 400)
        if result.series.parity:  # Then the margin is defined only at whole N of that parity.
            sizes = np.unique(sizes + (fit.min_N - sizes) % 2).round()
        width = 2 if fit is result.headline else 1
        axes.plot(1 / sizes, fit.at(sizes), c=style["c"], lw=width, zorder=style["zorder"])
    for rows, face, name in (
        (result.points, "black", "mean ± standard error"),
        (result.left_out, "white", "not fitted"),
    ):
        if not (points := rows[rows["N"] >= least]).empty:
            mean = 1 / points["N"], points["capacity"], points["capacity_error"]
            axes.errorbar(*mean, fmt="o", ms=4, c="black", mfc=face, lw=1, label=name, zorder=4)
    if (alpha_star := result.series.theory()) is not None:
        axes.axhline(alpha_star, label=theory_label(alpha_star), **THEORY)
    axes.set_xlim(left=0)


def _draw_residuals(result: Extrapolation, axes: Axes) -> None:
    for fit, style in _styled(result):
        points = result.points[result.points["N"] >= fit.min_N]
        pulls = (points["capacity"] - fit.at(points["N"])) / points["capacity_error"]
        axes.plot(1 / points["N"], pulls, ms=4, **style)
    axes.axhspan(-2, 2, color="0.95", zorder=0)
    axes.axhline(0, color="0.5", lw=1)
    label_axes(axes, "$1/N$", "residual / error")


def _draw_limits(result: Extrapolation, axes: Axes) -> None:
    names = []
    for place, (fit, style) in enumerate(_styled(result)):
        axes.errorbar(fit.alpha, place, xerr=fit.stat_error, **style)
        form = re.sub(r"\^([\d.]+)", r"^{\1}", fit.name).replace("log", r"\log")
        role = "headline: " if fit is result.headline else ""
        names.append(f"{role}${form}$\nN ≥ {fit.min_N}, p = {fit.p_value:.2f}")
    if result.headline:
        band = result.alpha - result.total_error, result.alpha + result.total_error
        axes.axvspan(*band, color="0.9", zorder=0, label="headline ± total error")
        axes.legend(**ABOVE)
    if (alpha_star := result.series.theory()) is not None:
        axes.axvline(alpha_star, **THEORY)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.locator_params(axis="x", nbins=4)
    label_axes(axes, "limit ± statistical error", "")
