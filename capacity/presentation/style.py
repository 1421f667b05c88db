"""One look for every figure, and saving it with no display."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from capacity.errors import InputError
from capacity.files.writing import check_writable, written_whole

# The Okabe–Ito colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def new_figure(width: float = 7.0, height: float = 4.5) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def label_axes(axes: Axes, xlabel: str, ylabel: str, title: str = "") -> None:
    axes.set_xlabel(xlabel, fontsize=12)
    axes.set_ylabel(ylabel, fontsize=12)
    axes.set_title(title, fontsize=12)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92")
    axes.set_axisbelow(True)


def check_plot_path(path: Path) -> None:
    if path.suffix.lower() not in PLOT_SUFFIXES:
        raise InputError(f"cannot draw to {path}: the name must end in {', '.join(PLOT_SUFFIXES)}")
    check_writable(path, replace=True)


def save_figure(figure: Figure, path: Path) -> None:
    check_plot_path(path)
    with written_whole(path, replace=True) as draft:
        figure.savefig(draft, dpi=150)
