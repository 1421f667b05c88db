"""`capacity theory certify`: the paper's numerical conditions, proved."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

import capacity
from capacity.errors import CapacityError

from . import options
from .output import Record, note, print_csv, print_json, print_table
from .progress import progress

if TYPE_CHECKING:
    from capacity.theory.certificate import Certificate, Claim, Interval

UNPROVED = "Condition 1.3 away from (1,0) remains unproved; `theory landscape` is evidence."


def _ends(interval: Interval) -> list[str]:
    """As text, since a reader of JSON would round numbers to the nearest float."""
    return [f"{end:f}" if end.is_finite() else str(float(end)) for end in interval]


def _enclosure(name: str, interval: Interval) -> dict[str, str]:
    low, high = _ends(interval)
    return {"quantity": name, "low": low, "high": high}


def _claim(claim: Claim) -> Record:
    (low, high), ends = claim.needs, _ends(claim.needs)
    sides = [f"above {ends[0]}"] * low.is_finite() + [f"below {ends[1]}"] * high.is_finite()
    return {
        "source": claim.source,
        "quantity": claim.quantity,
        "needs": " and ".join(sides),
        "verdict": claim.verdict,
    }


def _print(result: Certificate, output_format: str) -> None:
    claims = [_claim(claim) for claim in result.claims]
    if output_format == "json":
        print_json(
            {"kappa": result.kappa, "certified": result.certified, "precision": result.precision}
            | {name: _ends(interval) for name, interval in result.enclosures.items()}
            | {"box": {name: _ends(interval) for name, interval in result.box.items()}}
            | {"claims": claims, "note": UNPROVED}
        )
        return
    enclosures = {name: _enclosure(name, ends) for name, ends in result.enclosures.items()}
    if output_format == "csv":
        claimed = {claim.quantity for claim in result.claims}
        blank = dict.fromkeys(claims[0], "")
        others = [blank | {"quantity": name} for name in enclosures if name not in claimed]
        print_csv([{**row, **enclosures[str(row["quantity"])]} for row in [*claims, *others]])
        note(UNPROVED)
        return
    print_table(list(enclosures.values()), f"Enclosures at κ = {result.kappa}, rounded outward")
    print_table(claims, "\nClaims")
    alphas, qs = (", ".join(_ends(result.box[name])) for name in ("alpha", "q"))
    click.echo(
        f"\nCondition 3.1 is claimed for α in ({alphas}) and q in ({qs}).\n"
        "The enclosures of contraction, q_star and entropy_slope hold on that whole box."
    )
    if result.certified:
        click.echo(
            "Certified: Conditions 3.1, 3.3 and 3.5 hold, and ∇²S⋆(1,0) is negative definite."
        )
    click.echo(UNPROVED)


@click.command("certify")
@options.kappa
@click.option("--precision", default=80, show_default=True, metavar="BITS", help="From 16 to 128.")
@options.output_format
def command(kappa: str, precision: int, output_format: str) -> None:
    """Prove Conditions 3.1, 3.3 and 3.5 in ball arithmetic.

    It encloses α⋆, q and ψ, and also proves that the Hessian of S⋆ at (1,0) is negative definite.
    At κ = 0 it proves the brackets of Proposition 3.2 and Appendix B. A claim that it cannot decide
    is "undecided", and the exit status is then 1. It needs python-flint, from the extra `certify`.

    \b
    Example:
      capacity theory certify --kappa 0.5
    """
    with progress() as report:
        result = capacity.theory.certify(kappa, precision=precision, progress=report)
    _print(result, output_format)
    for claim in result.claims:
        if claim.verdict != "proved":
            advice = "; try a higher --precision" if claim.verdict == "undecided" else ""
            raise CapacityError(
                f"not certified: {claim.quantity} ({claim.source}) is {claim.verdict}{advice}"
            )
