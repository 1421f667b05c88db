"""Mistakes on a command line that every command refuses alike."""

from pathlib import Path

import click


def check_arguments(command: click.Command, args: list[str], parent: click.Context) -> None:
    """Looks at the words as typed, since click keeps only the last value of a repeated option."""
    context = click.Context(command, parent, resilient_parsing=True)
    if isinstance(command, click.Group):
        if args and (inner := command.get_command(context, args[0])):
            check_arguments(inner, args[1:], context)
        return
    values, _, typed = command.make_parser(context).parse_args(list(args))
    if "help" in values:
        return
    for option in typed:
        single = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
        if single and typed.count(option) > 1:
            raise click.UsageError(f"{option.opts[0]} takes one value here, but is given twice")
    defaults = {parameter.name: parameter.default for parameter in command.params}
    symmetric = values.get("model") == "symmetric"
    if symmetric and "kappa" not in values and defaults.get("kappa") == "0":
        raise click.UsageError("--model symmetric needs a margin; give one, such as --kappa 1")
    if "plot" in values:
        files = values.get("files")
        inputs = files if isinstance(files, tuple) else [values.get("file")]
        _refuse_overwriting(
            Path(values["plot"]), [name for name in inputs if isinstance(name, str)]
        )


def _refuse_overwriting(plot: Path, inputs: list[str]) -> None:
    for name in inputs:
        source = Path("/dev/stdin" if name == "-" else name)
        if plot.exists() and source.exists() and plot.samefile(source):
            raise click.UsageError(f"--plot {plot} would overwrite an input; choose another name")
