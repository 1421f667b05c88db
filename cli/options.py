"""Options that several commands share. The library checks their values."""

from collections.abc import Iterable
from pathlib import Path

import click
from click.core import ParameterSource

from capacity.model.experiment import DISORDERS, MODELS

PATH = click.Path(path_type=Path)

output_format = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "csv", "json"]),
    default="table",
    show_default=True,
    help="How to print the result.",
)
kappa = click.option(
    "--kappa", default="0", show_default=True, metavar="K", help="The margin κ, exactly as typed."
)
model = click.option(
    "--model",
    type=click.Choice(MODELS),
    default="halfspace",
    show_default=True,
    help="halfspace: ⟨g,x⟩ ≥ κ√N. symmetric: |⟨g,x⟩| ≤ κ√N.",
)
disorder = click.option(
    "--disorder",
    type=click.Choice(DISORDERS),
    default="gaussian",
    show_default=True,
    help="The law of a row's entries.",
)
seed = click.option(
    "--seed", type=int, default=0, show_default=True, help="Picks the random stream; below 2^32."
)
counts = click.option(
    "--counts",
    default="auto",
    metavar="all|none|M0",
    help="Count Z(M) for all M, for none, or for M ≥ M0.  [default: all up to N = 28, then none]",
)
time_limit = click.option(
    "--time-limit", metavar="TIME", help="Stop after this long, like 90s, 45m or 2h."
)
scheduler = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run on the Dask cluster at this address, or in this scheduler file.",
)
threads = click.option("--threads", type=int, help="Threads to use.  [default: every allowed core]")


def refuse(names: Iterable[str], reason: str) -> None:
    """A usage error if any of these options was typed."""
    for name in names:
        if click.get_current_context().get_parameter_source(name) != ParameterSource.DEFAULT:
            raise click.UsageError(f"--{name} {reason}")
