"""Getting images in, and noticing those that are unlike the training images."""

from dataclasses import dataclass
from math import prod
from os import PathLike
from typing import Any

import numpy as np

from facecore._kernels.center import largest_magnitude
from facecore.core.validation import Array, as_matrix, as_numbers, check_finite, native_blocks
from facecore.data import Faces, read_images, resize_images
from facecore.data.arguments import Crop, Size

# Bytes and floats in 0..1 differ by 255; no two photos at one scale differ by this much.
_SCALE_MISMATCH = 32
_SAMPLE_SIZE = 32


def as_images(
    images: Any, size: Size | None, crop: Crop | None, *, detect: bool, resize_arrays: bool
) -> Array:
    """Read files, or take arrays, which are already cut to the face."""
    if type(images) is not np.ndarray or images.dtype.kind in "UO":
        if isinstance(images, Faces):
            images = images.images
        elif _are_paths(images):
            return read_images(images, size=size, crop=crop, detect=detect)
    array = as_numbers(images)
    if not resize_arrays or size is None or array.ndim != 3 or prod(array.shape[1:]) == prod(size):
        return array  # the same count in another shape is a transpose, for the caller to refuse
    return resize_images(array, size)


def _are_paths(images: Any) -> bool:
    is_list = isinstance(images, (list, tuple, np.ndarray)) and len(images) > 0
    return isinstance(images[0] if is_list else images, (str, PathLike))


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
        return cls(_peak(images), float(np.median(_smoothness(sample))))

    def check_scale(self, images: Array) -> None:
        peak = _peak(images)
        too_bright = peak > _SCALE_MISMATCH * self.peak
        # Nothing is commonly scaled below 0..1, and a nearly black photo is still whole numbers.
        too_dark = peak < self.peak / _SCALE_MISMATCH and self.peak > 2 and np.any(images % 1)
        if too_bright or too_dark:
            raise ValueError(
                f"The model was trained on values up to {self.peak:g}, but these {images.dtype} "
                f"images reach {peak:g}. Scale them as the training images were (0..255 or 0..1)."
            )

    def resembles(self, images: Array) -> Array:
        """False for noise and blanks, which a projection can place anywhere, even near someone."""
        if self.smoothness < 0.3:  # not pictures: embeddings, say
            return np.ones(len(images), bool)
        return _smoothness(images) > self.smoothness / 2


def _peak(images: Array) -> float:
    if images.dtype == np.uint8:
        return 255.0
    return max(largest_magnitude(check_finite(rows)) for rows in native_blocks(as_matrix(images)))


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
