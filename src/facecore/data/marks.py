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


class Boxed(Detected):
    """Faces cut out as format-1 models do, which other models have to find again."""


BOX_FRAMING = "haar-box"  # the detector of format-1 models


def mark_of(detect: object) -> type[Detected]:
    """The mark that this detector leaves."""
    return Boxed if detect == BOX_FRAMING else Detected


def marked(images: NDArray[Any], crop: object, detect: object) -> NDArray[Any]:
    """`images`, marked as having been through `crop` and `detect`, where those are set."""
    if detect:
        return images.view(mark_of(detect))
    return images.view(Cropped) if crop and not isinstance(images, Cropped) else images
