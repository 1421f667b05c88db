import numpy as np
import pytest
from matplotlib.figure import Figure

import capacity
from capacity import theory
from capacity.presentation.amp_plots import amp_figure, hessian_figure
from capacity.presentation.landscape_plot import landscape_figure
from capacity.presentation.theory_plots import threshold_figure


@pytest.fixture(scope="module")
def planted():
    drawn = theory.plant(400, 333)
    run = theory.amp(drawn.G, planted=drawn.m)
    return drawn, run, theory.hessian_spectrum(drawn.G, run)


@pytest.fixture(scope="module")
def landscape():
    return theory.search_landscape()


def test_no_margin_squeezes_the_entropy_of_another():
    axes = Figure().subplots()
    threshold_figure([-2, 1], panel="entropy", ax=axes)
    curves = [line for line in axes.lines if "kappa" in line.get_label()]
    assert [np.ptp(line.get_xdata()) > 0.6 * np.ptp(axes.get_xlim()) for line in curves] == [
        True
    ] * 2


def test_the_free_energy_fills_its_panel(planted):
    (axes,) = amp_figure(planted[1], panel="free_energy", size=3.4).axes
    assert np.ptp(planted[1].history["free_energy"]) > 0.2 * np.ptp(axes.get_ylim())


def test_the_histogram_has_half_the_spectrum_and_the_predicted_edge(planted):
    _, run, spectrum = planted
    histogram, edge = hessian_figure(run, spectrum).axes
    density, edges, _ = histogram.patches[0].get_data()
    assert density @ np.diff(edges) == pytest.approx(0.5) and edges[-1] == spectrum.bulk_top
    assert histogram.lines[0].get_xdata()[0] == edge.lines[1].get_ydata()[0] == spectrum.lambda0


def test_the_landscape_fits_a_column(landscape):
    figure = landscape_figure(landscape, 21, size=3.4)
    figure.draw_without_rendering()
    assert len(figure.axes) == 7  # four panels and three colour scales
    assert figure.get_tightbbox().width <= 3.4


def test_results_have_a_short_display(planted, landscape):
    bridge = capacity.bridge(capacity.instance(20, 0, 10))
    for result in *planted, landscape, bridge, theory.conditions(), theory.certify(-2):
        assert repr(result).startswith(type(result).__name__) and len(repr(result)) < 120
