"""`capacity demo`: what capacity is, in five minutes."""

from __future__ import annotations

import math
import sys
import textwrap
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

import capacity

from . import options
from .output import note, print_table

if TYPE_CHECKING:
    from capacity.teaching.lesson import Lesson, Walk

WIDTH = 79
SURVIVORS_SHOWN = 6
ERASE_LAST_LINE = "\x1b[1A\x1b[2K"


def _say(text: str) -> None:
    # A tilde keeps a formula on one line.
    click.echo(textwrap.fill(text, WIDTH).replace("~", " ") + "\n")


def _heading(text: str) -> None:
    click.secho(f"{text}\n", bold=True)


def _pause(prompt: str) -> None:
    if sys.stdin.isatty() and sys.stdout.isatty():
        with suppress(EOFError):
            input(click.style(f"Enter: {prompt} ", dim=True))
            click.echo(ERASE_LAST_LINE, nl=False)


def _bar(length: float, width: int, colour: str = "cyan") -> str:
    whole, eighths = divmod(math.ceil(8 * length), 8)
    return click.style(("█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()).ljust(width), fg=colour)


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _one_instance(walk: Walk) -> None:
    N, p = walk.N, walk.pass_probability
    kept, law = ("half", "2^(N−M)") if p == 0.5 else (f"{p:.1%}", f"2^N~×~{p:.3f}^M")
    least = f"{walk.kappa}~×~√N" if walk.kappa else "0"
    _heading("1. Watch the cube empty")
    _say(
        f"There are {2**N:,} ways to set N~=~{N} spins x to +1 or −1. Each constraint is a row g "
        f"of random Gaussian numbers, and asks that ⟨g,x⟩~≥~{least}. "
        f"On average it keeps {kept} of the solutions, so M rows should leave {law}."
    )
    digits = max(len(f"{2**N:,}"), len("expected"))
    room = WIDTH - 34 - 2 * digits
    click.secho(
        f"  M  {'new row g':23}{'left':>{digits}}  {'expected':>{digits}}  log scale", bold=True
    )
    for M, (Z, expected) in enumerate(zip(walk.counts, walk.expected, strict=True)):
        row = ""
        if M:
            _pause("add a constraint")
            row = " ".join(f"{g:+.2f}" for g in walk.rows[M - 1, :3]) + " …" * (N > 3)
        bar = _bar(room * math.log2(2 * Z) / (N + 1), 0) if Z else click.style("empty", fg="red")
        click.echo(f"{M:3}  {row:23}{Z:{digits},}  {_amount(expected):>{digits}}  {bar}")

    last = len(walk.survivors)
    click.echo("\nThe last survivor:" if last == 1 else f"\nThe last {last:,} survivors:")
    for x in walk.survivors[:SURVIVORS_SHOWN]:
        click.secho("     " + " ".join("+" if spin > 0 else "−" for spin in x), fg="green")
    click.echo("     …\n" if last > SURVIVORS_SHOWN else "")
    _say(
        f"Row {walk.M_N + 1} leaves nothing, so this instance holds M_N~=~{walk.M_N} constraints, "
        f"and its capacity is M_N/N~=~{walk.M_N / N:.3f} constraints per spin."
    )


def _many_instances(lesson: Lesson) -> None:
    from capacity.teaching.lesson import shared_histogram

    ensembles = lesson.ensembles
    edges, shares = shared_histogram(lesson)
    room = (WIDTH - 14) // len(ensembles)
    scale = (room - 2) / max(share.max() for share in shares)

    def line(label: str, cells: list[str]) -> None:
        click.echo(f"{label:>12}  " + "".join(cell.ljust(room) for cell in cells).rstrip())

    _heading("2. Do it again and again")
    _say(f"The capacities of {len(ensembles[0].M_N):,} instances at each of three sizes:")
    line("M_N/N", [f"N = {ensemble.N}" for ensemble in ensembles])
    for at, low in enumerate(edges):
        label = f"{low:.3f}–{edges[at + 1]:.3f}" if at + 1 < len(edges) else f"≥ {low:.3f}"
        if any(share[: at + 1].any() for share in shares):
            line(label, [_bar(scale * share[at], room) for share in shares])
    line("mean", [f"{ensemble.capacities.mean():.3f}" for ensemble in ensembles])
    line("spread", [f"{ensemble.capacities.std(ddof=1):.3f}" for ensemble in ensembles])
    click.echo()
    _say("The histogram sharpens as N grows: large instances all hold much the same α~=~M/N.")


def _why_the_guess_fails(lesson: Lesson) -> None:
    guess, largest = f"{lesson.annealed:.3g}", lesson.ensembles[-1]
    _heading(f"3. Why not α = {guess}?")
    _say(
        f"The expected count falls to one solution at α~=~{guess}, so that is the natural guess "
        "for the capacity. Stop the same instances at the last whole row up to there:"
    )
    print_table(
        [
            {
                "N": ensemble.N,
                "M": ensemble.M,
                "expected Z": f"{ensemble.expected:.2f}",
                "mean Z": f"{ensemble.Z.mean():.2f}",
                "have a solution": f"{(ensemble.Z > 0).mean():.0%}",
                "largest Z": int(ensemble.Z.max()),
            }
            for ensemble in lesson.ensembles
        ]
    )
    click.echo()
    _say(
        f"At N~=~{largest.N}, {(largest.Z == 0).mean():.0%} of the instances have nothing left, "
        "and the lucky rest carry the whole average, which makes the mean noisy. Survivors "
        "resemble each other, so a new row tends to spare or kill them together. The typical "
        "count falls faster than the average."
    )
    _say(
        f"So α~=~{guess} is only an upper bound. Krauth and Mézard (1989) worked out the typical "
        f"count, which reaches one at α⋆~=~{lesson.alpha_star:.3f}. You measured "
        f"{largest.capacities.mean():.3f} at N~=~{largest.N}."
    )


@click.command("demo")
@click.option("--N", "N", default=16, show_default=True, help="Spins: up to 32, or 20 with --html.")
@options.kappa
@options.seed
@click.option(
    "--html", type=options.PATH, metavar="FILE", help="Write an interactive page instead."
)
def command(N: int, kappa: str, seed: int, html: Path | None) -> None:
    """Watch the cube empty, and see why the capacity is not 1.

    Enter steps on; with no terminal it runs straight through. The page needs no network.

    \b
    Examples:
      capacity demo
      capacity demo --N 14 --kappa 0.5 --html cube.html
    """
    if html:
        capacity.write_demo(html, N, kappa, seed)
        note(f"Wrote {html}; open it in any browser.")
        return
    lesson = capacity.lesson(N, kappa, seed)
    _one_instance(lesson.walk)
    _pause("try many instances")
    _many_instances(lesson)
    _pause("what is that α?")
    _why_the_guess_fails(lesson)
    click.echo("See the whole cube:  capacity demo --html cube.html")
    click.echo("Go to larger N:      capacity enumerate --N 8:40:8 --trials 1000")
