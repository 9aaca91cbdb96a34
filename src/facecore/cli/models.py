"""Saved models, and the people in them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import facecore as fc
from facecore.cli.loading import headcount, load_source, summary
from facecore.core.model_file import is_from_opencv
from facecore.core.validation import Array
from facecore.data.arguments import DEFAULT_SIZE
from facecore.data.sources import open_source
from facecore.plot.text import printable
from facecore.recognition import any_size


def load_recognizer(path: Path) -> fc.Recognizer:
    """A saved model or, to answer with but not to change, OpenCV's trainer.yml."""
    return _as_recognizer(fc.from_opencv(path) if is_from_opencv(path) else fc.load(path), path)


@contextmanager
def changing(path: Path) -> Iterator[fc.Recognizer]:
    """Other commands on the file wait, so that all their changes take effect."""
    if not path.exists():
        raise FileNotFoundError(f"There is no model {path}. Make one with facecore train first.")
    with fc.edit(path) as model:
        yield _as_recognizer(model, path)


def _as_recognizer(model: Any, path: Path) -> fc.Recognizer:
    if not isinstance(model, fc.Recognizer):
        raise ValueError(f"{path} holds a {type(model).__name__}; this command needs a Recognizer.")
    return model


def check_destination(path: Path) -> None:
    """Before any work is done: a slip of -o may replace a model, but nothing else."""
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot save {path}: create the folder {path.parent} first.")
    if path.is_file() and path.stat().st_size:
        try:
            fc.load(path)
        except ValueError as error:
            raise ValueError(
                f"{path} exists and is not a facecore model; choose another name, or delete it."
            ) from error


def takes_any_size(model: Any) -> bool:
    return isinstance(model, fc.Recognizer) and any_size.describer(model) is not None


def reading_options(model: Any) -> dict[str, Any]:
    """How to read files as the model's own were read. A bare estimator knows only the size."""
    if takes_any_size(model):
        return {"size": None, "crop": None, "detect": False}
    if len(model.input_shape_) != 2:
        raise ValueError("This model was fitted on rows of numbers, so it cannot read images.")
    crop, detect = getattr(model, "crop_", None), getattr(model, "detect_", False)
    return {"size": model.input_shape_, "crop": crop, "detect": detect}


class Probes(NamedTuple):
    samples: Array
    labels: list[Any]  # as the model spells them
    paths: list[str]
    summary: str


def load_source_for(model: fc.Recognizer, source: str, **options: Any) -> Probes:
    """A set of faces, read as the model's own were."""
    options.update(reading_options(model))
    if takes_any_size(model):
        # Faces have one size, so they only say which files to use.
        options["size"] = DEFAULT_SIZE
        faces = load_source(source, **options)
        exclude = (*fc.DEFAULT_EXCLUDE, *options["exclude"])
        with open_source(source, None, options["pattern"], exclude, options["encoding"]) as catalog:
            by_name = {picture.name: picture for picture in catalog.pictures}
            samples = model.prepare([by_name[path] for path in faces.paths])
        described = headcount(len(faces), len(faces.people))
    else:
        faces = load_source(source, **options)
        samples, described = faces.images, summary(faces)
    return Probes(samples, as_enrolled(model, faces.labels.tolist()), faces.paths, described)


def as_enrolled(model: fc.Recognizer, names: Iterable[Any]) -> list[Any]:
    """The label that each name means: "7" is the model's 7, and 7 is its "7".

    Names that differ only in spaces at their ends, or in how accents are stored, are one person's.
    """
    people = model.classes_.tolist()
    known = {_spelling(label): label for label in people} | {label: label for label in people}
    is_numbered = bool(people) and not any(isinstance(label, str) for label in people)

    def label_of(name: Any) -> Any:
        text = _spelling(name)
        is_number = is_numbered and re.fullmatch(r"0|-?[1-9][0-9]*", text)
        new = unicodedata.normalize("NFC", name.strip()) if isinstance(name, str) else name
        return known.get(name, known.get(text, int(text) if is_number else new))

    return list(map(label_of, names))


def holdings(model: fc.Recognizer) -> str:
    return headcount(len(model.labels_), len(model.classes_))


def _spelling(label: Any) -> str:
    """As a table shows it and a keyboard types it."""
    text = str(int(label) if type(label) is float else label).strip()
    return unicodedata.normalize("NFC", printable(text))
