"""What `capacity measure` prints, for one matrix and for many trials."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from decimal import Context
from itertools import pairwise
from typing import TYPE_CHECKING

import click

from .analysis import print_by_series
from .output import (
    headline,
    print_csv,
    print_json,
    print_setting,
    print_spins,
    print_table,
    with_error,
)
from .plotting import Plot

if TYPE_CHECKING:
    import pandas as pd

    from capacity import Account, Experiment, Geometry, Margin, Teacher, Violations
    from capacity.measures.jobs import Result

# The first of each is the one that a single matrix can fill.
PANELS = {
    "margin": ("margin", "size"),
    "violations": ("states", "fewest"),
    "geometry": ("overlaps", "q", "isolated", "unsolvable"),
    "teacher": ("overlap", "size", "entropy"),
}
MEANINGS = {
    "margin": ["mean is the best κ of M rows. theory is its limit as N → ∞ at that α."],
    "violations": [
        "mean is the fewest violated rows; unsolvable counts the trials where it is not 0.",
        "annealed bounds per_spin from below as N → ∞.",
    ],
    "geometry": [
        "unsolvable counts the trials with no solution; the means are over the others.",
        "entropy is log Z / N. isolated and largest (cluster) are shares of the solutions,",
        "frozen of the spins and gapped of the trials. theory is the replica-symmetric q.",
    ],
    "teacher": [
        "mean is M_T, the least M that leaves only the teacher.",
        "theory is the limit of per_spin, M_T/N, as N → ∞.",
    ],
}
CLUSTERS_SHOWN = 8

curves_option = click.option(
    "--curves", is_flag=True, help="Print a measurement's mean curves in place of its means."
)


def _print_margin(result: Margin, symmetric: bool) -> None:
    best, field = ("least", "largest |⟨g,x⟩|") if symmetric else ("largest", "least ⟨g,x⟩")
    if result.proved:
        headline(f"κ = {result.kappa}", f"the {best} at which every row can be satisfied")
    else:
        bound = f"κ {'≤' if symmetric else '≥'} {result.attained}"
        headline(bound, f"the search was stopped, so this need not be the {best}")
    print_spins("Witness", result.witness)
    value = Context(prec=17).divide(result.field.numerator, result.field.denominator)
    click.echo(f"Its {field} is {value}.")


def _print_violations(result: Violations, energies: list[dict[str, float]]) -> None:
    print_table([{"violated": e, "count": n} for e, n in enumerate(result.counts) if n])
    click.echo()
    if energies:
        print_table(energies)
        click.echo()
    ways = result.counts[result.fewest]
    headline(f"fewest = {result.fewest}", f"{ways:,} x violate so few of the {result.rows} rows")
    print_spins("Witness", result.witness)


def _print_geometry(result: Geometry) -> None:
    if not result.Z:
        advice = "`capacity solve` gives the most rows that have one, for --rows"
        return headline("Z = 0", f"there is no solution to measure; {advice}")
    N = result.N
    last = max((d for d, pairs in enumerate(result.distances) if pairs), default=0)
    if last:
        pairs = enumerate(result.distances[1 : last + 1], 1)
        print_table([{"distance": d, "overlap": (N - 2 * d) / N, "pairs": n} for d, n in pairs])
        click.echo()
    sizes = [f"{size:,}" + f" (×{n:,})" * (n > 1) for size, n in Counter(result.clusters).items()]
    shown = ", ".join(sizes[:CLUSTERS_SHOWN]) + ", …" * (len(sizes) > CLUSTERS_SHOWN)
    headline(f"Z = {result.Z:,}", f"two solutions have a mean overlap of {result.overlap:.6g}")
    click.echo(f"Clusters: {len(result.clusters):,}, of sizes {shown}.")
    click.echo(f"Isolated solutions: {result.isolated:,}. Frozen spins: {result.frozen}.")
    return click.echo(f"Distances with no pair: {', '.join(map(str, result.gaps)) or 'none'}.")


def _print_teacher(result: Teacher) -> None:
    if result.counts:
        curve = enumerate(zip(result.counts, result.overlaps, strict=True), result.counts_from or 0)
        print_table([{"M": M, "Z(M)": Z, "overlap": overlap} for M, (Z, overlap) in curve])
        click.echo()
    if result.M_T is None:
        headline("No M_T", "the rows leave several solutions, and any could be the teacher")
    else:
        headline(f"M_T = {result.M_T}", "so many leading rows leave only the teacher")
    print_spins("Teacher", result.teacher)


def print_result(
    result: Result,
    experiment: Experiment,
    account: Account,
    temperatures: Sequence[float],
    output_format: str,
) -> None:
    from capacity import Geometry, Margin, Teacher, Violations

    record, setting = dict(vars(result)), f"{experiment.model} model, κ = {experiment.kappa}"
    if isinstance(result, Margin):
        record["field"], setting = str(result.field), f"{experiment.model} model"
    derived = [name for name in ("overlap", "gaps", "overlaps") if hasattr(result, name)]
    record |= {name: getattr(result, name) for name in derived}
    energies = []
    if isinstance(result, Violations) and temperatures:
        energies = [{"temperature": T, "free_energy": result.free_energy(T)} for T in temperatures]
        record |= {name: [row[name] for row in energies] for name in energies[0]}
    if output_format == "json":
        return print_json(record | {"read": asdict(account)})
    if output_format == "csv":
        return print_csv([record])
    print_setting(result.N, result.rows, setting)
    match result:
        case Margin():
            return _print_margin(result, experiment.model == "symmetric")
        case Violations():
            return _print_violations(result, energies)
        case Geometry():
            return _print_geometry(result)
        case Teacher():
            return _print_teacher(result)


def _with_errors(table: pd.DataFrame) -> pd.DataFrame:
    """Each mean in one cell with its error, which is the next column."""
    for name, error in pairwise(table.columns):
        if error.endswith(("stderr", "_error")):
            pairs = zip(table[name], table[error], strict=True)
            cells = ["" if math.isnan(mean) else with_error(mean, by) for mean, by in pairs]
            table = table.assign(**{name: cells}).drop(columns=error)
    return table


def report_trials(
    what: str, trials: pd.DataFrame, curves: bool, plot: Plot | None, output_format: str
) -> None:
    from capacity.analysis.measurements import mean_curves, means

    table = (mean_curves if curves else means)(what, trials)
    print_by_series(_with_errors(table) if output_format == "table" else table, output_format)
    if output_format == "table":
        meanings = [] if curves else MEANINGS[what]
        click.echo("\n".join(["", *meanings, "± is the standard error of the mean over trials."]))
    if plot:
        from capacity.presentation.measure_plots import trials_figure

        plot.save(trials_figure, what, trials)
