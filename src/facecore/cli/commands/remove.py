"""facecore remove"""

from pathlib import Path

import click

from facecore.cli.models import as_enrolled, changing, holdings
from facecore.cli.options import model_argument
from facecore.cli.output import say


@click.command()
@model_argument
@click.argument("names", metavar="PERSON...", nargs=-1, required=True)
def remove(model_path: Path, names: tuple[str, ...]) -> None:
    """Erase people from a model.

    The model file is changed in place, and only if every PERSON is in it. It becomes the file of a
    model that never held them.

    \b
    Example:
      facecore remove people.npz Anna
    """
    with changing(model_path) as model:
        labels = dict.fromkeys(as_enrolled(model, names))
        for label in labels:
            model.remove(label)
    say(f"Removed {', '.join(map(str, labels))}. {model_path} now holds {holdings(model)}.")
