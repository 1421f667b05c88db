from dataclasses import replace
from typing import TYPE_CHECKING

import click

from capacity.errors import CapacityError

from .analysis import reads_trials, records
from .output import note, print_csv, print_json, print_table
from .plotting import Plot, plot_options

if TYPE_CHECKING:
    from capacity.analysis.extrapolation import Extrapolation
    from capacity.analysis.selection import Selection
    from capacity.analysis.voting import Estimate
    from capacity.storage.results import Results


def _checked(context: click.Context, option: click.Parameter, form: str | None) -> str | None:
    from capacity.analysis.fits import Form

    if form is not None:
        Form.parse(form)
    return form


@click.command("extrapolate")
@click.option(
    "--form",
    metavar="TERMS",
    callback=_checked,
    help="The headline's corrections, such as '1/N + log(N)/N'.",
)
@click.option("--min-N", "min_N", type=int, metavar="N", help="Start the headline's window here.")
@click.option("--max-N", "max_N", type=int, metavar="N", help="Fit no larger size.")
@click.option(
    "--all-fits", is_flag=True, help="List every window in the table, as CSV and JSON do."
)
@plot_options("fits", "residuals", "limits")
@reads_trials
def command(
    files: "Results",
    only: "Selection",
    plot: Plot | None,
    output_format: str,
    form: str | None,
    min_N: int | None,
    max_N: int | None,
    all_fits: bool,
) -> None:
    """Estimate the limit α⋆ of M_N/N, with honest errors.

    Fits the mean of M_N/N under seven correction forms and every window of sizes. A fixed rule
    picks the headline, and the spread of the forms is its systematic error. The theory's α⋆ is
    only shown beside it. Where the trials support no estimate, says what to run and exits 1.

    Also gives the limit if the corrections are whole powers of 1/N, and the size of a 1/√N term.
    Where trials have the control variate, their controlled means are fitted.

    FILES are trial files, histogram files, or tables with the columns N,M_N[,trials].

    \b
    Example:
      capacity extrapolate --reference --plot fit.png
    """
    from capacity.analysis.advice import with_next_step
    from capacity.analysis.extrapolation import extrapolate
    from capacity.analysis.fits import LEAST_TRIALS

    result = extrapolate(files, form=form, min_N=min_N, max_N=max_N, **only)
    selected = {name: value for name, value in only.items() if name != "sizes"}
    advice = with_next_step(result.advice, "extrapolate", files, selected | {"form": form})
    result = replace(result, advice=advice)
    if plot:
        from capacity.presentation.extrapolation_plot import extrapolation_figure

        plot.save(extrapolation_figure, result)
    if result.fits and not result.left_out.empty:
        sizes = ", ".join(map(str, result.left_out["N"]))
        note(f"Left out N = {sizes}: fewer than {LEAST_TRIALS} trials, or no spread in M_N.")
    if output_format == "json":
        print_json(_as_object(result))
    elif output_format == "csv":
        fits = result.table()
        own = fits["role"].map({"headline": result.syst_error})
        print_csv(records(fits.assign(syst_error=own)))
    elif result.fits:
        _print_for_the_eye(result, all_fits)
    if not result.headline:
        raise CapacityError(result.advice)


def _figures(name: str, estimate: "Estimate") -> dict[str, object]:
    headline = estimate.headline
    return {
        name: estimate.value,
        "stat_error": estimate.stat_error,
        "syst_error": estimate.syst_error,
        "total_error": estimate.total_error,
        "form": headline and headline.name,
        "min_N": headline and headline.min_N,
        "max_N": headline and headline.max_N,
    }


def _as_object(result: "Extrapolation") -> dict[str, object]:
    return vars(result.series.experiment) | {
        "parity": result.series.parity or None,
        **_figures("alpha", result.estimate),
        "plain": result.plain and _figures("alpha", result.plain),
        "whole_powers": _figures("alpha", result.whole_powers),
        "slow_term": _figures("coefficient", result.slow_term),
        "theory": result.series.theory(),
        "advice": result.advice or None,
        "left_out": result.left_out["N"],
        "fits": records(result.table()),
    }


def _print_for_the_eye(result: "Extrapolation", all_fits: bool) -> None:
    fits = result.table(result.fits if all_fits else result.leading_fits())
    shown = fits.round({"alpha": 5, "stat_error": 5, "chi2": 1, "p_value": 3})
    print_table(records(shown), str(result.series))
    if result.headline:
        click.secho(f"\nα⋆ = {result.quote()}, total error {result.total_error:.2g}", bold=True)
        if (theory := result.series.theory()) is not None:
            distance = abs(result.alpha - theory) / result.total_error
            click.echo(f"Theory, not used above: {theory:.6f}, {distance:.1f} total errors away.")
        click.echo()
        if result.plain:
            click.echo(f"From the plain means, without the control:  {result.plain.quote()}")
        click.echo(f"If the corrections are whole powers of 1/N: {result.whole_powers.quote()}")
        click.echo(f"The c of a further correction c/√N:         {result.slow_term.quote()}")
