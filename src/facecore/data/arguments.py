"""Types and checks of the arguments that the data functions share."""

import os
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from facecore.core.errors import InputError
from facecore.core.validation import check_integer

Pixels = NDArray[np.uint8]
Size = tuple[int, int]
Crop = tuple[int, int, int, int]
Detect = bool | str  # whether to find faces, or with which detector
PathLike = str | os.PathLike[str]
# A path, bytes, an open file, a PIL image, or a grey, RGB or RGBA array.
ImageLike: TypeAlias = Any
Seed: TypeAlias = "int | np.random.Generator | None"  # quoted, as np.random is slow to import

DEFAULT_SIZE = (112, 92)
MAX_IMAGE_PIXELS = 250_000_000  # the largest phone cameras have 200 million


def check_size(size: Size) -> Size:
    height, width = _check_fields(size, "size", height=1, width=1)
    check_pixel_count((height, width))
    return height, width


def check_crop(crop: Crop) -> Crop:
    top, left, height, width = _check_fields(crop, "crop", top=0, left=0, height=1, width=1)
    return top, left, height, width


def check_pixel_count(size: Size) -> None:
    if size[0] * size[1] > MAX_IMAGE_PIXELS:
        raise InputError(
            "too_large",
            f"A size of {size} is past the limit of {MAX_IMAGE_PIXELS:,} pixels; scale it down.",
        )


def check_path(path: PathLike, name: str) -> str:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"{name} must be a path, not {type(path).__name__}.")
    if path == "":
        raise ValueError(f"{name} is empty; give a path.")
    return os.path.expanduser(path)  # noqa: PTH111 (keeps the spelling that the user gave)


def _check_fields(values: tuple[int, ...], name: str, **minimums: int) -> list[int]:
    message = f"{name} must be ({', '.join(minimums)}), not {values!r}."
    if not isinstance(values, tuple | list | np.ndarray):
        raise TypeError(message)
    if len(values) != len(minimums):
        raise ValueError(message)
    return [
        check_integer(f"The {field} in {name}", value, minimum)
        for value, (field, minimum) in zip(values, minimums.items(), strict=True)
    ]
