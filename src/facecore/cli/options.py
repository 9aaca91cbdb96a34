"""Options that several commands share."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import click

Decorator: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]

FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)


def together(*decorators: Decorator) -> Decorator:
    """One decorator from several, listed by --help in this order."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def integers_option(name: str, form: str, separator: str, help: str) -> Decorator:
    """An option such as --size 112x92, whose `form` is HEIGHTxWIDTH, as a tuple."""

    def parse(text: str) -> tuple[int, ...]:
        fields = re.split("[x,]", text.lower())
        if len(fields) != len(form.split(separator)) or not all(map(str.isdecimal, fields)):
            raise ValueError(f"{text!r} is not {form}, in whole pixels.")
        return tuple(map(int, fields))

    return click.option(name, type=parse, metavar=form, help=help)


def parse_counts(text: str) -> tuple[int, ...]:
    """An option's value such as 2,3,5."""
    fields = [field.strip() for field in text.split(",")]
    if not all(field.isdecimal() and int(field) for field in fields):
        raise ValueError(f"{text!r} is not a positive whole number, or several such as 2,3,5.")
    return tuple(dict.fromkeys(map(int, fields)))


def is_given(name: str) -> bool:
    """Whether a parameter of the running command is on the command line."""
    source = click.get_current_context().get_parameter_source(name)
    return source is click.core.ParameterSource.COMMANDLINE


def refuse_beside(option: str, *others: str) -> None:
    """A usage error if the user gave any of the parameters `others`, which `option` overrides."""
    context = click.get_current_context()
    for parameter in context.command.params:
        if parameter.name in others and is_given(parameter.name):
            raise click.UsageError(f"{parameter.opts[-1]} has no effect with {option}.", context)


model_argument = click.argument("model_path", metavar="MODEL", type=FILE)

style_options = together(
    click.option("--json", "style", flag_value="json", help="Print JSON."),
    click.option("--csv", "style", flag_value="csv", help="Print CSV."),
)

markup_options = together(
    click.option("--markdown", "style", flag_value="markdown", help="Print a Markdown table."),
    click.option("--latex", "style", flag_value="latex", help="Print a LaTeX table."),
)

detector_option = click.option(
    "--detector",
    type=click.Choice(["yunet", "haar"]),
    help="Find faces with this one. By default YuNet, or Haar if YuNet cannot be downloaded.",
)

figures_option = click.option(
    "--figures", type=FOLDER, metavar="FOLDER", help="Write the figures to this folder."
)
