"""Unlabelled images, in any form, as one grey array."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facecore.core.threads import parallel_map
from facecore.core.validation import as_numbers, holds_images
from facecore.data.arguments import Crop, Detect, ImageLike, Pixels, Size, check_size
from facecore.data.geometry import resize_image
from facecore.data.marks import Cropped
from facecore.data.pictures import as_pictures, is_one_image
from facecore.data.reader import Reader


def read_images(
    paths: ImageLike | Iterable[ImageLike],
    *,
    size: Size | None = None,
    crop: Crop | None = None,
    detect: Detect = False,
) -> Pixels:
    """Images in any form as one grey array, just as `load_faces` reads files.

    Parameters
    ----------
    paths : image or sequence of images
        Each is a path, bytes, an open file, a PIL image, or a grey, RGB or RGBA array.
    size : (height, width), optional
        Resize to this. It is needed when sizes differ.
    crop : (top, left, height, width), optional
        The part of each upright image to keep, before detecting and resizing.
    detect : bool, "yunet" or "haar"
        Find each photo's main face and align it, at (112, 112) by default. A photo with no face,
        or with two that rival each other, cannot be used. See `find_faces` for the detectors.

    Returns
    -------
    ndarray of shape (n, height, width), uint8

    Raises
    ------
    InputError
        If an image cannot be used. The error names it.

    Examples
    --------
    >>> import facecore as fc, numpy as np
    >>> from PIL import Image
    >>> frame = np.full((480, 640, 3), (255, 0, 0), np.uint8)
    >>> images = fc.read_images([frame, Image.new("RGB", (80, 60), "red")], size=(30, 40))
    >>> images.shape, np.unique(images).tolist()
    ((2, 30, 40), [76])
    """
    return Reader(size, crop, detect, "raise").read(as_pictures(paths))[0]


def resize_images(images: ImageLike | Iterable[ImageLike], size: Size) -> NDArray[Any]:
    """Images at another size, by the filter with which files are resized.

    Parameters
    ----------
    images : array of shape (n, height, width), or anything that `read_images` takes
        Grey arrays of one size keep their type and scale, and are resized in single precision
        unless they are bytes. Other images are read as by `read_images`.
    size : (height, width)

    Returns
    -------
    ndarray of shape (n, height, width)
        A stack that has the size already is not copied.

    Examples
    --------
    >>> import facecore as fc, numpy as np
    >>> small = fc.resize_images(np.full((5, 112, 92), 0.5), (56, 46))
    >>> small.shape, float(small.max())
    ((5, 56, 46), 0.5)
    """
    size = check_size(size)
    stack = as_grey_stack(images)
    if stack is None:
        return read_images(images, size=size)
    if stack.shape[1:] == size:
        return stack
    resized = np.empty_like(stack, shape=(len(stack), *size), order="C")
    parallel_map(
        lambda i: np.copyto(resized[i], resize_image(stack[i], size)),
        range(len(stack)),
        uses_blas=False,
    )
    return resized


def as_grey_stack(images: Any) -> NDArray[Any] | None:
    """Grey arrays of one size as (n, height, width), with their values and mark; else None."""
    if holds_images(images) or not (isinstance(images, list | tuple) or hasattr(images, "shape")):
        return None
    array = as_numbers(images, read=False)
    if array.ndim == 2 or (array.ndim == 3 and array.shape[2] == 1):
        array = array.reshape(1, *array.shape[:2])
    elif array.ndim == 4 and array.shape[3] == 1:
        array = array[..., 0]
    elif array.ndim != 3 or is_one_image(array.shape):
        return None
    if 0 in array.shape[1:]:
        return None
    first = images[0] if isinstance(images, list | tuple) else images
    return array.view(type(first)) if isinstance(first, Cropped) else array
