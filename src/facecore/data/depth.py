"""From pixels of any depth to bytes."""

from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facecore.core.errors import InputError
from facecore.data.arguments import Pixels

# Cameras put 10, 12 or 16 bits into 16, and seldom say which.
_DEEP_WHITES = (1023, 4095, 65535)
# Bicubic and Lanczos filters overshoot at edges, by less than this share of white.
_OVERSHOOT = 0.3
# Clipping that changes the average pixel by more than this share of white removes picture.
_CLIPPING = 0.005


def to_bytes(values: NDArray[Any], white: float | None = None) -> Pixels:
    """Levels from 0 to 255, where `white`, found from the values by default, becomes 255."""
    if values.dtype == np.uint8:
        return values
    levels = np.multiply(values, 255 / (white or find_white(values)), dtype=np.float32)
    return np.rint(levels.clip(0, 255, out=levels), out=levels).astype(np.uint8)


def find_white(values: NDArray[Any]) -> int:
    """The smallest of the usual scales that holds the values: 1, 255, or 10, 12 or 16 bits."""
    if values.dtype.kind == "b":
        return 1
    low, high = float(values.min()), float(values.max())
    if isfinite(low) and isfinite(high):
        is_float = values.dtype.kind == "f"
        if is_float and _fits(values, low, high, 1):
            return 1
        is_whole = not is_float or bool(np.all(values == np.rint(values)))
        if is_whole and low >= 0 and 255 < high <= 4095 and _is_stretched(values):
            return 65535
        # Fractions that end just above 1 would be left with two or three grey levels.
        if (is_whole or high > 2) and _fits(values, low, high, 255):
            return 255
        if is_whole and low >= 0 and high <= 65535:
            return next(white for white in _DEEP_WHITES if high <= white)
    raise InputError(
        "bad_pixels", f"Its pixels run from {low:g} to {high:g}; scale them to 0..1 or 0..255."
    )


def _fits(values: NDArray[Any], low: float, high: float, white: int) -> bool:
    if low >= 0 and high <= white:
        return True
    if low < -_OVERSHOOT * min(high, white) or high > (1 + _OVERSHOOT) * white:
        return False
    levels = values.astype(np.float32)
    return float(np.abs(levels - levels.clip(0, white)).mean()) <= _CLIPPING * white


def _is_stretched(values: NDArray[Any]) -> bool:
    """Whether these are bytes widened to 16 bits, so that low values mean a dark picture."""
    whole = values.astype(np.uint16)
    return not np.any(whole % 257) or not np.any(whole % 256)
