"""Turning what a recognizer is given into the array that its steps take.

Images in every form go through `read_images`. Rows of numbers, and stacks of grey arrays that need
no cutting, skip it, since it would only round them to bytes.
"""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from facecore.core.errors import InputError
from facecore.core.validation import (
    Array,
    as_numbers,
    check_shape,
    holds_images,
    is_image_object,
)
from facecore.data import Faces, read_images, resize_images
from facecore.data.arguments import Crop, Detect, Size, check_crop, check_size
from facecore.data.depth import to_bytes
from facecore.data.detection import Face, Finder, no_face
from facecore.data.marks import Cropped, mark_of, marked
from facecore.data.pictures import as_pictures, is_one_image

# A matrix whose proportions differ from the model's images by more than this holds rows.
_MOST_STRETCH = 2.5


def training_images(
    images: Any, size: Size | None, crop: Crop | None, detect: Detect, labels: Any = None
) -> Array:
    """The samples to fit on. A single label tells one image from rows, or from narrow arrays."""
    size = None if size is None else check_size(size)
    images, X = _split_forms(images)
    if X is not None and X.ndim > 1 and len(X) > 1 and is_one_image(X.shape):
        X = X[None] if _is_one_label(labels, X) else X
    X = _prepared(images, X, size, crop, detect)
    check_shape(X.shape)
    if size is not None and X.shape[1:] not in (size, (prod(size),)):
        raise ValueError(f"size is {size}, (height, width), but a sample has shape {X.shape[1:]}.")
    return X.reshape(len(X), *(size or X.shape[1:]))


def probe_images(
    images: Any, shape: tuple[int, ...], crop: Crop | None, detect: Detect, peak: float = 0
) -> Array:
    """For a model fitted on samples of `shape`, whose values reached `peak`."""
    size = (shape[0], shape[1]) if len(shape) == 2 else None
    images, X = _split_forms(images)
    if X is not None and _is_one_probe(X.shape, shape, bool(crop or detect)):
        X = X[None]
    X = _prepared(images, X, size, crop, detect)
    return _on_byte_scale(X) if size and 128 < peak <= 255 else X


def main_faces(images: Any, finder: Finder, *, all_needed: bool) -> tuple[Array, list[Face | None]]:
    """The working images of the photos that show a face, and each photo's main face or None."""
    images, X = _split_forms(images)
    if X is not None and X.ndim == 2 and X.shape[1] == prod(finder.size):
        images = finder.stacked(X)  # rows, as scikit-learn passes faces that are cut already
    pictures = as_pictures(images)
    found = finder.in_each(pictures)
    if all_needed and not all(found):
        raise no_face(pictures[found.index([])])
    crops = finder.stacked([each[0].image for each in found if each])
    return crops, [each[0].face if each else None for each in found]


def _split_forms(images: Any) -> tuple[Any, Array | None]:
    """The images, and their numbers if they make one array."""
    if isinstance(images, Faces):
        return images, images.images
    if isinstance(images, str | PathLike) and Path(images).is_dir():
        raise IsADirectoryError(f"{images} is a folder. Read it with load_faces, and pass that.")
    if isinstance(images, Iterator) and not is_image_object(images):
        first = list(islice(images, 1))
        if first and is_image_object(first[0]):  # its files may be open only one at a time
            return chain(first, images), None
        images = [*first, *images]
    if holds_images(images):
        return images, None
    X = as_numbers(images, read=False)
    sample = images[0] if isinstance(images, list | tuple) and images else images
    return images, X.view(type(sample)) if isinstance(sample, Cropped) else X


def _is_one_label(labels: Any, X: Array) -> bool:
    if isinstance(labels, list | tuple | np.ndarray):
        return np.size(labels) == 1
    return np.isscalar(labels) and X.dtype == np.uint8  # floats may be one person's embeddings


def _is_one_probe(given: tuple[int, ...], shape: tuple[int, ...], cuts: bool) -> bool:
    if len(given) == 3:
        return is_one_image(given) and prod(given[1:]) != prod(shape)
    if len(given) == len(shape) == 2 and all(given) and given[1] != prod(shape):
        stretch = given[0] * shape[1] / (given[1] * shape[0])
        return cuts or 1 / _MOST_STRETCH <= stretch <= _MOST_STRETCH
    return given == shape


def _prepared(
    images: Any, X: Array | None, size: Size | None, crop: Crop | None, detect: Detect
) -> Array:
    """Cut and resized. The result is marked as cut, so that it can be given to a model again."""
    if X is not None and X.ndim == 4 and X.shape[3] == 1:
        X = X[..., 0]
    if X is not None and X.ndim == 3 and crop and _is_cut_to(X, check_crop(crop), size):
        X = marked(X, crop, False)
    if X is None or (X.size and _needs_reading(X, size, crop, detect)):
        named = X is None or (isinstance(images, Faces) and X is images.images)
        return read_images(images if named else X, size=size, crop=crop, detect=detect)
    if X.ndim != 3 or not X.size or size is None or X.shape[1:] in (size, size[::-1]):
        return X  # for the caller to check
    height, width = X.shape[1:]
    if height != width and height * size[0] == width * size[1]:
        raise ValueError(
            f"The images are {height} x {width} (height x width), and the model's size is {size}, "
            "the other way round. Swap size, or transpose them."
        )
    return resize_images(X, size)


def _is_cut_to(X: Array, crop: Crop, size: Size | None) -> bool:
    """Whether these have the shape that cropping ends in, and are too small to be cropped."""
    top, left, height, width = crop
    has_room = top + height <= X.shape[1] and left + width <= X.shape[2]
    return not has_room and X.shape[1:] in (size, (height, width))


def _needs_reading(X: Array, size: Size | None, crop: Crop | None, detect: Detect) -> bool:
    if X.ndim != 3:
        return X.ndim == 4
    if detect and size and X.shape[1:] != size:  # an aligned face is reframed, never stretched
        return True
    return bool(
        (crop and not isinstance(X, Cropped)) or (detect and type(X) is not mark_of(detect))
    )


def _on_byte_scale(X: Array) -> Array:
    """Fractions of 1 and 16-bit values become bytes, as they do in files."""
    if X.ndim != 3 or not X.size or X.dtype.char not in "?Hefdg":
        return X
    peaks = X.max(axis=(1, 2))
    suspects = np.flatnonzero(peaks > 255 if X.dtype.char == "H" else peaks < 2)
    # A nearly black photo in floats is still whole numbers.
    odd = [index for index in suspects if X.dtype.kind != "f" or np.any(X[index] % 1)]
    if not odd:
        return X
    X = X.astype(np.float32)
    for index in odd:
        with suppress(InputError):  # no picture, which the check of its scale then reports
            X[index] = to_bytes(X[index])
    return X


def labels_of(images: Any, labels: Any, count: int | None = None) -> Any:
    """The labels given, or else those that `Faces` bring. One may stand for `count` images."""
    if count and np.isscalar(labels):
        return [labels] * count
    return images.labels if labels is None and isinstance(images, Faces) else labels
