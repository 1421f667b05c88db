"""The demo as a page. Every number is computed here; the page's script only draws."""

import base64
import math
from pathlib import Path

import numpy as np

from capacity.model.experiment import Kappa
from capacity.presentation.pages import check_page_path, save_page
from capacity.teaching.cube import check_picture_size, map_cube
from capacity.teaching.lesson import lesson, shared_histogram
from capacity.teaching.narration import Narration
from capacity.theory.replica import fixed_point, rs_entropy

CURVE_POINTS = 25


def write_demo(path: Path | str, N: int = 16, kappa: Kappa = 0, seed: int = 0) -> None:
    """Writes one page, with no need of a network, on which a slider empties the cube.

    `path` ends in .html. `N`, up to 20, `kappa` and `seed` are those of `lesson`.
    """
    check_page_path(Path(path))
    check_picture_size(N)
    shown = lesson(N, kappa, seed)
    walk, cube = shown.walk, map_cube(shown.walk)
    alphas = np.linspace(0, shown.alpha_star, CURVE_POINTS)
    replica_bits = N * rs_entropy(alphas, kappa) / math.log(2)
    edges, shares = shared_histogram(shown)
    data = {
        "N": N,
        "counts": walk.counts,
        "expected": walk.expected,
        "annealed": shown.annealed,
        "alphaStar": shown.alpha_star,
        "replica": np.column_stack([N * alphas, replica_bits]).round(4).tolist(),
        "replicaOverlaps": [
            fixed_point(M / N, kappa).q for M in range(math.ceil(N * shown.alpha_star))
        ],
        "lifetimes": base64.b64encode(cube.lifetimes.astype("<u2").tobytes()).decode(),
        "barycentres": np.round(cube.barycentres, 4).tolist(),
        "pairs": np.array(cube.pairs).tolist(),
        "edges": edges.tolist(),
        # A bin holds its lower edge but not its upper, so its values centre half a step low.
        "centres": [
            (edges[:-1] + (edges[1] - 1 / each.N) / 2).tolist() for each in shown.ensembles
        ],
        "shares": np.array(shares).tolist(),
    }
    save_page("demo.html", Path(path), lesson=shown, walk=walk, words=Narration(shown), data=data)
