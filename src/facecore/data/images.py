"""Unlabelled images: reading files and resizing arrays."""

import os
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facecore.core.threads import parallel_map
from facecore.data.arguments import (
    Crop,
    PathLike,
    Pixels,
    Size,
    check_path,
    check_pixels,
    check_size,
)
from facecore.data.decoding import decode_file
from facecore.data.geometry import resize_image
from facecore.data.reader import Picture, Reader


def read_images(
    paths: PathLike | Iterable[PathLike],
    *,
    size: Size | None = None,
    crop: Crop | None = None,
    detect: bool = False,
) -> Pixels:
    """Image files as one (n, height, width) uint8 array, just as `load_faces` reads them."""
    reader = Reader(size, crop, detect, "raise")
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    files = [check_path(path, "Each image") for path in given]
    if not files:
        raise ValueError("There are no images to read; give at least one path.")
    return reader.read([Picture(file, partial(decode_file, file)) for file in files])[0]


def resize_images(images: ArrayLike, size: Size) -> NDArray[Any]:
    """(n, height, width) images at another size and the same dtype, just as files are resized.

    Images that have the size already are not copied. Floats are resized in single precision.
    """
    size = check_size(size)
    array = check_pixels(images, "images", ("n", "height", "width"))
    if array.shape[1:] == size:
        return array
    resized = np.empty((len(array), *size), array.dtype)
    parallel_map(
        lambda i: np.copyto(resized[i], resize_image(array[i], size)),
        range(len(array)),
        uses_blas=False,
    )
    return resized
