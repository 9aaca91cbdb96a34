"""facecore identify"""

from pathlib import Path
from typing import Any

import click

from facecore.cli.messages import report_error
from facecore.cli.methods import set_strictness, strictness_options
from facecore.cli.models import load_recognizer
from facecore.cli.options import model_argument, style_options
from facecore.cli.output import print_json, print_rows
from facecore.cli.photos import Unusable, read_photos

_STRANGER = "unknown"


@click.command()
@model_argument
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True)
@click.option(
    "--top", type=click.IntRange(1), default=1, metavar="N", help="List this many candidates."
)
@strictness_options
@style_options
def identify(
    model_path: Path,
    images: tuple[str, ...],
    top: int,
    false_accept_rate: float | None,
    threshold: float | None,
    style: str | None,
) -> int:
    """Name the person in each image, or say "unknown".

    An IMAGE is a file, or a folder to search for images. A file that cannot be used is named on
    standard error and makes the exit status 1; the others still get their answers.

    \b
    Examples:
      facecore identify people.npz photo.jpg
      facecore identify people.npz new/ --top 3 --json
    """
    model = load_recognizer(model_path)
    set_strictness(model, false_accept_rate, threshold)
    answers = []
    for batch in read_photos(images, model):
        if isinstance(batch, Unusable):
            answers.append(_answer(batch.path, None, None, [], batch))
        else:
            matches = zip(batch.paths, model.identify(batch.images, top), strict=True)
            answers += [_answer(path, *match, None) for path, match in matches]
    errors = [each["error"] for each in answers if each["error"]]
    for message in errors:
        report_error(message)
    if style == "json":
        print_json(answers)
    else:
        rows = [_row(each, top) for each in answers if style or not each["error"]]
        distances = [name for row in rows[:1] for name in row if name.startswith("distance")]
        print_rows(rows, style, dict.fromkeys(distances, ".4f"))
    return int(bool(errors))


def _answer(
    path: str, label: Any, distance: float | None, candidates: list[Any], error: Unusable | None
) -> dict[str, Any]:
    listed = [{"person": each.label, "distance": each.distance} for each in candidates]
    return {
        "image": path,
        "status": "error" if error else "unknown" if label is None else "known",
        "person": label,
        "distance": distance,
        "candidates": listed,
        "error": error and error.message,
        "error_kind": error and error.kind,
    }


def _row(answer: dict[str, Any], top: int) -> dict[str, Any]:
    person = None if answer["error"] else _shown(answer["person"])
    row = {"image": answer["image"], "person": person, "distance": answer["distance"]}
    for place, each in enumerate(answer["candidates"] if top > 1 else [], 1):
        row |= {f"candidate_{place}": _shown(each["person"]), f"distance_{place}": each["distance"]}
    return row | {"error": answer["error"]}


def _shown(label: Any) -> Any:
    """Quotes tell someone who really is called "unknown" from a stranger."""
    return {None: _STRANGER, _STRANGER: f'"{_STRANGER}"'}.get(label, label)
