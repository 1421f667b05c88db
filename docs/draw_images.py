"""Redraws the README's pictures from the reference data: `python docs/draw_images.py`."""

from pathlib import Path

import capacity
from capacity.presentation.extrapolation_plot import extrapolation_figure
from capacity.presentation.style import save_figure
from capacity.presentation.trial_plots import probability_figure

images = Path(__file__).parent / "images"
images.mkdir(exist_ok=True)
reference = capacity.reference_files()
curves = capacity.probability(reference, sizes=[8, 16, 32, 48, 64])
save_figure(probability_figure(curves), images / "probability.png")
save_figure(extrapolation_figure(capacity.extrapolate(reference)), images / "extrapolation.png")
