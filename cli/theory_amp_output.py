"""What `capacity theory amp` prints."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import click

from .output import Record, print_csv, print_json, print_table

if TYPE_CHECKING:
    from capacity.analysis.bridge import Bridge
    from capacity.theory import AmpRun, Spectrum

RUN_FIELDS = ("N", "rows", "kappa", "adaptive", "rescaled", "outcome", "converged", "solves_tap")
BRIDGE_FIELDS = ("Z", "log_Z", "entropy", "cosine", "rms_error", "barycentre")
SPECTRUM_FIELDS = ("bulk_top", "lambda0", "top", "outliers", "eigenvalues", "bulk")
BAR_WIDTH = 40


def _spins(exact: Bridge) -> list[Record]:
    pairs = enumerate(zip(exact.run.m, exact.barycentre, strict=True), 1)
    return [{"spin": spin, "tap": m, "exact": mean} for spin, (m, mean) in pairs]


def _print_steps(run: AmpRun) -> None:
    steps: list[Any] = run.history.dropna(axis=1, how="all").to_dict("records")
    last = steps.pop()
    # Steps 1 to 10, then every tenth, then every hundredth.
    shown = [row for step, row in enumerate(steps, 1) if len(str(step).rstrip("0")) == 1]
    print_table([*shown, last], f"{run.title}; se is state evolution", digits=5)
    if run.converged:
        end = "a solution of" if run.solves_tap else "a point that does not solve"
        advice = "" if run.adaptive else " --adaptive goes on to solve them."
        click.echo(f"\nConverged in {last['step']} steps to {end} the TAP equations (15).{advice}")
    if "distance" in last:
        click.echo(f"The distance to the planted m is {last['distance']:.1e} a spin.")


def _print_bridge(exact: Bridge) -> None:
    run = exact.run
    if run.converged:
        print_table(_spins(exact), "\nMagnetisation beside the exact barycentre", digits=4)
        click.echo(f"\nCosine {exact.cosine:.4f}, root-mean-square error {exact.rms_error:.4f}.")
        click.echo(f"TAP free energy = {run.free_energy * run.N:.4f}")
    click.echo(f"Exact log Z     = {exact.log_Z:.4f}, with Z = {exact.Z:,}")


def _print_spectrum(spectrum: Spectrum) -> None:
    counts, edges = spectrum.histogram(12)
    bars = ["█" * math.ceil(BAR_WIDTH * count / counts.max()) for count in counts]
    bins = [
        {"from": f"{low:.3f}", "to": f"{high:.3f}", "count": count, "": bar.ljust(BAR_WIDTH)}
        for low, high, count, bar in zip(edges, edges[1:], counts, bars, strict=False)
    ]
    print_table(bins[::-1], "\nEigenvalues of the bulk of the TAP Hessian (24), from the top")
    rest = len(spectrum.bulk) - counts.sum()
    edge = "none here" if math.isnan(spectrum.lambda0) else f"{spectrum.lambda0:.6g}"
    outliers = ", ".join(f"{value:.6g}" for value in spectrum.outliers) or "none"
    shape = "negative definite" if spectrum.top < 0 else "not negative definite"
    click.echo(
        f"The other {rest} lie lower, down to {spectrum.bulk[0]:.3g}.\n\n"
        f"Top of the bulk:     {spectrum.bulk_top:.6g}\n"
        f"Predicted edge λ₀:   {edge}\n"
        f"Low-rank outliers:   {outliers}\n"
        f"The whole Hessian is {shape}."
    )


def print_run(
    run: AmpRun, exact: Bridge | None, spectrum: Spectrum | None, output_format: str
) -> None:
    history: list[Any] = run.history.to_dict("records")
    if output_format == "json":
        record = {field: getattr(run, field) for field in RUN_FIELDS} | history[-1]
        record |= {field: getattr(exact, field) for field in BRIDGE_FIELDS if exact}
        if spectrum:
            record["hessian"] = {field: getattr(spectrum, field) for field in SPECTRUM_FIELDS}
        print_json(record | {"m": run.m, "n": run.n, "history": history})
    elif output_format == "csv" and spectrum:
        pairs = zip(spectrum.eigenvalues, spectrum.bulk, strict=True)
        print_csv([{"eigenvalue": value, "bulk": bulk} for value, bulk in pairs])
    elif output_format == "csv":
        print_csv(_spins(exact) if exact else history)
    else:
        _print_steps(run)
        if exact:
            _print_bridge(exact)
        if spectrum:
            _print_spectrum(spectrum)
