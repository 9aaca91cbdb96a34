"""Models whose first step takes each image at its own size, as OpenCV's LBPH does.

Images of mixed sizes make no array, so that step describes them as they are read, and the rest of
the recognizer sees only rows.
"""

from typing import Any

import numpy as np

from facecore.core.errors import InputError
from facecore.core.threads import parallel_map
from facecore.data.pictures import Picture, as_pictures


def describer(model: Any) -> Any:
    """That step, if the model has one and is not told to cut or resize its images."""
    first = model.steps[0] if isinstance(model.steps, list | tuple) and model.steps else None
    is_uncut = model.size is None and model.crop is None and not model.detect
    return first if is_uncut and getattr(first, "_takes_any_size", False) else None


def described(model: Any, images: Any) -> Any:
    """A row for each image, for such a model; for any other, `images` as they are."""
    step = describer(model)
    if step is None or getattr(images, "shape", ())[1:] == (step._count_out(),):
        return images

    def describe(picture: Picture) -> Any:
        try:
            return step.transform(picture.read(most_pixels=None).pixels[None])
        except InputError as error:
            raise error.at(picture.name) from error.__cause__

    return np.concatenate(parallel_map(describe, as_pictures(images), uses_blas=False))
