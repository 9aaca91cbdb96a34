"""Getting images in, and noticing those that are unlike the training images."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import log, prod
from os import PathLike
from typing import Any

import numpy as np

from facecore.core.validation import (
    Array,
    as_matrix,
    as_numbers,
    check_finite,
    native,
    native_blocks,
)
from facecore.data import Faces, read_images, resize_images
from facecore.data.arguments import Crop, Size

# Bytes and floats in 0..1 differ by 255; no two photos at one scale differ by this much.
_SCALE_MISMATCH = 32
_SAMPLE_SIZE = 32


def as_images(images: Any, size: Size | None, crop: Crop | None, detect: bool) -> Array:
    """Read files, or take arrays, which are already cut to the face."""
    if type(images) is not np.ndarray or images.dtype.kind in "UO":
        if isinstance(images, Faces):
            return images.images
        if isinstance(images, Iterator):
            images = list(images)
        if isinstance(_first_of(images), (str, PathLike)):
            return read_images(images, size=size, crop=crop, detect=detect)
    return as_numbers(images)


def _first_of(images: Any) -> Any:
    is_list = isinstance(images, Iterable) and getattr(images, "ndim", 1) == 1
    return next(iter(images), None) if is_list else images


def resized(array: Array, size: Size) -> Array:
    """Images at `size`. Rows, and as many pixels in another shape, are for the caller to check."""
    if array.ndim != 3 or not array.size or prod(array.shape[1:]) == prod(size):
        return array
    if array.shape[2] <= 4 < size[1]:
        raise ValueError(
            f"An array of shape {array.shape} looks like one colour image. Turn it to grey, or "
            "pass its file."
        )
    given, wanted = log(array.shape[1] / array.shape[2]), log(size[0] / size[1])
    if abs(given + wanted) < abs(wanted) / 4 and abs(wanted) > 0.1:
        raise ValueError(
            f"The images are {array.shape[1]} x {array.shape[2]} (height x width), and size is "
            f"{size}, the other way round. Swap size, or transpose them."
        )
    return resize_images(native(array), size)


def evenly_spaced(count: int, most: int) -> slice:
    return slice(0, count, -(-count // most))


@dataclass(frozen=True)
class Typical:
    """What the training images were like."""

    peak: float
    smoothness: float

    @classmethod
    def of(cls, images: Array) -> "Typical":
        sample = images[evenly_spaced(len(images), _SAMPLE_SIZE)]
        return cls(float(_peaks(images).max()), float(np.median(_smoothness(sample))))

    def check_scale(self, images: Array) -> None:
        if images.dtype == np.uint8 and _SCALE_MISMATCH * self.peak >= 255:
            return
        peaks = _peaks(images)
        is_odd = peaks > _SCALE_MISMATCH * self.peak
        # Nothing is commonly scaled below 0..1, and a nearly black photo is still whole numbers.
        for index in np.flatnonzero((peaks < self.peak / _SCALE_MISMATCH) & (self.peak > 2)):
            is_odd[index] = np.any(images[index] % 1)
        if is_odd.any():
            raise ValueError(
                f"The model was trained on values up to {self.peak:g}, but those of {images.dtype} "
                f"image {is_odd.argmax()} reach {peaks[is_odd][0]:g}. Scale it as the training "
                "images were (0..255 or 0..1)."
            )

    def resembles(self, images: Array) -> Array:
        """False for noise and blanks, which a projection can place anywhere, even near someone."""
        if self.smoothness < 0.3:  # not pictures: embeddings, say
            return np.ones(len(images), bool)
        return _smoothness(images) > self.smoothness / 2


def _peaks(images: Array) -> Array:
    if images.dtype == np.uint8:
        return np.full(len(images), 255.0)
    blocks = map(check_finite, native_blocks(as_matrix(images), 1 << 20))
    return np.concatenate([np.abs(rows).max(axis=1) for rows in blocks])


def _smoothness(images: Array) -> Array:
    """The correlation of each pixel with the next: near 1 for a photo, 0 for noise or a blank."""
    values = []
    for rows in native_blocks(as_matrix(images), 1 << 18):
        rows = rows - rows[:, :1].astype(np.result_type(rows, np.float32))
        rows -= rows.mean(axis=1, keepdims=True)
        values.append(
            np.vecdot(rows[:, 1:], rows[:, :-1]) / np.maximum(np.vecdot(rows, rows), 1e-30)
        )
    return np.concatenate(values)
