"""Reading unlabelled files and folders as a saved model needs them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click

import facecore as fc
from facecore.cli.loading import without_clutter
from facecore.cli.messages import describe
from facecore.cli.models import image_size
from facecore.core.progress import progress
from facecore.core.validation import Array
from facecore.data.arguments import Crop
from facecore.data.geometry import crop_image


class Photos(NamedTuple):
    paths: list[str]
    images: Array


class Unusable(NamedTuple):
    path: str
    message: str


def read_photos(
    paths: Sequence[str], model: fc.Recognizer, crop: Crop | None
) -> Iterator[Photos | Unusable]:
    """Batches of images, and the files that failed, so that one bad file stops no other."""
    size = image_size(model)
    if crop and model.detect_:
        raise click.UsageError("This model finds the face in each photo itself; leave out --crop.")
    with progress(len(paths), "Reading", "file") as advance:
        for path in paths:
            try:
                if Path(path).is_dir():
                    yield from _read_folder(path, model, crop)
                elif crop:
                    yield Photos([path], fc.resize_images(_read_cropped(path, crop), size))
                else:
                    yield Photos([path], fc.read_images(path, size=size, detect=model.detect_))
            except (ValueError, OSError) as error:
                yield Unusable(path, describe(error))
            advance(1)


def _read_folder(path: str, model: fc.Recognizer, crop: Crop | None) -> Iterator[Photos | Unusable]:
    for faces in fc.iter_faces(
        path,
        size=image_size(model),
        crop=crop,
        detect=model.detect_,
        pattern=".+",  # any name will do, since the labels go unused
        exclude=(),
        on_error="skip",
    ):
        yield Photos(faces.paths, faces.images)
        for file, reason in without_clutter(faces.skipped):
            yield Unusable(file, f"Cannot use {file}: {describe(reason)}")


def _read_cropped(path: str, crop: Crop) -> Array:
    (image,) = fc.read_images(path)
    try:
        return crop_image(image, crop)[None]
    except ValueError as error:
        raise ValueError(f"Cannot use {path}: {error}") from error
