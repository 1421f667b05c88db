"""`capacity theory amp`: message passing on one matrix."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import capacity
from capacity.errors import CapacityError, InputError

from . import options
from .output import Record, note, print_csv, print_json, print_table
from .pattern_file import reads_patterns
from .progress import progress

if TYPE_CHECKING:
    from capacity.analysis.bridge import Bridge
    from capacity.model.patterns import Patterns
    from capacity.theory import AmpRun
    from capacity.theory.gaussian import Array

RUN_FIELDS = ("N", "rows", "kappa", "adaptive", "rescaled", "outcome", "converged", "solves_tap")
BRIDGE_FIELDS = ("Z", "log_Z", "entropy", "cosine", "rms_error", "barycentre")
DRAW_OPTIONS = ("N", "alpha", "seed", "trial", "disorder", "planted")


def _read(file: Path, rows: int | None, output_format: str, given: dict[str, Any]) -> Patterns:
    options.refuse(DRAW_OPTIONS, "cannot go with FILE")
    G: Patterns = given["reader"](file, output_format).G
    if rows and rows > len(G):
        raise InputError(f"--rows {rows} is more than the {len(G)} rows of {file}")
    return G[:rows]


def _draw(kappa: str, rows: int | None, given: dict[str, Any]) -> tuple[Patterns, Array | None]:
    """A random matrix, and the m planted in it, if any."""
    from capacity.theory.tap import check_size, rows_at

    N, alpha, seed, trial, disorder, planted = (given[name] for name in DRAW_OPTIONS)
    given["reader"].refuse()
    options.refuse(["alpha"] if rows else [], "cannot go with --rows")
    if planted and disorder != "gaussian":
        raise click.UsageError("--planted draws Gaussian matrices only")
    N = (20 if given["exact"] else 2000) if N is None else N
    if not rows and alpha is None:
        alpha = capacity.theory.threshold(kappa).alpha_star * (0.6 if given["exact"] else 1)
    rows = rows or rows_at(N, alpha)
    check_size(N, rows)
    if planted:
        drawn = capacity.theory.plant(N, rows, kappa, seed=seed, trial=trial)
        return drawn.G, drawn.m
    return capacity.instance(N, trial, rows, seed=seed, disorder=disorder), None


def _spins(exact: Bridge) -> list[Record]:
    pairs = enumerate(zip(exact.run.m, exact.barycentre, strict=True), 1)
    return [{"spin": spin, "tap": m, "exact": mean} for spin, (m, mean) in pairs]


def _print_steps(run: AmpRun) -> None:
    steps: list[Any] = run.history.dropna(axis=1, how="all").to_dict("records")
    last = steps.pop()
    # Steps 1 to 10, then every tenth, then every hundredth.
    shown = [row for step, row in enumerate(steps, 1) if len(str(step).rstrip("0")) == 1]
    method = "Adaptive AMP" if run.adaptive else "Iteration (16)"
    title = f"{method}, N = {run.N}, M = {run.rows}, κ = {run.kappa:g}; se is state evolution"
    print_table([*shown, last], title, digits=5)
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


def _print_run(run: AmpRun, exact: Bridge | None, output_format: str) -> None:
    history: list[Any] = run.history.to_dict("records")
    if output_format == "json":
        record = {field: getattr(run, field) for field in RUN_FIELDS} | history[-1]
        record |= {field: getattr(exact, field) for field in BRIDGE_FIELDS if exact}
        print_json(record | {"m": run.m, "n": run.n, "history": history})
    elif output_format == "csv":
        print_csv(_spins(exact) if exact else history)
    else:
        _print_steps(run)
        if exact:
            _print_bridge(exact)


@click.command("amp")
@click.argument("file", required=False, type=click.Path(path_type=Path, allow_dash=True))
@options.kappa
@click.option("--N", "N", type=int, help="Spins to draw.  [default: 2000, or 20 with --exact]")
@click.option("--alpha", type=float, help="Rows per spin.  [default: α⋆, or 0.6α⋆ with --exact]")
@click.option("--rows", type=click.IntRange(1), metavar="M", help="Use just the first M rows.")
@options.seed
@click.option("--trial", type=int, default=0, show_default=True, help="Which matrix of the stream.")
@options.disorder
@click.option("--planted", is_flag=True, help="Draw G with a known solution of the TAP equations.")
@click.option("--exact", is_flag=True, help="Compare with the exact barycentre and log Z.")
@click.option(
    "--adaptive/--frozen",
    default=None,
    help="Take b and d from the iterates, or freeze them as in (16).  "
    "[default: adaptive with FILE, --planted or --exact]",
)
@click.option(
    "--damping",
    type=float,
    help="The share of the old iterate that a step keeps.  "
    "[default: 0.5 if adaptive and N < 1000, else 0]",
)
@click.option("--steps", type=int, default=2000, show_default=True, help="The most steps to take.")
@reads_patterns
@options.threads
@options.plot
@options.output_format
def command(file: Path | None, plot: Path | None, output_format: str, **given: Any) -> None:  # noqa: ANN401
    """Run message passing, beside theory or the exact solutions.

    The matrix is drawn at random, or read from FILE as `capacity solve` reads it. The free energy
    is (14) over N, and the gradient is its length over √N. A run that does not converge is still
    printed, and exits with status 1.

    \b
    Examples:
      capacity theory amp --N 2000 --alpha 0.5
      capacity theory amp --planted --plot planted.png
      capacity theory amp patterns.csv --rows 10 --exact --plot bridge.png
    """
    if plot:
        from capacity.presentation.amp_plots import amp_figure, bridge_figure
        from capacity.presentation.style import check_plot_path, save_figure

        check_plot_path(plot)
    kappa, rows, exact = given["kappa"], given["rows"], given["exact"]
    G, target = (
        (_read(file, rows, output_format, given), None) if file else _draw(kappa, rows, given)
    )
    settings = {name: given[name] for name in ("adaptive", "damping", "steps")}
    if given["adaptive"] is None:
        settings["adaptive"] = bool(file or given["planted"] or exact)
    with progress() as report:
        if exact:
            both = capacity.bridge(G, kappa, planted=target, threads=given["threads"], **settings)
            run = both.run
        else:
            both = None
            run = capacity.theory.amp(G, kappa, planted=target, progress=report, **settings)
    if run.rescaled:
        note("Each row and its margin were scaled to unit variance; the solutions are the same.")
    _print_run(run, both, output_format)
    if plot:
        save_figure(bridge_figure(both) if both else amp_figure(run), plot)
    if run.outcome == "diverged":
        raise CapacityError(
            "AMP did not converge: every spin froze (q reached 1); try fewer --rows"
        )
    if not run.converged:
        steps = len(run.history)
        raise CapacityError(f"AMP did not converge in {steps} steps; try more --steps or --damping")
