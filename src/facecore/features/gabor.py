"""Gabor magnitudes."""

from collections.abc import Sequence
from functools import lru_cache
from math import cos, pi, sin

import numpy as np

from facecore._kernels.image.gabor import GaborBank
from facecore.core.validation import Array, check_integer, check_number
from facecore.features.base import ImageStep, mix_with_mirror
from facecore.features.filters import (
    gaussian_blur,
    gaussian_taps,
    resampler,
    shape_of_area,
    sliding,
)

_SIGMA_PER_WAVELENGTH = 0.6
_STRIDE = 2
_SHADOW_SIGMA = 1.5  # cells


class Gabor(ImageStep):
    """The local strength of edges at each wavelength and direction, pooled over a grid.

    Each image becomes one float32 row. It does not depend on the image's overall brightness, and
    little on its local contrast.

    Parameters
    ----------
    wavelengths : sequence of float, default (3, 4.5, 7, 11)
        In pixels. The defaults suit faces of about 64 x 64, which `Resize()` gives.
    directions : int, default 8
        How many, evenly spaced.
    grid : int, default 12
        The magnitudes are pooled into about `grid` x `grid` cells.
    mirror : float, default 0
        The share of the mirror image's features to mix in.

    References
    ----------
    .. [1] C. Liu and H. Wechsler, "Gabor feature based classification using the enhanced Fisher
       linear discriminant model for face recognition", IEEE Transactions on Image Processing
       11(4), 2002.

    Examples
    --------
    >>> import facecore as fc
    >>> images = fc.make_faces(people=2, shots=3, size=(64, 64)).images
    >>> fc.Gabor().transform(images).shape  # 4 wavelengths, 8 directions, 144 cells
    (6, 4608)
    """

    _describes_texture = True
    _needs_intensities = True

    def __init__(
        self,
        wavelengths: Sequence[float] = (3, 4.5, 7, 11),
        *,
        directions: int = 8,
        grid: int = 12,
        mirror: float = 0.0,
    ) -> None:
        self.wavelengths = wavelengths
        self.directions = directions
        self.grid = grid
        self.mirror = mirror

    def _apply(self, images: Array) -> Array:
        check_integer("The number of wavelengths", len(self.wavelengths), 1, 16)
        lengths = [
            check_number("A wavelength", each, 2, 1000, closed=True) for each in self.wavelengths
        ]
        directions = check_integer("directions", self.directions, 1, 32)
        grid = check_integer("grid", self.grid, 1, 256)
        maps = _bank(images.shape[1:], tuple(lengths), directions, grid)(images)
        maps = maps.reshape(len(images), len(lengths), directions, *maps.shape[2:])
        if check_number("mirror", self.mirror, 0, 1, closed=True):
            mix_with_mirror(maps, maps[:, :, -np.arange(directions), :, ::-1], self.mirror)
        return maps.reshape(len(images), -1)


@lru_cache(maxsize=8)
def _bank(
    shape: tuple[int, ...], wavelengths: tuple[float, ...], directions: int, grid: int
) -> GaborBank:
    waves = []
    for scale, wavelength in enumerate(wavelengths):
        sigma, first = _SIGMA_PER_WAVELENGTH * wavelength, scale * directions
        envelope = gaussian_blur(shape, sigma, _STRIDE)
        for direction in range(directions // 2 + 1):
            angle, frequency = pi * direction / directions, 2 * pi / wavelength
            down, across = (gaussian_taps(sigma, frequency * part(angle)) for part in (sin, cos))
            real, imaginary = (
                (sliding(part(down), shape[0], _STRIDE), sliding(part(across), shape[1], _STRIDE))
                for part in (np.real, np.imag)
            )
            mirrored = first + directions - direction if 0 < 2 * direction < directions else -1
            gain = (down.sum() * across.sum()).real
            waves.append((envelope, real, imaginary, gain, first + direction, mirrored))
    sampled = tuple(max(1, size // _STRIDE) for size in shape)
    pooled = shape_of_area(sampled, grid)
    pooling = tuple(map(resampler, sampled, pooled))
    blur = gaussian_blur(pooled, _SHADOW_SIGMA)
    return GaborBank(waves, len(wavelengths) * directions, pooling, blur)
