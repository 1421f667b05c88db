"""What to run next when the trials support no extrapolation. Commands stand in backticks."""

import math
import shlex
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from capacity.analysis.fits import LEAST_P_VALUE, LEAST_TRIALS, boundary_field
from capacity.analysis.selection import Series
from capacity.campaigns.arguments import enumerate_command
from capacity.engines.batches import plan_job
from capacity.engines.core._rows import MAX_N
from capacity.errors import InputError
from capacity.model.experiment import Experiment
from capacity.model.trials import experiment_columns
from capacity.storage.results import Results

USUAL_TRIALS = 5000
USUAL_REACH = 33
PRACTICAL_REACH = 44
SIZES_NEEDED = 7
COUNTED_TRIALS = 1000
COUNTED_REACH = 21
MOST_SECONDS = 900  # for the trials of one size, on one core
MORE = "more.csv"


def _seconds(series: Series, N: int, trials: int, counts: str) -> float:
    try:
        return trials * plan_job(series.experiment, 0, N, counts).rough_seconds
    except InputError:
        return math.inf


def _informative(series: Series, reach: int) -> list[int]:
    """The sizes at which a solution is expected to outlast two rows, so that M_N can vary."""
    sizes = range(9 if series.parity == "odd" else 8, reach + 1, 2 if series.parity else 1)
    return [N for N in sizes if 2**N * series.experiment.pass_probability(N) ** 2 >= 1]


def _affordable(series: Series, reach: int, trials: int, counts: str = "none") -> list[int]:
    sizes = _informative(series, reach)
    return [N for N in sizes if _seconds(series, N, trials, counts) <= MOST_SECONDS]


def _run(series: Series, sizes: list[int], trials: int, counts: str, **options: object) -> str:
    seconds = sum(_seconds(series, N, trials, counts) for N in sizes)
    cost = "under a minute" if seconds < 60 else f"roughly {math.ceil(seconds / 60)} minutes"
    command = enumerate_command(sizes, trials, series.experiment, counts=counts, **options)
    return f"`{command}` ({cost} on one core)"


def _add_trials(
    series: Series,
    rows: pd.DataFrame,
    trials: int = USUAL_TRIALS,
    reach: int = USUAL_REACH,
    sentence: str = "add the trials of {}",
    out: str = MORE,
) -> str:
    reach = max(USUAL_REACH, min(reach, MAX_N))
    if len(_informative(series, reach)) < SIZES_NEEDED:
        return (
            "at this margin a row or two leave no solution, so more trials would not help: "
            "choose a looser --kappa"
        )
    sizes = _affordable(series, reach, trials)
    if len(sizes) < SIZES_NEEDED:
        return "at this margin enough trials would take too long: choose a tighter --kappa"
    # The jumps of a Rademacher margin cost two more parameters, and so more sizes.
    stride = 1 if series.parity else min(4, (len(sizes) - 1) // (SIZES_NEEDED - 1))
    # The same seed would repeat the trials at hand. This one changes whenever trials are added.
    seed = int(rows["trials"].sum()) % 2**32
    return sentence.format(_run(series, sizes[::stride], trials, "none", seed=seed, out=out))


def _add_larger_sizes(series: Series, points: pd.DataFrame) -> str:
    return _add_trials(series, points, reach=points["N"].max() + 12)


def too_few_sizes(series: Series, rows: pd.DataFrame, usable: int) -> str:
    have = (
        f"too few sizes or trials to extrapolate: {usable} of {len(rows)} sizes have at least "
        f"{LEAST_TRIALS} trials and some spread in M_N, and the fits need"
    )
    if not series.parity:
        return f"{have} five; {_add_trials(series, rows)}"
    sizes = _affordable(series, PRACTICAL_REACH, USUAL_TRIALS)
    if not series.experiment.kappa or len(sizes) < SIZES_NEEDED:
        return f"{have} up to seven with Rademacher rows; {_add_trials(series, rows)}"
    # Between two jumps of the margin, the trials would be the same at a nearby κ.
    have += " seven, on both sides of a jump in the whole-number margin"
    start = boundary_field(series.experiment, sizes[0])
    if jump := next((N for N in sizes if boundary_field(series.experiment, N) != start), None):
        reach = max(jump + 4, sizes[SIZES_NEEDED - 1])
        return f"{have}; {_add_trials(series, rows, reach=reach)}"
    gaussian = Series(replace(series.experiment, disorder="gaussian"))
    instead = "run instead {}, then `capacity extrapolate gaussian.csv`"
    return (
        f"{have}, which has none up to N = {sizes[-1]}; "
        f"{_add_trials(gaussian, rows, sentence=instead, out='gaussian.csv')}"
    )


def too_narrow(usable: int) -> str:
    return (
        f"the sizes that you chose leave {usable} to fit, which is too few; "
        "widen --N, --min-N or --max-N, or run more sizes within them"
    )


def form_too_long(series: Series, points: pd.DataFrame) -> str:
    return (
        f"{len(points)} sizes are too few for the chosen form (it takes eight for a form of three "
        f"terms), unless you drop a term; {_add_larger_sizes(series, points)}"
    )


def no_fit(series: Series, points: pd.DataFrame, chosen: bool) -> str:
    if chosen:
        return (
            f"no fit with the chosen form and window is acceptable (p ≥ {LEAST_P_VALUE}), which "
            f"chance alone does to one right fit in {1 / LEAST_P_VALUE:.0f}; "
            "raise --min-N, or leave the choice to the rule"
        )
    return (
        f"no fit is acceptable (p ≥ {LEAST_P_VALUE}), which chance alone does to a few sound "
        "campaigns in a hundred, and so does mixing two experiments; "
        f"{_add_larger_sizes(series, points)}"
    )


def too_uncertain(series: Series, points: pd.DataFrame) -> str:
    trials = min(max(USUAL_TRIALS, 4 * points["trials"].min()), 100 * USUAL_TRIALS)
    return f"the fits leave the limit too uncertain to quote; {_add_trials(series, points, trials)}"


def with_next_step(
    advice: str,
    command: str,
    results: Results,
    options: Mapping[str, object],
    full_names: bool = True,
) -> str:
    """Advice to add trials gains the command that reads them along with the `results`."""
    if MORE not in advice:
        return advice
    files = [str(file) if full_names else file.name for file in results.files if file.is_file()]
    if len(files) < len(results.sources) or "`" in "".join(files):
        return f"{advice}, then analyse {MORE} together with these trials"
    hints, usual = results.sources[0].hints, experiment_columns(Experiment())
    assumed = {k: v for each in results.sources for k, v in each.assumed.items() if v != usual[k]}
    chosen = assumed | {name: value for name, value in options.items() if value is not None}
    words = ["capacity", command, *dict.fromkeys([*files, MORE])]
    for name, value in [*chosen.items(), *(("ignore", column) for column in hints.ignore)]:
        words += [f"--{name}", str(value)]
    # A few rows without a seed could match the new trials by chance, and pass for repeats.
    words += ["--independent"] * bool(results.samples)
    return f"{advice}, then run `{shlex.join(words)}`"


def count_solutions(series: Series) -> str:
    """How to get an entropy curve, or nothing where there is none to be had."""
    sizes = _affordable(series, COUNTED_REACH, COUNTED_TRIALS, "all")
    if not sizes:
        return ""
    run = _run(
        series, sizes[:: 2 if series.parity else 4], COUNTED_TRIALS, "all", out="counted.csv"
    )
    return f"To see the entropy, run {run}, then `capacity entropy counted.csv --plot entropy.png`."
