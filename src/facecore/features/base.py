"""What the image steps have in common."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore.core.transformer import Transformer
from facecore.core.validation import Array, as_numbers, check_finite, check_shape, native

# The kernels work in float32, and square what they filter.
_BRIGHTEST = 1e15


class ImageStep(Transformer):
    """Learns nothing: each image's result depends on that image alone, so `fit` is optional."""

    _is_fixed = True
    _needs_intensities = False

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Check the parameters and note the image size, which lets `transform` take flat rows.

        Parameters
        ----------
        X : array of shape (n, height, width), or images in any form
            Colour images are turned to grey.
        y : None
            Not used.

        Returns
        -------
        self
            The step.
        """
        images = self._checked(as_numbers(X))
        self._apply(images[:1])
        return self._adopt(images.shape[1:])

    def transform(self, X: ArrayLike) -> Array:
        """Apply the step to each image.

        Parameters
        ----------
        X : array of shape (n, height, width), or images in any form
            Colour images are turned to grey.

        Returns
        -------
        ndarray
            An image or a row of features for each image, as the class describes.
        """
        images = as_numbers(X)
        if _is_colour(images.shape) and images.shape[1:] != getattr(self, "input_shape_", None):
            images = as_numbers(images[None])
        if self.__sklearn_is_fitted__():
            self._check_input(images.shape)
            images = images.reshape(len(images), *self.input_shape_)
        return self._apply(self._checked(images))

    def fit_transform(self, X: ArrayLike, y: Any = None) -> Array:
        """`fit`, then `transform` the same images.

        Parameters
        ----------
        X : array of shape (n, height, width), or images in any form
            Colour images are turned to grey.
        y : None
            Not used.

        Returns
        -------
        ndarray
            An image or a row of features for each image, as the class describes.
        """
        images = self._checked(as_numbers(X))
        result = self._apply(images)
        self._adopt(images.shape[1:])
        return result

    def _apply(self, images: Array) -> Array:
        """`transform` of native, finite images."""
        raise NotImplementedError

    def _checked(self, images: Array) -> Array:
        check_shape(images.shape)
        name = type(self).__name__
        if images.ndim != 3:
            raise ValueError(
                f"{name} needs (n, height, width) images, but X has shape {images.shape}. Reshape "
                "flat images, or pass image[None] for one; other vectors suit PCA, FLD, "
                "NearestTemplate and SVC."
            )
        images = native(images)
        check_finite(images.reshape(len(images), -1), _BRIGHTEST)
        if self._needs_intensities and images.dtype != np.uint8 and images.min() < 0:
            raise ValueError(
                f"{name} needs intensities of 0 or more, but X contains {images.min():g}. "
                "Pass the images before any centring."
            )
        return images


def _is_colour(shape: tuple[int, ...]) -> bool:
    """Whether this is one RGB or RGBA picture, and not a stack of very narrow ones."""
    return len(shape) == 3 and shape[2] in (3, 4) and min(shape[:2]) >= 16


def mix_with_mirror(features: Array, mirrored: Array, share: float) -> Array:
    """Faces are nearly symmetric, so a descriptor of the mirror image is a free second sample."""
    mixed = mirrored * np.float32(share)
    features *= np.float32(1 - share)
    features += mixed
    return features
