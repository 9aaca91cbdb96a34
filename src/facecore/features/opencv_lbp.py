"""The histograms of OpenCV's LBPH recognizer, for the models that `from_opencv` imports."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore._kernels.image.circular_lbp import circular_histograms
from facecore.core.errors import InputError
from facecore.core.limits import check_matrix_fits
from facecore.core.transformer import Transformer
from facecore.core.validation import (
    Array,
    as_numbers,
    check_finite,
    check_integer,
    check_shape,
    native,
)


class OpenCVLBP(Transformer):
    """Local binary patterns on a circle, counted over a grid exactly as OpenCV counts them.

    Each cell sums to 2, since OpenCV's chi-square is twice facecore's. The cells grow with the
    image, so images of any size compare. Rows that are histograms already pass through.
    """

    _is_fixed = True
    _describes_texture = True
    _takes_any_size = True

    def __init__(self, radius: int = 1, neighbors: int = 8, grid: tuple[int, int] = (8, 8)) -> None:
        self.radius = radius
        self.neighbors = neighbors
        self.grid = grid

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Check the parameters."""
        samples = as_numbers(X)
        self.transform(samples[:1])
        return self._adopt(samples.shape[1:])

    def transform(self, X: ArrayLike) -> Array:
        """A float32 row for each of the (n, height, width) images."""
        images, width = as_numbers(X), self._count_out()
        check_shape(images.shape)
        images = native(images)
        check_finite(images.reshape(len(images), -1))
        if images.shape[1:] == (width,):
            return images
        least = tuple(2 * self.radius + cells for cells in self.grid)
        if images.ndim != 3 or images.shape[1] < least[0] or images.shape[2] < least[1]:
            raise InputError(
                "too_small",
                f"This LBPH model needs images of at least {least[0]} x {least[1]} pixels, but a "
                f"sample has shape {images.shape[1:]}.",
            )
        check_matrix_fits(len(images), width // 2, "LBPH", "Pass fewer images at once.")
        histograms = circular_histograms(images, self.radius, self.neighbors, self.grid)
        return np.multiply(histograms, 2, out=histograms).reshape(len(images), width)

    def _count_out(self) -> int:
        check_integer("radius", self.radius)
        down, across = (check_integer("grid", cells) for cells in self.grid)
        return down * across * 2 ** check_integer("neighbors", self.neighbors, 1, 24)
