"""The figure of an extrapolation: the fits against 1/N, their limits, and the residuals."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from capacity.analysis.extrapolation import Extrapolation
from capacity.analysis.fits import Fit
from capacity.presentation.panels import theory_label, title
from capacity.presentation.style import COLOURS, label_axes, new_figure

MARKERS = "osD^vP<X"


def extrapolation_figure(result: Extrapolation) -> Figure:
    figure = new_figure(11, 5.8)
    verdict = f"$M_N/N$ → {result.quote()}" if result.headline else "no estimate from these trials"
    figure.suptitle(f"{title(result.series)}:  {verdict}", fontsize=13)
    fits = list(result.votes) or result.leading_fits()
    if fits:
        grid = figure.add_gridspec(2, 2, width_ratios=[2.2, 1], height_ratios=[2.4, 1])
        means, limits = figure.add_subplot(grid[0, 0]), figure.add_subplot(grid[:, 1])
        _draw_fits(result, fits, means, figure.add_subplot(grid[1, 0], sharex=means), limits)
    else:
        means = figure.subplots()

    for points, face, name in (
        (result.points, "black", "mean ± standard error"),
        (result.left_out, "white", "too few trials to fit"),
    ):
        if not points.empty:
            mean = 1 / points["N"], points["capacity"], points["capacity_error"]
            means.errorbar(*mean, fmt="o", ms=4, c="black", mfc=face, lw=1, label=name, zorder=4)
    if (alpha_star := result.series.theory()) is not None:
        means.axhline(alpha_star, c="black", ls="--", lw=1, label=theory_label(alpha_star))
        if fits:
            limits.axvline(alpha_star, c="black", ls="--", lw=1)
    means.set_xlim(left=0)
    means.legend(frameon=False)
    label_axes(means, "" if fits else "$1/N$", "mean of $M_N/N$")
    return figure


def _draw_fits(
    result: Extrapolation, fits: list[Fit], means: Axes, residuals: Axes, limits: Axes
) -> None:
    for place, fit in enumerate(fits):
        colour, marker = COLOURS[place % len(COLOURS)], MARKERS[place]
        headline = fit is result.headline
        # Steps of two keep the parity, on which a Rademacher margin depends.
        sizes = fit.min_N + 2 * np.unique(np.geomspace(1, 10**5, 400).astype(int) - 1)
        means.plot(1 / sizes, fit.at(sizes), c=colour, lw=2 if headline else 1, zorder=2 + headline)

        points = result.points[result.points["N"] >= fit.min_N]
        pulls = (points["capacity"] - fit.at(points["N"])) / points["capacity_error"]
        face = colour if headline else "none"
        residuals.plot(
            1 / points["N"], pulls, marker, c=colour, mfc=face, ms=4, zorder=2 + headline
        )
        limits.errorbar(fit.alpha, place, xerr=fit.stat_error, fmt=marker, c=colour, mfc=face)

    if result.headline:
        band = result.alpha - result.total_error, result.alpha + result.total_error
        limits.axvspan(*band, color="0.9", zorder=0, label="estimate ± total error")
        limits.legend(frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1))
    names = [f"{fit.form}\nN ≥ {fit.min_N}, p = {fit.p_value:.2f}" for fit in fits]
    limits.set_yticks(range(len(fits)), names, fontsize=9)
    for name, fit in zip(limits.get_yticklabels(), fits, strict=True):
        name.set_fontweight("bold" if fit is result.headline else "normal")
    limits.set_ylim(len(fits) - 0.5, -0.5)
    limits.locator_params(axis="x", nbins=4)
    residuals.axhspan(-2, 2, color="0.95", zorder=0)
    residuals.axhline(0, color="0.5", lw=1)
    label_axes(residuals, "$1/N$", "residual / error")
    label_axes(limits, "limit ± statistical error", "")
