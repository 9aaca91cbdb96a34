"""facecore enroll"""

from pathlib import Path
from typing import Any

import click
import numpy as np

import facecore as fc
from facecore.cli.loading import headcount, roll_call, selection_options
from facecore.cli.messages import describe, report_warning
from facecore.cli.models import Probes, as_enrolled, changing, holdings, load_source_for
from facecore.cli.options import model_argument, refuse_beside
from facecore.cli.output import say
from facecore.cli.photos import Unusable, read_photos
from facecore.core.validation import Array


@click.command()
@model_argument
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
@click.option("--name", metavar="PERSON", help="Every image given shows this person.")
@selection_options
def enroll(model_path: Path, sources: tuple[str, ...], name: str | None, **loading: Any) -> None:
    """Add images of new or known people to a model.

    With --name, each SOURCE is an image or a folder of that person's images. Without it, each is
    a labelled set, as for train. The model file is changed in place.

    \b
    Examples:
      facecore enroll people.npz --name Anna anna1.jpg anna2.jpg
      facecore enroll people.npz newcomers/
    """
    if name is not None:
        refuse_beside("--name", "pattern", "exclude", "min_images", "encoding")
        if not name.strip():
            raise click.UsageError("--name is empty.")
    with changing(model_path) as model:
        batches, labels = [], []
        if name is None:
            for source in sources:
                found = _read_set(model, source, loading)
                batches.append(found.samples)
                labels += found.labels
        else:
            batches = _read_person(model, sources, loading["skip_bad"])
            labels = as_enrolled(model, [name]) * sum(map(len, batches))
        say(roll_call(labels))
        known = set(model.classes_.tolist())
        model.enroll(np.concatenate(batches), labels)
    new = [str(label) for label in dict.fromkeys(labels) if label not in known]
    say(f"Enrolled {headcount(len(labels), len(set(labels)))}. New: {', '.join(new) or 'nobody'}.")
    say(f"{model_path} now holds {holdings(model)}.")


def _read_set(model: fc.Recognizer, source: str, loading: dict[str, Any]) -> Probes:
    try:
        return load_source_for(model, source, **loading)
    except fc.InputError as error:
        if error.kind not in ("ambiguous_labels", "single_image"):
            raise
        raise ValueError(f"{describe(error)} For images of one person, pass --name.") from error


def _read_person(model: fc.Recognizer, paths: tuple[str, ...], skip_bad: bool) -> list[Array]:
    batches = []
    for batch in read_photos(paths, model):
        if not isinstance(batch, Unusable):
            batches.append(batch.images)
        elif skip_bad:
            report_warning(batch.message)
        else:
            raise ValueError(batch.message)
    if not batches:
        raise ValueError("None of the images can be used, so nobody was enrolled.")
    return batches
