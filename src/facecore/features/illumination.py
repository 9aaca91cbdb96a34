"""Steps that even out the lighting."""

import numpy as np

from facecore._kernels.image.illumination import equalize, tan_triggs
from facecore.core.validation import Array, check_number
from facecore.features.base import ImageStep
from facecore.features.filters import gaussian_blur


class Equalize(ImageStep):
    """Histogram equalisation to uint8, as OpenCV's `equalizeHist`.

    The grey levels keep their order, and are moved so that all are about equally common. An image
    of any other type is first spread over 256 levels.

    Examples
    --------
    >>> import numpy as np
    >>> import facecore as fc
    >>> fc.Equalize().transform(np.array([[[10, 11, 12, 50]]], np.uint8))
    array([[[  0,  85, 170, 255]]], dtype=uint8)
    """

    def _apply(self, images: Array) -> Array:
        if images.dtype != np.uint8:
            images = images - images.min(axis=(1, 2), keepdims=True)
            images *= 255 / np.maximum(images.max(axis=(1, 2), keepdims=True), 1e-30)
            images = np.rint(images, out=images).astype(np.uint8)
        return equalize(images)


class TanTriggs(ImageStep):
    """Gamma correction, a difference of Gaussians and contrast equalisation, as float32 images.

    It removes most of what the lighting does to a face, and keeps the edges.

    Parameters
    ----------
    gamma : float, default 0.2
        The power that lifts the shadows.
    inner_sigma, outer_sigma : float, default 1 and 2
        The two Gaussians, in pixels. Detail between these sizes is kept.
    alpha : float, default 0.1
        Contrast is measured by a mean of this power.
    tau : float, default 10
        The result is squashed into (-tau, tau).

    References
    ----------
    .. [1] X. Tan and B. Triggs, "Enhanced local texture feature sets for face recognition under
       difficult lighting conditions", IEEE Transactions on Image Processing 19(6), 2010.

    Examples
    --------
    >>> import numpy as np
    >>> import facecore as fc
    >>> images = fc.make_faces(people=2, shots=3, size=(64, 64)).images
    >>> bright, dim = fc.TanTriggs().transform(images), fc.TanTriggs().transform(images / 5)
    >>> np.allclose(bright, dim, atol=0.05)
    True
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
