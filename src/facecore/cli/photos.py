"""Reading unlabelled files and folders as a saved model needs them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import facecore as fc
from facecore.cli.loading import without_clutter
from facecore.cli.messages import describe
from facecore.cli.models import reading_options
from facecore.core.errors import Reason
from facecore.core.progress import progress
from facecore.core.validation import Array


class Photos(NamedTuple):
    paths: list[str]
    images: Array


class Unusable(NamedTuple):
    path: str
    message: str
    kind: str


def read_photos(paths: Sequence[str], model: fc.Recognizer) -> Iterator[Photos | Unusable]:
    """Batches of images, and the files that failed, so that one bad file stops no other."""
    reading = reading_options(model)
    with progress(len(paths), "Reading", "file") as advance:
        for path in paths:
            try:
                if Path(path).is_dir():
                    yield from _read_folder(path, reading)
                else:
                    yield Photos([path], fc.read_images(path, **reading))
            except OSError as error:
                yield Unusable(path, describe(error), Reason.of(error).kind)
            except ValueError as error:
                yield Unusable(path, describe(error), getattr(error, "kind", "unreadable"))
            advance(1)


def _read_folder(path: str, reading: dict[str, Any]) -> Iterator[Photos | Unusable]:
    for faces in fc.iter_faces(
        path,
        **reading,
        pattern=".+",  # any name will do, since the labels go unused
        exclude=(),
        on_error="skip",
    ):
        yield Photos(faces.paths, faces.images)
        for file, reason in without_clutter(faces.skipped):
            yield Unusable(file, f"Cannot use {file}: {describe(reason)}", reason.kind)
