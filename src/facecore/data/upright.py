"""From a file's content, a PIL image or an array to the picture that a viewer shows.

Every form takes the same steps: depth, colour, reduction, orientation and crop.
"""

import io
import struct
import sys
import threading
from contextlib import nullcontext
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from facecore.core.errors import InputError, Option
from facecore.data.arguments import Crop, Pixels, Size, check_pixel_count
from facecore.data.decoding import check_file_size, open_image, pillow_errors
from facecore.data.depth import to_bytes
from facecore.data.netpbm import plain_pgm, with_checked_line_ends

if TYPE_CHECKING:
    from PIL.Image import Image

Stored: TypeAlias = "bytes | Image | NDArray[Any]"

# Above the 12 and 24 megapixels at which phones usually save, so that those are read exactly.
WORKING_PIXELS = 2**25

_ORIENTATION, _BITS_PER_SAMPLE, _PHOTOMETRIC = 274, 258, 262  # tags of TIFF and EXIF
# For each orientation: whether to transpose, and then the steps along rows and columns.
_TURNS = {
    1: (False, 1, 1),
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}
# The further frames of phones' files are previews and depth maps.
_WITH_MAIN_FRAME = ("MPO", "HEIF")
_DEEP_COLOUR = ("RGB;16", "RGBA;16")  # Pillow's raw modes

# Only baseline JPEG is reduced as it is decoded; other huge files take hundreds of megabytes.
_one_huge_file = threading.Lock()
# A user's image may be in a batch twice, and is read from its file when first used.
_one_users_image = threading.Lock()


class Upright(NamedTuple):
    """A picture, and where it lies in its photo: (x, y) is `origin + scale * (x, y)` there."""

    pixels: Pixels
    scale: int = 1
    origin: tuple[int, int] = (0, 0)


def make_upright(
    stored: Stored, colour: bool, crop: Crop | None, most_pixels: int | None
) -> Upright:
    """See `Picture.read`."""
    if isinstance(stored, bytes):
        plain = plain_pgm(stored)
        if plain is not None and crop is None and plain.size <= (most_pixels or plain.size):
            return Upright(plain)
        stored = stored if plain is None else plain
    if isinstance(stored, np.ndarray):
        size, turn = (stored.shape[0], stored.shape[1]), _TURNS[1]
        scale = _scale(size, crop, most_pixels)
        pixels = _reduced(_from_array(stored, colour), scale)
    else:
        with pillow_errors():
            pixels, size, scale, turn = _from_pillow(stored, colour, crop, most_pixels)
    if turn != _TURNS[1]:
        transposed, down, across = turn
        pixels = (pixels.swapaxes(0, 1) if transposed else pixels)[::down, ::across]
        pixels, size = np.ascontiguousarray(pixels), (size[1], size[0]) if transposed else size
    return Upright(pixels, scale) if crop is None else _cropped(pixels, size, scale, crop)


def _scale(size: Size, crop: Crop | None, most_pixels: int | None) -> int:
    """The least power of two by which the part that is kept shrinks to `most_pixels`."""
    check_pixel_count(size)
    scale, kept = 1, min(prod(size), prod(crop[2:] if crop else size))
    while most_pixels and kept > most_pixels * scale**2:
        scale *= 2
    return scale


def _reduced(pixels: Pixels, factor: int) -> Pixels:
    if factor == 1:
        return pixels
    from PIL import Image

    return np.asarray(Image.fromarray(pixels).reduce(factor))


def _cropped(pixels: Pixels, size: Size, scale: int, crop: Crop) -> Upright:
    if crop[0] + crop[2] > size[0] or crop[1] + crop[3] > size[1]:
        raise InputError(
            "bad_crop",
            Option("crop", crop),
            f", as (top, left, height, width), reaches outside its size of {size}; "
            "choose a smaller crop.",
        )
    top, left, height, width = (length // scale for length in crop)
    part = pixels[top : top + max(height, 1), left : left + max(width, 1)]
    return Upright(part, scale, (left * scale, top * scale))


def _from_array(array: NDArray[Any], colour: bool) -> Pixels:
    """For (height, width), or with a last axis of grey, grey and alpha, RGB or RGBA."""
    if array.ndim == 2 or array.shape[2] == 1:
        return to_bytes(array.reshape(array.shape[:2]))
    from PIL import Image

    if array.shape[2] == 3 or array.dtype == np.uint8:
        pixels = to_bytes(array)
    else:  # an opaque alpha channel would hide the depth of the others
        pixels = np.dstack([to_bytes(array[..., :-1]), to_bytes(array[..., -1])])
    return _flattened(Image.fromarray(np.ascontiguousarray(pixels)), colour)


def _from_pillow(
    stored: "bytes | Image", colour: bool, crop: Crop | None, most_pixels: int | None
) -> tuple[Pixels, Size, int, tuple[bool, int, int]]:
    """The pixels as stored but reduced, their size before that, the scale, and the turn to make."""
    image = _open(stored) if isinstance(stored, bytes) else stored
    size = image.height, image.width
    if 0 in size:
        raise InputError("empty", "The image has no pixels; replace or remove it.")
    scale, decoded_at = _scale(size, crop, most_pixels), 1
    is_huge = prod(size) > WORKING_PIXELS
    with _one_huge_file if is_huge else nullcontext():
        if not isinstance(stored, bytes):
            _load_users_image(image)
        elif image.format in ("JPEG", "MPO") and (is_huge or scale > 1):
            wanted = max(image.width // scale, 1), max(image.height // scale, 1)
            draft = image.draft(None if colour else "L", wanted)
            decoded_at = round(size[1] / draft[1][2]) if draft else 1
        if isinstance(stored, bytes) and _is_deep_colour(image):
            pixels = _from_array(_deep_colour(image, stored), colour)
        else:
            pixels = _flattened(image, colour)
        turn = _turn(image)  # after loading, when Pillow has turned a TIFF itself
        del image
        return _reduced(pixels, scale // decoded_at), size, scale, turn


def _load_users_image(image: "Image") -> None:
    with _one_users_image:
        if getattr(image, "tile", None) and getattr(image, "fp", None) is None:
            raise InputError("unreadable", "Its file was closed; use it inside the `with` block.")
        image.load()


def _open(content: bytes) -> "Image":
    if not content:
        raise InputError("empty", "The file is empty; replace or remove it.")
    check_file_size(len(content))
    image = open_image(io.BytesIO(with_checked_line_ends(content)))
    check_pixel_count((image.height, image.width))
    if image.format not in _WITH_MAIN_FRAME and getattr(image, "is_animated", False):
        raise InputError(
            "several_frames", "It holds several frames; save each as a file of its own."
        )
    return image


def _turn(image: "Image") -> tuple[bool, int, int]:
    """Only the orientation is read: cameras and editors leave other tags in odd states."""
    try:
        return _TURNS[int(image.getexif().get(_ORIENTATION, 1))]
    except (SyntaxError, ValueError, TypeError, LookupError, OSError, struct.error):
        return _TURNS[1]


def _flattened(image: "Image", colour: bool) -> Pixels:
    """Grey or RGB bytes, from any of Pillow's modes."""
    from PIL import Image

    if image.mode.startswith(("I", "F")):  # convert would clip these instead of scaling
        tags = getattr(image, "tag_v2", {})
        grey = to_bytes(np.asarray(image), 4095 if tags.get(_BITS_PER_SAMPLE) == (12,) else None)
        return 255 - grey if tags.get(_PHOTOMETRIC) == 0 else grey  # 0 means that 0 is white
    mode = "RGB" if colour and image.mode not in ("1", "L", "LA") else "L"
    if image.has_transparency_data:  # what lies under transparent pixels is arbitrary
        layer = image.convert("RGBA")
        image = Image.new(mode, layer.size, "white")
        image.paste(layer, mask=layer)
    elif image.mode in ("HSV", "LAB"):
        image = image.convert("RGB")
    return np.asarray(image if image.mode == mode else image.convert(mode))


def _is_deep_colour(image: Any) -> bool:
    return image.format in ("PNG", "TIFF") and _raw_mode(image.tile[0]).startswith(_DEEP_COLOUR)


def _raw_mode(tile: Any) -> str:
    return tile.args if isinstance(tile.args, str) else tile.args[0]


def _deep_colour(image: "Image", content: bytes) -> NDArray[Any]:
    """Pillow keeps only the high bytes, which are nearly black where 8 to 12 bits are in use."""
    high = np.asarray(image)
    if high[..., :3].max() >= 16:
        return high
    again: Any = open_image(io.BytesIO(content))
    again.tile = list(map(_in_other_byte_order, again.tile))
    return high * np.uint16(256) + np.asarray(again)


def _in_other_byte_order(tile: Any) -> Any:
    """A raw mode ends in B for big-endian, L for little-endian or N for the machine's own."""
    mode = _raw_mode(tile)
    is_big = mode[-1] == "B" or (mode[-1] == "N" and sys.byteorder == "big")
    other = mode[:-1] + ("L" if is_big else "B")
    return tile._replace(args=other if isinstance(tile.args, str) else (other, *tile.args[1:]))
