"""The paper's Figure 1, with S⋆ and the ridge beneath it."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from capacity.presentation.style import COLOURS, label_axes, new_figure
from capacity.progress import Progress
from capacity.theory.landscape import FUNCTIONALS, ROUND_OFF, Landscape, Window, landscape_grid

NAMES = {"S_star": r"$\mathcal{S}_\star$", "S_bar": r"$\overline{\mathcal{S}}_\star$"}
CUT = -0.01  # the level at which the paper's second panel stops
HALF_DECADES = (-30, -10, -3, -1, -0.3, -0.1, -0.03, -0.01, -0.003, -0.001, 0)
GREY = "0.85"


def _draw_map(axes: Axes, grid: pd.DataFrame, column: str, title: str, *, cut: bool) -> None:
    """Contours of one column: evenly spaced down to CUT, or by half-decades all the way."""
    table = grid.pivot(index="y", columns="x", values=column)
    x, y, values = table.columns, table.index, table.to_numpy()
    levels = list(np.linspace(CUT, 0, 11) if cut else HALF_DECADES)
    colours = list(colormaps["viridis"](np.linspace(0, 1, len(levels) - 1)))
    if values.max() > ROUND_OFF:
        levels.append(values.max())
        colours.append(COLOURS[3])
    filled = axes.contourf(x, y, values.clip(HALF_DECADES[0]), levels, colors=colours)
    axes.figure.colorbar(filled, ax=axes, ticks=levels, format="{x:.2g}")
    handles: list[Artist] = [*axes.plot(np.tanh(1), 0, "k+", ms=9, label=r"$\lambda = (1, 0)$")]
    if np.isinf(values).any():
        axes.contourf(x, y, np.isinf(values), [0.5, 1.5], colors=GREY)
        handles.append(Patch(color=GREY, label=r"$-\infty$"))
    axes.legend(handles=handles, loc="lower left")
    axes.locator_params(nbins=5)
    label_axes(axes, r"th $\lambda_1$", r"th $\lambda_2$", title)


def _summit(grid: pd.DataFrame, points: int) -> Window:
    """The box around S̄ ≥ CUT, with a margin."""
    high, margin = grid[grid["S_bar"] >= CUT], 4 / points
    xs, ys = ((max(-1, high[c].min() - margin), min(1, high[c].max() + margin)) for c in "xy")
    return xs, ys


def landscape_figure(
    search: Landscape, points: int = 121, progress: Progress | None = None
) -> Figure:
    """Maps of S̄ and S⋆ at the search's κ, each of points × points values, and its ridge."""

    def half(done: int) -> Progress | None:
        return progress and (lambda fraction, text: progress((done + fraction) / 2, text))

    whole = landscape_grid(search.kappa, points, progress=half(0))
    summit = landscape_grid(search.kappa, points, _summit(whole, points), half(1))
    figure = new_figure(11, 9)
    figure.suptitle(rf"First-moment landscape at $\kappa$ = {search.kappa:g}")
    (a, b), (c, d) = figure.subplots(2, 2)
    _draw_map(a, whole, "S_bar", f"(a) {NAMES['S_bar']}", cut=False)
    _draw_map(b, summit, "S_bar", rf"(b) {NAMES['S_bar']} $\geq {CUT}$", cut=True)
    _draw_map(c, whole, "S_star", f"(c) {NAMES['S_star']}", cut=False)

    for functional, colour in zip(FUNCTIONALS, COLOURS, strict=False):
        ridge = search.ridge[search.ridge["functional"] == functional]
        d.plot(ridge["lambda2"], ridge["value"], c=colour, label=NAMES[functional])
    d.axhline(0, c="black", lw=0.8)
    d.set_xscale("asinh")
    d.set_xticks([-(10**5), -1000, -10, 0, 10, 1000, 10**5])
    d.minorticks_off()
    d.legend(frameon=False)
    label_axes(d, r"$\lambda_2$", r"maximum over $\lambda_1$", "(d) Along the ridge")
    return figure
