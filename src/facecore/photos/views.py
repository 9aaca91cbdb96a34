"""Windows on a photo, shifted, scaled and turned."""

from math import ceil, floor
from typing import Any

import numpy as np

from facecore.core.extras import require
from facecore.core.validation import Array
from facecore.photos.shapes import Similarity

_WIDEST_STEP = 1.5  # photo pixels to a view pixel; beyond it, interpolation aliases


def opencv() -> Any:
    return require("cv2", "opencv")


def to_grey(pixels: Array) -> Array:
    cv2 = opencv()
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def to_rgb(pixels: Array) -> Array:
    return pixels if pixels.ndim == 3 else np.repeat(pixels[..., None], 3, axis=2)


def centred_on(centre: complex, step: complex, size: tuple[int, int]) -> Similarity:
    """The map from a view to the photo, given its middle and its step of one pixel to the right."""
    return Similarity(step, centre - step * complex(size[1] - 1, size[0] - 1) / 2)


def view(
    photo: Array, to_photo: Similarity, size: tuple[int, int], *, black: bool = False
) -> Array:
    """What the map shows of the photo, whose edges repeat outwards or meet `black`."""
    cv2 = opencv()
    step, shift = (complex(np.asarray(part).item()) for part in to_photo)
    corners = step * np.array([0, size[1], 1j * size[0], size[1] + 1j * size[0]]) + shift
    reach = 3 * max(abs(step), 1)
    top, bottom = _span(corners.imag, reach, photo.shape[0])
    left, right = _span(corners.real, reach, photo.shape[1])
    part, shift = photo[top:bottom, left:right], shift - complex(left, top)
    factor = min(ceil(abs(step) / _WIDEST_STEP), *part.shape[:2])
    if factor > 1:
        part = reduced(part, factor)
        step, shift = step / factor, (shift + 0.5 + 0.5j) / factor - 0.5 - 0.5j
    matrix = [[step.real, -step.imag, shift.real], [step.imag, step.real, shift.imag]]
    return cv2.warpAffine(
        part,
        np.array(matrix),
        size[::-1],
        flags=cv2.WARP_INVERSE_MAP | (cv2.INTER_LINEAR if black else cv2.INTER_CUBIC),
        borderMode=cv2.BORDER_CONSTANT if black else cv2.BORDER_REPLICATE,
    )


def reduced(pixels: Array, factor: int) -> Array:
    """The means of whole blocks of pixels, which is several times faster than other reductions."""
    if factor <= 1:
        return pixels
    cv2, height, width = opencv(), pixels.shape[0] // factor, pixels.shape[1] // factor
    blocks = pixels[: height * factor, : width * factor]
    return cv2.resize(blocks, (width, height), interpolation=cv2.INTER_AREA)


def _span(places: Any, reach: float, length: int) -> tuple[int, int]:
    start = min(max(floor(places.min() - reach), 0), length - 1)
    return start, min(max(ceil(places.max() + reach), start + 1), length)
