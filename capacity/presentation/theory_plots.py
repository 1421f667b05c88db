"""α⋆(κ) with its bounds, and the replica-symmetric entropy."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from capacity.model.experiment import Kappa
from capacity.presentation.style import COLOURS, label_axes, new_figure
from capacity.theory.replica import KAPPA_LIMIT, rs_entropy, threshold

CURVES = {
    "alpha_star": (r"Krauth–Mézard $\alpha_\star$", "black", "-"),
    "annealed": ("annealed bound", "0.4", "--"),
    "spherical": ("spherical perceptron", "0.4", "-."),
    "symmetric": ("symmetric model", "0.4", ":"),
}


def threshold_figure(kappas: Sequence[Kappa] = (0,)) -> Figure:
    """The capacities over the whole verified range, and the entropy at each of `kappas`."""
    figure = new_figure(11, 4.5)
    left, right = figure.subplots(1, 2)
    margins = np.arange(-40, 41) / 40 * KAPPA_LIMIT
    table = pd.DataFrame([asdict(threshold(kappa)) for kappa in margins])
    for column, (label, colour, dashes) in CURVES.items():
        left.semilogy(margins, table[column], c=colour, ls=dashes, label=label)
    left.yaxis.set_major_formatter("{x:g}")

    for result, colour in zip(map(threshold, kappas), cycle(COLOURS)):
        left.plot(result.kappa, result.alpha_star, "o", c=colour)
        alphas = np.linspace(0, 1.05 * result.alpha_star, 45)
        label = rf"$\kappa$ = {result.kappa:g}, $\alpha_\star$ = {result.alpha_star:.4f}"
        right.plot(alphas, rs_entropy(alphas, result.kappa), c=colour, label=label)
        right.plot([0, result.annealed], [math.log(2), 0], c=colour, ls="--", lw=1)
        right.plot(result.alpha_star, 0, "o", c=colour)
    right.axhline(0, c="black", lw=0.8)

    label_axes(left, r"margin $\kappa$", r"capacity $\alpha$", "Capacity against margin")
    title = "Replica-symmetric entropy (annealed: dashed)"
    label_axes(right, r"$\alpha = M/N$", r"$\log Z\,/\,N$", title)
    left.legend(frameon=False, loc="lower left")
    right.legend(frameon=False, loc="upper right")
    return figure
