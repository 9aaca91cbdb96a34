"""facecore remove"""

from pathlib import Path

import click

from facecore.cli.models import as_enrolled, holdings, load_recognizer
from facecore.cli.options import model_argument
from facecore.cli.output import say


@click.command()
@model_argument
@click.argument("names", metavar="PERSON...", nargs=-1, required=True)
def remove(model_path: Path, names: tuple[str, ...]) -> None:
    """Delete people's names and templates from a model.

    The model file is changed in place, and only if every PERSON is in it. Its learned axes stay
    as they are.

    \b
    Example:
      facecore remove people.npz Anna
    """
    model = load_recognizer(model_path)
    labels = dict.fromkeys(as_enrolled(model, names))
    for label in labels:
        model.remove(label)
    model.save(model_path)
    say(f"Removed {', '.join(map(str, labels))}. {model_path} now holds {holdings(model)}.")
