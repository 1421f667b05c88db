"""`capacity instance`: the matrix of one trial."""

from pathlib import Path

import click

import capacity

from . import options
from .output import note


@click.command("instance")
@click.option("--N", "N", type=int, required=True, help="The number of spins.")
@click.option("--trial", type=int, default=0, show_default=True, help="The trial's number.")
@click.option(
    "--rows", type=click.IntRange(min=1), required=True, metavar="M", help="How many rows to write."
)
@options.seed
@options.disorder
@options.kappa
@options.model
@click.option(
    "--teacher", is_flag=True, help="Sign the rows as the trial's hidden teacher labels them."
)
@click.option("--exact", is_flag=True, help="In an .opb file, do not round to 32-bit integers.")
@click.option(
    "--out",
    type=options.PATH,
    default="-",
    metavar="FILE",
    help="A new .csv, .tsv, .txt, .npy or .opb file.  [default: CSV on stdout]",
)
def command(
    N: int,
    trial: int,
    rows: int,
    seed: int,
    disorder: str,
    kappa: str,
    model: str,
    teacher: bool,
    exact: bool,
    out: Path,
) -> None:
    """Write the first rows of any trial's matrix.

    Text holds every digit, so solving it gives the trial's result. An .opb file asks another
    solver whether all the rows can be satisfied; only it depends on --kappa and --model.

    \b
    Examples:
      capacity instance --N 24 --trial 7 --rows 40 --out trial7.csv
      capacity instance --N 24 --trial 7 --rows 20 --out trial7.opb
    """
    from capacity.files.matrices import decimal_lines
    from capacity.model.instances import hidden_teacher
    from capacity.model.witnesses import witness_text

    G = capacity.instance(N, trial, rows, seed=seed, disorder=disorder, teacher=teacher)
    if teacher:
        note(f"The teacher is {witness_text(hidden_teacher(N, trial, seed=seed))}.")
    if str(out) == "-":
        for line in decimal_lines(G):
            click.echo(line)
    else:
        capacity.write_patterns(G, out, kappa, model, exact=exact)
        note(f"Wrote {rows} × {N} entries of trial {trial} to {out}.")
