"""The one door for images: whatever form they come in, each becomes a `Picture`."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facecore.core.errors import InputError
from facecore.core.validation import NONE_FROM_OPENCV, as_numbers, is_image_object
from facecore.data.arguments import Crop, ImageLike, check_path
from facecore.data.decoding import MAX_FILE_BYTES, read_file
from facecore.data.faces import Faces
from facecore.data.marks import Cropped
from facecore.data.upright import WORKING_PIXELS, Stored, Upright, make_upright

MOST_CHANNELS = 4

_FORMS = "a path, bytes, an open file, a PIL image or an array"


class Picture(NamedTuple):
    """An image that has not been decoded yet."""

    name: str  # its path, or its place in the batch
    load: Callable[[], Stored]
    mark: type = np.ndarray  # what has been done to it already

    @property
    def is_cropped(self) -> bool:
        return issubclass(self.mark, Cropped)

    def read(
        self,
        *,
        colour: bool = False,
        crop: Crop | None = None,
        most_pixels: int | None = WORKING_PIXELS,
    ) -> Upright:
        """The picture as a viewer shows it, in bytes. Every error names the picture.

        It is (height, width) grey or, with `colour` and if it has any, (height, width, 3) RGB.
        `crop` is in the pixels of the whole upright photo. What is kept is halved until it has no
        more than `most_pixels`; a JPEG file is decoded at that scale.
        """
        try:
            return make_upright(self.load(), colour, None if self.is_cropped else crop, most_pixels)
        except InputError as error:
            raise error.at(self.name) from error.__cause__
        except OSError as error:
            raise OSError(error.errno, error.strerror, self.name) from error


def file_picture(path: str) -> Picture:
    return Picture(path, partial(read_file, path))


def as_pictures(images: ImageLike | Iterable[ImageLike]) -> list[Picture]:
    """One picture for one image, and one each for a sequence, a stack or `Faces`."""
    if isinstance(images, Faces):
        return list(map(_array_picture, images.images, images.paths))
    if images is None or is_image_object(images):
        return [_picture(images, 0)]
    if _is_array(images):
        array = _as_array(images)
        images = [array] if is_one_image(array.shape) else array
    elif isinstance(images, Mapping) or not isinstance(images, Iterable):
        raise TypeError(f"An image must be {_FORMS}, not {type(images).__name__}.")
    pictures = [_picture(image, place) for place, image in enumerate(images)]
    if not pictures:
        raise ValueError("There are no images to read; give at least one.")
    return pictures


def one_picture(image: ImageLike) -> Picture:
    first, *others = as_pictures(image)
    if others:
        raise ValueError(f"Expected one image, not {len(others) + 1}; pass images[0].")
    return first


def is_one_image(shape: tuple[int, ...]) -> bool:
    """No face is four pixels wide, so a last axis that short holds channels."""
    return len(shape) < 3 or (len(shape) == 3 and shape[2] <= MOST_CHANNELS)


def _is_array(images: Any) -> bool:
    """Whether this is one block of numbers, and not a sequence of images of any form and size."""
    if isinstance(images, list | tuple):
        return bool(images) and _is_row(images[0])
    if not hasattr(images, "__array__"):
        return False
    if getattr(images, "ndim", None) != 1:
        return True
    return np.asarray(images).dtype.kind not in "OUST"


def _is_row(value: Any) -> bool:
    """Whether this is a row of grey or colour pixels, as in the nested lists of one image."""
    if is_image_object(value):
        return False
    if isinstance(value, list | tuple):
        return bool(value) and (isinstance(value[0], Number) or _is_pixel(value[0]))
    return getattr(value, "ndim", None) == 1


def _is_pixel(value: Any) -> bool:
    is_short = isinstance(value, list | tuple) and 0 < len(value) <= MOST_CHANNELS
    return is_short and isinstance(value[0], Number)


def _as_array(value: Any) -> NDArray[Any]:
    array = as_numbers(value, read=False)
    return array.view(type(value)) if isinstance(value, Cropped) else array


def _picture(image: ImageLike, place: int) -> Picture:
    name = f"image {place}"
    if isinstance(image, Picture):
        return image
    if isinstance(image, str | os.PathLike):
        return file_picture(check_path(image, "Each image"))
    if isinstance(image, bytes | bytearray | memoryview):
        return Picture(name, partial(bytes, image))
    if hasattr(image, "read"):
        return _stream_picture(image, name)
    if is_image_object(image):
        # An iterator over a film's frames yields one object, which it moves on each time.
        frame = image.copy() if getattr(image, "is_animated", False) else image
        return Picture(getattr(image, "filename", "") or name, lambda: frame)
    if isinstance(image, list | tuple) or hasattr(image, "__array__"):
        return _array_picture(_as_array(image), name)
    hint = NONE_FROM_OPENCV * (image is None)
    raise TypeError(f"Each image must be {_FORMS}, but {name} is {type(image).__name__}.{hint}")


def _stream_picture(stream: Any, name: str) -> Picture:
    """Read from its start, as Pillow does, and at once, since its owner may soon close it."""
    if isinstance(stream.read(0), str):
        raise TypeError(f"The file of {name} is open as text; open it with mode 'rb'.")
    if getattr(stream, "seekable", bool)():
        stream.seek(0)
    content = bytearray()
    while len(content) <= MAX_FILE_BYTES and (block := stream.read(1 << 20)):
        content += block
    path = getattr(stream, "name", None)
    return Picture(path if isinstance(path, str) else name, partial(bytes, content))


def _array_picture(array: NDArray[Any], name: str) -> Picture:
    if array.ndim < 2 or not is_one_image(array.shape) or not array.size:
        is_planar = array.ndim == 3 and 0 < len(array) <= MOST_CHANNELS < array.shape[2]
        raise InputError(
            "bad_shape",
            f"Its shape is {array.shape}, and an image is (height, width), or (height, width, 3) "
            "or 4 for colour." + " Put the channels last, with np.moveaxis." * is_planar,
            path=name,
        )
    return Picture(name, partial(np.asarray, array), type(array))
