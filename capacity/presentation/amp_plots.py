"""An AMP run beside state evolution, and beside the exact solutions."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from capacity.analysis.bridge import Bridge
from capacity.presentation.style import COLOURS, label_axes, new_figure
from capacity.theory.iteration import AmpRun

LABELS = {
    "q": r"$q = |m|^2/N$",
    "psi": r"$\psi = |n|^2/N$",
    "free_energy": r"$\mathcal{F}_\mathrm{TAP}\,/\,N$",
    "gradient": r"$|\nabla\mathcal{F}_\mathrm{TAP}|\,/\,\sqrt{N}$",
}


def _draw_history(axes: Axes, run: AmpRun, column: str) -> None:
    steps, predicted = run.history["step"], run.history[f"se_{column}"]
    axes.plot(steps, run.history[column], ".-", ms=3, c=COLOURS[0], label="AMP")
    if predicted.notna().any():
        axes.plot(steps, predicted, c="black", ls="--", lw=1, label="state evolution")
    label_axes(axes, "step", LABELS[column])


def _new_figure(run: AmpRun, height: float) -> Figure:
    figure = new_figure(10, height)
    method = "Adaptive AMP" if run.adaptive else "Iteration (16)"
    failure = "" if run.converged else ": did not converge"
    figure.suptitle(rf"{method}, N = {run.N}, M = {run.rows}, $\kappa$ = {run.kappa:g}{failure}")
    return figure


def amp_figure(run: AmpRun) -> Figure:
    """q, ψ, the free energy and its gradient at each step."""
    figure = _new_figure(run, 7)
    panels = dict(zip(LABELS, figure.subplots(2, 2).flat, strict=True))
    for column, axes in panels.items():
        _draw_history(axes, run, column)
    # On their natural scales, sampling error does not pass for disagreement.
    for column, top in ("q", 1), ("psi", 1.2 * run.history["psi"].max()), ("free_energy", 0.7):
        panels[column].update_datalim([(1, 0), (1, top)])
    panels["q"].legend(frameon=False)
    axes = panels["gradient"]
    axes.set_yscale("log" if run.history["gradient"].any() else "linear")
    if "distance" in run.history:
        label = "distance to the planted m"
        axes.plot(run.history["step"], run.history["distance"], c=COLOURS[1], label=label)
        axes.legend(frameon=False)
    return figure


def bridge_figure(bridge: Bridge) -> Figure:
    """The TAP magnetisation against the exact barycentre, and the free energy against log Z."""
    figure = _new_figure(bridge.run, 4.8)
    left, right = figure.subplots(1, 2)
    left.axline((0, 0), slope=1, c="0.6", lw=1)
    left.plot(bridge.barycentre, bridge.run.m, "o", c=COLOURS[0])
    left.set(xlim=(-1.05, 1.05), ylim=(-1.05, 1.05), aspect="equal")
    left.locator_params(nbins=5)
    title = f"One point a spin; cosine {bridge.cosine:.4f}"
    label_axes(left, f"exact mean of {bridge.Z:,} solutions", "TAP magnetisation", title)
    _draw_history(right, bridge.run, "free_energy")
    right.axhline(bridge.entropy, c=COLOURS[1], label=r"exact $\log Z\,/\,N$")
    right.set_title(f"TAP {bridge.run.free_energy:.4f}, exact {bridge.entropy:.4f}")
    right.legend(frameon=False)
    return figure
