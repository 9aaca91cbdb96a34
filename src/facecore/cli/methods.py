"""The methods by name, and the options that change their parameters."""

from ast import literal_eval
from collections.abc import Iterable, Sequence
from typing import Any

import click

import facecore as fc
from facecore.cli.options import Decorator, together
from facecore.recognition.recipes import METHODS as METHODS


def parse_value(text: str) -> Any:
    """A Python literal such as 0.5, None or (4, 4); anything else is a word."""
    try:
        return literal_eval(text.strip())
    except (ValueError, SyntaxError):
        return {"none": None, "true": True, "false": False}.get(text.strip(), text.strip())


def split_assignment(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name or not value:
        raise ValueError(f"{text!r} is not NAME=VALUE, such as pca__n_components=50.")
    return name, value


def build(method: str, settings: Iterable[tuple[str, str]]) -> fc.Recognizer:
    return METHODS[method]().set_params(**{name: parse_value(text) for name, text in settings})


def build_each(
    methods: Sequence[str], settings: Sequence[tuple[str, str]]
) -> dict[str, fc.Recognizer]:
    """A setting goes to the methods that have its parameter, and is an error if none has."""
    known = {
        name: METHODS[name]().get_params() for name in (METHODS if "all" in methods else methods)
    }
    anywhere = set().union(*known.values())
    return {
        method: build(
            method, (each for each in settings if each[0] in own or each[0] not in anywhere)
        )
        for method, own in known.items()
    }


def set_strictness(
    model: fc.Recognizer, false_accept_rate: float | None, threshold: float | None
) -> None:
    """Apply `strictness_options`. A fixed threshold would override a rate, so a rate clears it."""
    if threshold is not None and false_accept_rate is not None:
        raise click.UsageError("Give --threshold or --false-accept-rate, not both.")
    if threshold is not None:
        model.set_params(threshold=threshold)
    elif false_accept_rate is not None:
        model.set_params(false_accept_rate=false_accept_rate, threshold=None)


def method_option(default: str) -> Decorator:
    choices = click.Choice(list(METHODS))
    return click.option("-m", "--method", type=choices, default=default, help="The recipe.")


settings_option = click.option(
    "--set",
    "settings",
    type=split_assignment,
    multiple=True,
    metavar="NAME=VALUE",
    help="Change a parameter, such as pca__n_components=50. Repeatable.",
)

strictness_options = together(
    click.option(
        "--false-accept-rate",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        metavar="SHARE",
        help="The share of strangers that may get a name; 0.01 in a new model.",
    ),
    click.option(
        "--threshold",
        type=click.FloatRange(0),
        metavar="DISTANCE",
        help="Call a face unknown beyond this distance, in place of the calibrated one.",
    ),
)
