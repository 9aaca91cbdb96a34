"""facecore train"""

from pathlib import Path
from typing import Any

import click

from facecore.cli.loading import load_source, loader_options, roll_call, summary
from facecore.cli.methods import (
    build,
    method_option,
    set_strictness,
    settings_option,
    strictness_options,
)
from facecore.cli.models import check_destination
from facecore.cli.options import FILE
from facecore.cli.output import say


@click.command()
@click.argument("source")
@click.option(
    "-o", "--output", type=FILE, required=True, metavar="MODEL", help="The file to write."
)
@method_option("default")
@settings_option
@strictness_options
@loader_options
def train(
    source: str,
    output: Path,
    method: str,
    settings: tuple[tuple[str, str], ...],
    false_accept_rate: float | None,
    threshold: float | None,
    **loading: Any,
) -> None:
    """Learn the people in a set of faces, and save a model.

    SOURCE is a folder with one subfolder a person, a folder with the person in each file's name,
    a zip of either, a path;label list or a .mat file.

    \b
    Examples:
      facecore train people/ -o people.npz
      facecore train photos/ -o people.npz --detect --skip-bad
      facecore train people/ -o eigen.npz -m eigenfaces --set pca__n_components=50
    """
    check_destination(output)
    model = build(method, settings)
    set_strictness(model, false_accept_rate, threshold)
    faces = load_source(source, **loading)
    say(roll_call(faces.labels.tolist()))
    model.fit(faces).save(output)
    say(f"Trained {method} on {summary(faces)}. Saved {output}")
