"""What the figures of trials share: a row of panels for each series, and a colour for each N."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from capacity.analysis.selection import Series, split
from capacity.errors import InputError
from capacity.presentation.style import new_figure

MOST_SERIES = 12
LEGEND_ROWS = 14
THEORY: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 1}

Row = tuple[Series, pd.DataFrame, Axes, Axes]


def panel_rows(table: pd.DataFrame) -> tuple[Figure, list[Row]]:
    """A figure with two panels side by side for each series, under its name."""
    groups = split(table)
    if len(groups) > MOST_SERIES:
        raise InputError(
            f"one figure holds {MOST_SERIES} series, not {len(groups)}; "
            "choose some with --model, --disorder or --kappa"
        )
    figure = new_figure(11, 4.4 * len(groups))
    parts = figure.subfigures(len(groups), squeeze=False).flat
    rows = []
    for part, (series, group) in zip(parts, groups.items(), strict=True):
        part.suptitle(title(series), fontsize=13)
        left, right = part.subplots(1, 2)
        rows.append((series, group, left, right))
    return figure, rows


def title(series: Series) -> str:
    name = str(series)
    return name[0].upper() + name[1:]


def by_size(table: pd.DataFrame) -> Iterator[tuple[int, pd.DataFrame, str]]:
    """Each N with its rows and colour. The colours darken with N, so they need no hue."""
    sizes = sorted(set(table["N"]))
    shades = np.linspace(0, 0.85, len(sizes))[::-1]
    for N, shade in zip(sizes, shades, strict=True):
        yield N, table[table["N"] == N], to_hex(colormaps["viridis"](shade))


def size_legend(axes: Axes) -> None:
    entries = len(axes.get_legend_handles_labels()[1])
    columns = math.ceil(entries / LEGEND_ROWS)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), ncols=columns, frameon=False)


def theory_label(alpha_star: float) -> str:
    return rf"theory, $\alpha_\star$ = {alpha_star:.4f}"
