"""Reading unlabelled files and folders as a saved model needs them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import facecore as fc
from facecore.cli.loading import without_clutter
from facecore.cli.messages import describe
from facecore.cli.models import reading_options, takes_any_size
from facecore.core.errors import Reason
from facecore.core.progress import progress
from facecore.core.validation import Array
from facecore.data import Skipped
from facecore.data.sources import open_source

_ANY_NAME = ".+"  # the labels go unused


class Photos(NamedTuple):
    paths: list[str]
    images: Array


class Unusable(NamedTuple):
    path: str
    message: str
    kind: str

    @classmethod
    def of(cls, path: str, error: OSError | ValueError) -> "Unusable":
        cause = Reason.of(error) if isinstance(error, OSError) else error
        return cls(path, describe(error), getattr(cause, "kind", "unreadable"))


def read_photos(paths: Sequence[str], model: fc.Recognizer) -> Iterator[Photos | Unusable]:
    """Batches of images, and the files that failed, so that one bad file stops no other."""
    if takes_any_size(model):
        yield from (_described(photo, model) for photo in list_photos(paths))
        return
    reading = reading_options(model)
    with progress(len(paths), "Reading", "file") as advance:
        for path in paths:
            try:
                if Path(path).is_dir():
                    yield from _read_folder(path, reading)
                else:
                    yield Photos([path], fc.read_images(path, **reading))
            except (OSError, ValueError) as error:
                yield Unusable.of(path, error)
            advance(1)


def list_photos(paths: Sequence[str]) -> Iterator[str | Unusable]:
    """The files, and the images below the folders, none of them read yet."""
    for path in paths:
        if not Path(path).is_dir():
            yield path
            continue
        try:
            with open_source(path, None, _ANY_NAME, (), None) as catalog:
                if not catalog.pictures:
                    raise fc.InputError("no_images", "It has no images.", path=path)
                yield from (picture.name for picture in catalog.pictures)
                yield from _unusable(catalog.skipped)
        except (OSError, ValueError) as error:
            yield Unusable.of(path, error)


def _described(photo: str | Unusable, model: fc.Recognizer) -> Photos | Unusable:
    """Images of several sizes make no stack, but the rows that describe them do."""
    if isinstance(photo, Unusable):
        return photo
    try:
        return Photos([photo], model.prepare(photo))
    except (OSError, ValueError) as error:
        return Unusable.of(photo, error)


def _read_folder(path: str, reading: dict[str, Any]) -> Iterator[Photos | Unusable]:
    for faces in fc.iter_faces(path, **reading, pattern=_ANY_NAME, exclude=(), on_error="skip"):
        yield Photos(faces.paths, faces.images)
        yield from _unusable(faces.skipped)


def _unusable(skipped: list[Skipped]) -> Iterator[Unusable]:
    for file, reason in without_clutter(skipped):
        yield Unusable(file, f"Cannot use {file}: {describe(reason)}", reason.kind)
