"""Resizing and rotating one grey image."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from facecore.data.arguments import Size


def resize_image(image: NDArray[Any], size: Size) -> NDArray[Any]:
    """Pillow's bilinear filter averages when it shrinks, and never leaves the input's range."""
    from PIL import Image

    if image.shape == size:
        return image
    picture = Image.fromarray(image if image.dtype == np.uint8 else image.astype(np.float32))
    return _as_type(np.asarray(picture.resize(size[::-1], Image.Resampling.BILINEAR)), image.dtype)


def cut_out(image: NDArray[Any], centre: complex, step: complex, size: Size) -> NDArray[Any]:
    """A window on the image, whose edge pixels repeat outwards.

    Points are x + iy. The window's middle is at `centre`, and one of its pixels to the right is
    `step` in the image, which so gives both scale and rotation.
    """
    from scipy.ndimage import map_coordinates

    rows, columns = (np.arange(length) - (length - 1) / 2 for length in size)
    points = centre + step * (columns + 1j * rows[:, None])
    # Shrink first: interpolating at wide steps would alias.
    height, width = (max(1, round(length / max(1, abs(step)))) for length in image.shape)
    y = (points.imag + 0.5) * height / image.shape[0] - 0.5
    x = (points.real + 0.5) * width / image.shape[1] - 0.5
    shrunk = resize_image(image, (height, width))
    if shrunk.dtype.char not in "Bfd":  # SciPy lacks half and extended precision
        shrunk = shrunk.astype(np.float64)
    return _as_type(map_coordinates(shrunk, [y, x], order=1, mode="nearest"), image.dtype)


def _as_type(image: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    is_rounded = image.dtype.kind == "f" and dtype.kind != "f"
    return (np.rint(image) if is_rounded else image).astype(dtype, copy=False)
