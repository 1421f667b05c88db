"""A campaign as one page, made of the analysis commands' own tables and figures."""

import base64
import io
from collections.abc import Iterable
from importlib.metadata import version
from os import PathLike
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from capacity.analysis.entropies import entropy
from capacity.analysis.extrapolation import extrapolate
from capacity.analysis.fits import LEAST_P_VALUE, LEAST_TRIALS
from capacity.analysis.probabilities import probability
from capacity.analysis.selection import Series, split
from capacity.analysis.summaries import summary
from capacity.campaigns.frames import describe_runs, read_histogram
from capacity.campaigns.reading import Paths
from capacity.errors import InputError
from capacity.model.experiment import Experiment
from capacity.presentation.extrapolation_plot import extrapolation_figure
from capacity.presentation.pages import check_page_path, save_page
from capacity.presentation.panels import title
from capacity.presentation.trial_plots import entropy_figure, probability_figure, summary_figure


def _embedded(figure: Figure) -> str:
    for part in (figure, *figure.subfigs):
        part.suptitle("")  # The page's own headings say the same.
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _sizes_option(sizes: Iterable[int]) -> str:
    N = sorted(sizes)
    if len(N) > 3 and list(range(N[0], N[-1] + 1, N[1] - N[0])) == N:
        return f"{N[0]}:{N[-1]}:{N[1] - N[0]}"
    return ",".join(map(str, N))


def _rerun_commands(experiment: Experiment, runs: pd.DataFrame) -> list[str]:
    """One command for each set of sizes that share a seed, a range of trials and their counts."""
    usual = vars(Experiment()) | {"first-trial": 0}
    counts = runs["counts_from"].astype("string").fillna("none").replace("0", "all")
    commands = []
    for (seed, first, trials, counted), sizes in runs.groupby(
        ["seed", "first_trial", "trials", counts], sort=False
    )["N"]:
        options = {"N": _sizes_option(sizes), "trials": trials, "first-trial": first, "seed": seed}
        options |= vars(experiment) | {"counts": counted, "out": "rerun.csv"}
        given = (f"--{name} {value}" for name, value in options.items() if value != usual.get(name))
        commands.append(f"capacity enumerate {' '.join(given)}")
    return commands


def _section(
    series: Series, trials: pd.DataFrame, runs: pd.DataFrame, entropies: pd.DataFrame | None
) -> dict[str, object]:
    table, limit = summary(trials), extrapolate(trials)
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
        "probability_figure": _embedded(probability_figure(probability(trials))),
        "entropy_figure": entropies is not None and _embedded(entropy_figure(entropies)),
        "limit_figure": limit.fits and _embedded(extrapolation_figure(limit)),
    }


def write_report(source: Paths, path: Path | str) -> None:
    """Writes one self-contained page on the trials in files or DataFrames."""
    check_page_path(Path(path))
    sources = [source] if isinstance(source, str | PathLike | pd.DataFrame) else list(source)
    files = [Path(each) for each in sources if not isinstance(each, pd.DataFrame)]
    for file in files:
        if str(file) == "-" or file.is_fifo():
            raise InputError("the report reads its trials more than once, so it cannot use a pipe")
        if file.resolve() == Path(path).resolve():
            raise InputError(f"{path} is one of the report's inputs; choose another name")
    runs = describe_runs(sources)
    entropies = split(entropy(sources)) if runs["counts_from"].notna().any() else {}
    sections = [
        _section(series, trials, split(runs)[series], entropies.get(series))
        for series, trials in split(read_histogram(sources)).items()
    ]
    save_page(
        "report.html",
        Path(path),
        # A page is for handing in, and a folder's name may be private.
        files=[file.name for file in files],
        sections=sections,
        version=version("ising-capacity"),
        least_p=LEAST_P_VALUE,
        least_trials=LEAST_TRIALS,
    )
