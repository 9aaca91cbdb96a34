"""Square crops of faces, and the patches round their landmarks."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facecore._kernels.image.filters import filter_images
from facecore._kernels.image.patches import sample_patches
from facecore.core.threads import parallel_map
from facecore.core.validation import Array, as_numbers, check_finite, native
from facecore.features.filters import resampler
from facecore.photos.shapes import CROP_SIDE

_BATCH = 16  # faces whose patches stay in the cache


def as_crops(X: ArrayLike) -> Array:
    """Grey images, checked, squared by their height and at the size of `Face.image`."""
    images = as_numbers(X)
    if images.ndim != 3 or not images.size:
        raise ValueError(
            f"Expected (n, height, width) grey crops of aligned faces, but X has shape "
            f"{images.shape}. Cut them from photos with detect=True."
        )
    _, height, width = images.shape
    if height != width:
        images = images.take(np.arange(height) + (width - height) // 2, axis=2, mode="clip")
    images = native(images)
    check_finite(images.reshape(len(images), -1), 1e15)
    return _resized(images, CROP_SIDE)


def cut_patches(
    crops: Array, centres: Array, right: Array, down: Array, step: float, side: int
) -> Array:
    """(n * landmarks, side, side) patches of the crops, with pixels `step` apart.

    `right` and `down` are the face's own axes at each centre, of about unit length.
    """
    reduced = _resized(crops, min(CROP_SIDE, round(CROP_SIDE / step)))  # or wide steps would alias
    ratio = reduced.shape[1] / CROP_SIDE
    frames = np.empty((*centres.shape, 3), np.complex64)
    frames[..., 0] = centres * ratio + (ratio - 1) * (0.5 + 0.5j)
    frames[..., 1], frames[..., 2] = right * (step * ratio), down * (step * ratio)
    return sample_patches(reduced, frames, side).reshape(-1, side, side)


def in_batches(function: Callable[..., Array], *arrays: Array, **options: Any) -> Array:
    """`function` of a few rows of the arrays at a time, across threads, as one array."""
    first = function(*(array[:_BATCH] for array in arrays), **options)
    if len(arrays[0]) <= _BATCH:
        return first
    result = np.empty((len(arrays[0]), *first.shape[1:]), first.dtype)
    result[:_BATCH] = first

    def fill(start: int) -> None:
        rows = slice(start, start + _BATCH)
        result[rows] = function(*(array[rows] for array in arrays), **options)

    parallel_map(fill, range(_BATCH, len(result), _BATCH))
    return result


def _resized(images: Array, side: int) -> Array:
    if images.shape[1] == side:
        return images
    return filter_images(images, *[resampler(images.shape[1], side)] * 2)
