"""Redraws the manual's pictures: `python docs/draw_images.py`. The demo's needs Chromium."""

import os
import subprocess
import tempfile
from pathlib import Path

import capacity
from capacity.presentation.extrapolation_plot import extrapolation_figure
from capacity.presentation.trial_plots import probability_figure

IMAGES = Path(__file__).resolve().parent / "images"

reference = capacity.reference_files()
probability_figure(capacity.probability(reference)).savefig(IMAGES / "probability.png", dpi=130)
extrapolation_figure(capacity.extrapolate(reference)).savefig(IMAGES / "extrapolation.png", dpi=130)

with tempfile.TemporaryDirectory() as folder:
    page = Path(folder) / "cube.html"
    capacity.write_demo(page, N=12)
    flags = ["--headless", "--hide-scrollbars", "--window-size=1280,720"]
    flags += ["--disable-background-networking", f"--screenshot={IMAGES / 'demo.png'}"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    subprocess.run(["chromium", *flags, f"{page.as_uri()}#5"], check=True, capture_output=True)
