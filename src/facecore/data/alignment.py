"""Putting the eyes of every face in the same place."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from facecore.data.arguments import DEFAULT_SIZE, ImageLike, Size, check_size
from facecore.data.geometry import cut_out
from facecore.data.images import as_grey_stack
from facecore.data.pictures import one_picture

_EYE_DISTANCE = 0.4  # of the width
_EYE_LEVEL = 0.4  # of the height


def align_face(
    image: ImageLike,
    left_eye: tuple[float, float],
    right_eye: tuple[float, float],
    size: Size = DEFAULT_SIZE,
) -> NDArray[Any]:
    """Rotate, scale and crop so that the eyes are 40% down, and 30% and 70% across.

    Parameters
    ----------
    image : path, bytes, open file, PIL image or array
        A grey array keeps its type and scale. Other images are read as by `read_images`.
    left_eye, right_eye : (x, y)
        The eyes in the upright picture, as landmark tools give them. Left is the picture's left.
    size : (height, width)
        The size of the result.

    Returns
    -------
    ndarray of shape `size`

    Examples
    --------
    >>> import facecore as fc
    >>> photo = fc.make_faces(people=1, shots=1).images[0]
    >>> fc.align_face(photo, (30, 48), (61, 46), size=(64, 64)).shape
    (64, 64)
    """
    height, width = check_size(size)
    picture, stack = one_picture(image), as_grey_stack(image)
    pixels = picture.read(most_pixels=None).pixels if stack is None else np.asarray(stack[0])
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
