"""facecore identify"""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import click

import facecore as fc
from facecore.cli.drawing import draw, drawing_names
from facecore.cli.messages import report_error
from facecore.cli.methods import set_strictness, strictness_options
from facecore.cli.models import load_recognizer
from facecore.cli.options import FOLDER, model_argument, style_options
from facecore.cli.output import print_json, print_rows
from facecore.cli.photos import Unusable, list_photos, read_photos
from facecore.core.progress import progress
from facecore.core.threads import parallel_map
from facecore.data.detection import Finder

_STRANGER, _NO_FACE = "unknown", "no face"
_BOX = ("top", "left", "height", "width")

_Answer = dict[str, Any]


@click.command()
@model_argument
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True)
@click.option(
    "--top", type=click.IntRange(1), default=1, metavar="N", help="List this many candidates."
)
@click.option(
    "--draw",
    "drawings",
    type=FOLDER,
    metavar="FOLDER",
    help="Write each photo there, with boxes and names.",
)
@strictness_options
@style_options
def identify(
    model_path: Path,
    images: tuple[str, ...],
    top: int,
    drawings: Path | None,
    false_accept_rate: float | None,
    threshold: float | None,
    style: str | None,
) -> int:
    """Name the person in each image, or say "unknown".

    An IMAGE is a file, or a folder to search for images. A file that cannot be used is named on
    standard error and makes the exit status 1; the others still get their answers. A model
    trained with --detect gives a row for each face, with its box, the main face first.

    \b
    Examples:
      facecore identify people.npz photo.jpg
      facecore identify people.npz new/ --top 3 --json
      facecore identify people.npz party.jpg --draw named/
    """
    model = load_recognizer(model_path)
    set_strictness(model, false_accept_rate, threshold)
    if drawings and not model.detect_:
        raise click.UsageError("--draw needs a model that was trained with --detect.")
    answers = (
        _for_each_face(model, images, top, drawings)
        if model.detect_
        else _for_each_image(model, images, top)
    )
    errors = [each["error"] for each in answers if each["error"]]
    for message in errors:
        report_error(message)
    if style == "json":
        print_json(answers)
    else:
        rows = [_row(each, top) for each in answers if style or not each["error"]]
        distances = [name for row in rows for name in row if name.startswith("distance")]
        print_rows(rows, style, dict.fromkeys(distances, ".4f"))
    return int(bool(errors))


def _for_each_image(model: fc.Recognizer, paths: Sequence[str], top: int) -> list[_Answer]:
    answers = []
    for batch in read_photos(paths, model):
        if isinstance(batch, Unusable):
            answers.append(_answer(batch.path, error=batch))
        else:
            answers += map(_answer, batch.paths, model.identify(batch.images, top))
    return answers


def _for_each_face(
    model: fc.Recognizer, paths: Sequence[str], top: int, drawings: Path | None
) -> list[_Answer]:
    """A thread takes a photo from its file to its answers, so memory holds only a few."""
    Finder.of(model.detect_)  # a missing detector is one error, not one a photo
    listed = list(list_photos(paths))
    files = [each.path if isinstance(each, Unusable) else each for each in listed]
    targets = drawing_names(files, drawings) if drawings else []
    if drawings:
        drawings.mkdir(parents=True, exist_ok=True)

    def answer(index: int) -> list[_Answer]:
        photo = listed[index]
        advance(1)
        if isinstance(photo, Unusable):
            return [_with_box(photo.path, error=photo)]
        try:
            matches = model.identify_all(photo, top)
        except (OSError, fc.InputError) as error:
            return [_with_box(photo, error=Unusable.of(photo, error))]
        if targets:
            draw(photo, matches, targets[index])
        return [_with_box(photo, match) for match in matches] or [_with_box(photo)]

    with progress(len(listed), "Identifying", "photo") as advance:
        return list(chain.from_iterable(parallel_map(answer, range(len(listed)))))


def _answer(path: str, match: fc.Match | None = None, error: Unusable | None = None) -> _Answer:
    label, distance, candidates = match or (None, None, [])
    status = "no_face" if match is None else "unknown" if label is None else "known"
    return {
        "image": path,
        "status": "error" if error else status,
        "person": label,
        "distance": distance,
        "candidates": [{"person": each.label, "distance": each.distance} for each in candidates],
        "error": error and error.message,
        "error_kind": error and error.kind,
    }


def _with_box(path: str, match: fc.Match | None = None, error: Unusable | None = None) -> _Answer:
    face = match.face if match else None
    place = {"box": face and face.box, "confidence": face and face.confidence}
    return _answer(path, match, error) | place


def _row(answer: _Answer, top: int) -> dict[str, Any]:
    person = {"error": None, "no_face": _NO_FACE}.get(answer["status"], _shown(answer["person"]))
    row = {"image": answer["image"], "person": person, "distance": answer["distance"]}
    if "box" in answer:
        row |= dict(zip(_BOX, answer["box"] or [None] * len(_BOX), strict=True))
    for place, each in enumerate(answer["candidates"] if top > 1 else [], 1):
        row |= {f"candidate_{place}": _shown(each["person"]), f"distance_{place}": each["distance"]}
    return row | {"error": answer["error"]}


def _shown(label: Any) -> Any:
    """Quotes tell someone who really is called "unknown" from a stranger."""
    return _STRANGER if label is None else f'"{label}"' if label in (_STRANGER, _NO_FACE) else label
