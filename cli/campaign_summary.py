"""The words and small charts that end `capacity enumerate`."""

import math
import shlex
from collections import Counter
from pathlib import Path

import click

from capacity.campaigns.outcomes import Campaign, SizeOutcome

BAR_WIDTH = 40
MOST_BARS = 24
LEVELS = " ▁▂▃▄▅▆▇█"
FEW_TRIALS = 100


def records(campaign: Campaign, histograms: bool) -> list[dict[str, object]]:
    return [
        {
            **vars(campaign.experiment),
            "seed": campaign.seed,
            "N": size.N,
            "first_trial": campaign.trials.start,
            "trials": size.trials,
            "computed": size.trials - size.stored,
            "mean": size.mean,
            "stderr": size.stderr,
            "capacity": size.mean / size.N,
            "capacity_stderr": size.stderr / size.N,
            "counts_from": size.counts_from,
            **({"histogram": dict(sorted(size.histogram.items()))} if histograms else {}),
        }
        for size in campaign.sizes
    ]


def _with_error(value: float, error: float) -> str:
    if not error > 0:
        return f"{value:.4g}"
    decimals = max(0, 1 - math.floor(math.log10(error)))
    return f"{value:.{decimals}f} ± {error:.{decimals}f}"


def _bins(histogram: Counter[int]) -> dict[str, int]:
    low, high = min(histogram), max(histogram)
    width = (high - low) // MOST_BARS + 1
    heights = Counter[int]()
    for M_N, trials in histogram.items():
        heights[M_N - (M_N - low) % width] += trials
    return {
        f"{M}" if width == 1 else f"{M}–{M + width - 1}": heights[M]
        for M in range(low, high + 1, width)
    }


def _sparkline(histogram: Counter[int]) -> str:
    heights = _bins(histogram).values()
    bars = "".join(LEVELS[math.ceil(8 * height / max(heights))] for height in heights)
    return f"{min(histogram)} {bars} {max(histogram)}"


def _aligned(rows: list[list[str]]) -> list[str]:
    """The first row is the heading. The last column, a chart, is ragged."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join([*map(str.rjust, row[:-1], widths), row[-1]]).rstrip() for row in rows]
    return [click.style(lines[0], bold=True), *lines[1:]]


def _chart(histogram: Counter[int]) -> list[str]:
    bins = _bins(histogram)
    scale = min(1, BAR_WIDTH / max(bins.values()))
    bars = [
        [M_N, f"{trials:,}", "█" * round(trials * scale) or "▏" * bool(trials)]
        for M_N, trials in bins.items()
    ]
    return _aligned([["M_N", "trials", ""], *bars])


def _row(size: SizeOutcome, sparkline: bool) -> list[str]:
    return [
        str(size.N),
        f"{size.trials:,}",
        _with_error(size.mean, size.stderr),
        _with_error(size.mean / size.N, size.stderr / size.N),
        {None: "none", 0: "all"}.get(size.counts_from, f"M ≥ {size.counts_from}"),
        _sparkline(size.histogram) if sparkline else "",
    ]


def describe(campaign: Campaign) -> str:
    sizes = [size for size in campaign.sizes if size.trials]
    if not sizes:
        return "No trial was finished."
    several = len(sizes) > 1
    title = f"{campaign.experiment}, seed {campaign.seed}"
    heading = ["N", "trials", "mean M_N", "capacity M_N/N", "counts", "histogram of M_N" * several]
    return "\n".join(
        [
            title[0].upper() + title[1:],
            "M_N is how many random constraints some x in {±1}^N can satisfy, taken in order.",
            "Each M_N is exact; ± is the standard error of the mean over trials.",
            "",
            *_aligned([heading, *(_row(size, several) for size in sizes)]),
            *([] if several else ["", *_chart(sizes[0].histogram)]),
            "",
        ]
    )


def next_steps(campaign: Campaign, out: Path | None) -> str:
    name = shlex.quote(str(out))
    lines = [f"Trials solved: {campaign.computed:,}, in {campaign.seconds:.2f} s."]
    if stored := sum(size.stored for size in campaign.sizes):
        lines[0] += f" Already in {name}: {stored:,}."
    if campaign.missing:
        lines.append(f"Stopped early, with {campaign.missing:,} to go.")
        if any(0 < size.trials < min(FEW_TRIALS, len(campaign.trials)) for size in campaign.sizes):
            lines.append("A trial cut off tends to be a slow one: finish before quoting so few.")
    if out is None:
        lines.append("Nothing was saved. Add --out run.csv to keep every trial and its counts.")
    elif name != "-" and campaign.missing:
        lines.append(f"The finished trials are in {name}. Run the same command to go on.")
    elif name != "-":
        lines.append(f"Saved in {name}. Raise --trials to add more, or: capacity summary {name}")
    return "\n".join(lines)
