"""The one-dimensional filters from which the image steps build their separable ones."""

from functools import lru_cache
from math import ceil, sqrt

import numpy as np

from facecore._kernels.image.filters import Filter
from facecore.core.validation import Array


def shape_of_area(shape: tuple[int, ...], side: int) -> tuple[int, int]:
    """The shape of the same proportions with about `side` x `side` pixels."""
    scale = side / sqrt(shape[0] * shape[1])
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


@lru_cache(maxsize=64)
def resampler(inputs: int, outputs: int) -> Filter:
    """A triangle filter: linear interpolation when enlarging, and no aliasing when reducing."""
    step = inputs / outputs
    reach, centres = max(step, 1), (np.arange(outputs) + 0.5) * step - 0.5
    first = np.floor(centres - reach).astype(np.intp) + 1
    positions = first[:, None] + np.arange(ceil(2 * reach))
    weights = np.maximum(0, 1 - np.abs(positions - centres[:, None]) / reach)
    weights *= (positions >= 0) & (positions < inputs)
    return Filter(first, weights / weights.sum(axis=1, keepdims=True), inputs)


def gaussian_taps(sigma: float, frequency: float = 0) -> Array:
    """A Gaussian of unit sum, cut at three sigma, times a complex wave."""
    offsets = np.arange(-ceil(3 * sigma), ceil(3 * sigma) + 1)
    envelope = np.exp(-0.5 * (offsets / sigma) ** 2)
    return envelope / envelope.sum() * np.exp(1j * frequency * offsets)


def sliding(taps: Array, inputs: int, stride: int = 1) -> Filter:
    """The same taps, centred on every `stride`-th input."""
    centres = np.arange(min(stride // 2, inputs - 1), inputs, stride)
    return Filter(centres - len(taps) // 2, np.tile(taps, (len(centres), 1)), inputs)


@lru_cache(maxsize=64)
def gaussian_blur(shape: tuple[int, ...], sigma: float, stride: int = 1) -> tuple[Filter, Filter]:
    taps = gaussian_taps(sigma).real
    return sliding(taps, shape[0], stride), sliding(taps, shape[1], stride)
