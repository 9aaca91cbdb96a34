"""Steps that even out the lighting."""

import numpy as np

from facecore._kernels.image.illumination import equalize, tan_triggs
from facecore.core.validation import Array, check_number
from facecore.features.base import ImageStep
from facecore.features.filters import gaussian_blur


class Equalize(ImageStep):
    """Histogram equalisation to uint8, as OpenCV's `equalizeHist`.

    An image of any other type is first spread over 256 levels.
    """

    def _apply(self, images: Array) -> Array:
        if images.dtype != np.uint8:
            images = images - images.min(axis=(1, 2), keepdims=True)
            images *= 255 / np.maximum(images.max(axis=(1, 2), keepdims=True), 1e-30)
            images = np.rint(images, out=images).astype(np.uint8)
        return equalize(images)


class TanTriggs(ImageStep):
    """Gamma correction, a difference of Gaussians and contrast equalisation, as float32 images.

    Parameters
    ----------
    gamma
        The power that lifts the shadows.
    inner_sigma, outer_sigma
        The two Gaussians, in pixels.
    alpha, tau
        Contrast is measured by a mean of this power, and the result is squashed into (-tau, tau).
    """

    _needs_intensities = True

    def __init__(
        self,
        *,
        gamma: float = 0.2,
        inner_sigma: float = 1.0,
        outer_sigma: float = 2.0,
        alpha: float = 0.1,
        tau: float = 10.0,
    ) -> None:
        self.gamma = gamma
        self.inner_sigma = inner_sigma
        self.outer_sigma = outer_sigma
        self.alpha = alpha
        self.tau = tau

    def _apply(self, images: Array) -> Array:
        inner = check_number("inner_sigma", self.inner_sigma, 0.01, 1000)
        outer = check_number("outer_sigma", self.outer_sigma, inner, 1000)
        return tan_triggs(
            images,
            gaussian_blur(images.shape[1:], inner),
            gaussian_blur(images.shape[1:], outer),
            check_number("gamma", self.gamma, 0.01, 2, closed=True),
            check_number("alpha", self.alpha, 0.01, 1, closed=True),
            check_number("tau", self.tau, 0.01, 1000, closed=True),
        )
