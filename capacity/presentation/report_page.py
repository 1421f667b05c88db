"""A campaign as one page, made of the analysis commands' own tables and figures."""

import base64
import io
from importlib.metadata import version
from pathlib import Path
from typing import cast

import pandas as pd
from matplotlib.figure import Figure

from capacity.analysis.entropies import entropy
from capacity.analysis.extrapolation import extrapolate
from capacity.analysis.fits import LEAST_P_VALUE, LEAST_TRIALS
from capacity.analysis.probabilities import probability
from capacity.analysis.selection import Series, split
from capacity.analysis.summaries import summary
from capacity.campaigns.arguments import enumerate_command
from capacity.errors import InputError
from capacity.model.experiment import Experiment
from capacity.presentation.extrapolation_plot import extrapolation_figure
from capacity.presentation.pages import check_page_path, save_page
from capacity.presentation.panels import title
from capacity.presentation.trial_plots import entropy_figure, probability_figure, summary_figure
from capacity.storage.frames import describe_runs
from capacity.storage.results import Results, load_results
from capacity.storage.sources import Paths


def _embedded(figure: Figure) -> str:
    for part in (figure, *figure.subfigs):
        part.suptitle("")  # The page's own headings say the same.
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _rerun_commands(experiment: Experiment, runs: pd.DataFrame) -> list[str]:
    """One command for each set of sizes that share a seed, a range of trials and their counts."""
    counts = runs["counts_from"].astype("string").fillna("none").replace("0", "all")
    alike = runs.groupby(["seed", "first_trial", "trials", counts], sort=False)["N"]
    return [
        enumerate_command(
            sizes,
            cast(int, trials),
            experiment,
            first_trial=first,
            seed=seed,
            counts=counted,
            out="rerun.csv",
        )
        for (seed, first, trials, counted), sizes in alike
    ]


def _section(
    series: Series, results: Results, runs: pd.DataFrame, entropies: pd.DataFrame | None
) -> dict[str, object]:
    only = series.selection
    table, limit = summary(results, **only), extrapolate(results, **only)
    return {
        "title": title(series),
        "model": series.experiment.model,
        "theory": series.theory(),
        "trials": table["trials"].sum(),
        "commands": _rerun_commands(series.experiment, runs),
        "unseeded": runs.loc[runs["seed"].isna(), "trials"].sum(),
        "counted": runs.loc[runs["counts_from"].notna(), "trials"].sum(),
        "sizes": table.to_dict("records"),
        "limit": limit,
        "fits": limit.table(limit.leading_fits()).to_dict("records"),
        "summary_figure": len(table) > 1 and _embedded(summary_figure(table)),
        "probability_figure": _embedded(probability_figure(probability(results, **only))),
        "entropy_figure": entropies is not None and _embedded(entropy_figure(entropies)),
        "limit_figure": limit.fits and _embedded(extrapolation_figure(limit)),
    }


def write_report(source: Paths, path: Path | str) -> None:
    """Writes one self-contained page on the trials in files or DataFrames."""
    check_page_path(Path(path))
    results = load_results(source)
    if any(file.resolve() == Path(path).resolve() for file in results.files):
        raise InputError(f"{path} is one of the report's inputs; choose another name")
    runs = describe_runs(results)
    entropies = split(entropy(results)) if runs["counts_from"].notna().any() else {}
    sections = [
        _section(series, results, rows, entropies.get(series))
        for series, rows in split(runs).items()
    ]
    save_page(
        "report.html",
        Path(path),
        # A page is for handing in, and a folder's name may be private.
        files=[file.name for file in results.files if file.is_file()],
        assumptions=results.assumptions(full_names=False),
        sections=sections,
        version=version("ising-capacity"),
        least_p=LEAST_P_VALUE,
        least_trials=LEAST_TRIALS,
    )
