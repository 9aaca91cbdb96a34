"""Bringing images to a working size."""

from facecore._kernels.image.filters import filter_images
from facecore.core.validation import Array, check_integer
from facecore.features.base import ImageStep
from facecore.features.filters import resampler, shape_of_area


class Resize(ImageStep):
    """Resamples to about `side` x `side` pixels, keeping the proportions, as float32.

    The steps after it then see a face at the same scale whatever the size of the input.

    Parameters
    ----------
    side : int, default 64
        The side of a square with the area that is wanted.

    Examples
    --------
    >>> import facecore as fc
    >>> images = fc.make_faces(people=2, shots=3, size=(112, 92)).images
    >>> fc.Resize().transform(images).shape
    (6, 71, 58)
    """

    def __init__(self, side: int = 64) -> None:
        self.side = side

    def _apply(self, images: Array) -> Array:
        shape = shape_of_area(images.shape[1:], check_integer("side", self.side, 1, 4096))
        return filter_images(images, *map(resampler, images.shape[1:], shape))
