"""Putting the eyes of every face in the same place."""

import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from facecore.data.arguments import DEFAULT_SIZE, PathLike, Size, check_pixels, check_size
from facecore.data.geometry import cut_out
from facecore.data.images import read_images

_EYE_DISTANCE = 0.4  # of the width
_EYE_LEVEL = 0.4  # of the height


def align_face(
    image: ArrayLike | PathLike,
    left_eye: tuple[float, float],
    right_eye: tuple[float, float],
    size: Size = DEFAULT_SIZE,
) -> NDArray[Any]:
    """Rotate, scale and crop so that the eyes are 40% down, and 30% and 70% across.

    Args:
        image: a (height, width) uint8 or float array, or an image file.
        left_eye: the (x, y) pixel of the eye on the picture's left, as landmark tools give it.
        right_eye: the other eye.
        size: the (height, width) of the result.
    """
    height, width = check_size(size)
    if isinstance(image, str | os.PathLike):
        image = read_images([image])[0]
    pixels = check_pixels(image, "image", ("height", "width"))
    left = _check_eye(left_eye, "left_eye", pixels.shape)
    right = _check_eye(right_eye, "right_eye", pixels.shape)
    if left.real >= right.real:
        raise ValueError(
            f"left_eye={left_eye} must have a smaller x than right_eye={right_eye}: points are "
            "(x, y), and left means the picture's left."
        )
    step = (right - left) / (_EYE_DISTANCE * width)
    centre = (left + right) / 2 + 1j * step * (0.5 - _EYE_LEVEL) * height
    return cut_out(pixels, centre, step, (height, width))


def _check_eye(eye: tuple[float, float], name: str, shape: tuple[int, ...]) -> complex:
    point = np.asarray(eye)
    if point.dtype.kind not in "iuf":
        raise TypeError(f"{name} must be two numbers, (x, y), not {eye!r}.")
    if point.shape != (2,) or not ((point >= 0) & (point < shape[::-1])).all():
        raise ValueError(
            f"{name}={eye} must be an (x, y) inside the image, "
            f"which is {shape[1]} wide and {shape[0]} high."
        )
    return complex(*point)
