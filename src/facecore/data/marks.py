"""Arrays that remember having been cut, so that a model does not cut its own faces again."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class Cropped(np.ndarray[Any, Any]):
    """Images to which `crop` has been applied. Slices, copies and arithmetic keep the mark."""

    __array_priority__ = 1.0  # and so do np.concatenate and np.stack

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array.view(type(self))


class Detected(Cropped):
    """Faces that have been found in their photos and cut out."""


def marked(images: NDArray[Any], crop: object, detect: object) -> NDArray[Any]:
    """`images`, marked as having been through `crop` and `detect`, where those are set."""
    if detect:
        return images.view(Detected)
    return images.view(Cropped) if crop and not isinstance(images, Cropped) else images
