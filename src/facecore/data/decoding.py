"""From an image file to upright grey bytes."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from facecore.data.arguments import MAX_IMAGE_PIXELS, Pixels, check_pixel_count

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_FILE_BYTES = 256 * 2**20

# Pillow also opens data files and video, and hands EPS to Ghostscript; none of them is a photo.
_SUFFIXES_BY_FORMAT = {
    "AVIF": (".avif",),
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "HEIF": (".heic", ".heif"),
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif"),
    "JPEG2000": (".jp2",),
    "MPO": (".mpo",),
    "PCX": (".pcx",),
    "PNG": (".png",),
    "PPM": (".pgm", ".ppm", ".pbm", ".pnm"),
    "SUN": (".ras",),
    "TGA": (".tga",),
    "TIFF": (".tif", ".tiff"),
    "WEBP": (".webp",),
}
# The classic face sets are small files of this kind, on which Pillow spends most of its time
# outside the pixels.
_PLAIN_PGM_HEADER = re.compile(rb"P5\s([1-9]\d{0,3})\s([1-9]\d{0,2})\s255\s")
_SUFFIXES = sum(_SUFFIXES_BY_FORMAT.values(), ())


def has_image_suffix(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


def without_image_suffix(name: str) -> str:
    return name.rpartition(".")[0] if has_image_suffix(name) else name


def starts_like_image(stream: IO[bytes]) -> bool:
    from PIL import Image, UnidentifiedImageError

    try:
        return Image.open(stream).format in _SUFFIXES_BY_FORMAT
    except UnidentifiedImageError:
        return False


def check_file_size(byte_count: int) -> None:
    if byte_count > MAX_FILE_BYTES:
        raise ValueError(
            f"Its {byte_count:,} bytes are past the limit of {MAX_FILE_BYTES >> 20} MiB "
            "for one file; make it smaller."
        )


def decode_file(path: str) -> Pixels:
    # Unbuffered and in one call, since every system call hands the GIL to another thread.
    with io.FileIO(path) as stream:
        check_file_size(byte_count := os.fstat(stream.fileno()).st_size)
        return decode(stream.read(byte_count))


def decode(content: bytes) -> Pixels:
    """The picture as a viewer shows it, in grey. Callers add the file's name to a ValueError."""
    if header := _PLAIN_PGM_HEADER.match(content):
        width, height = map(int, header.groups())
        if len(content) == header.end() + width * height:
            return np.ndarray((height, width), np.uint8, content, header.end())
    return _decode_by_pillow(content)


def _decode_by_pillow(content: bytes) -> Pixels:
    from PIL import Image, ImageOps, UnidentifiedImageError

    if not content:
        raise ValueError("The file is empty; replace or remove it.")
    with _pillow_errors():
        image = Image.open(io.BytesIO(content))
        if image.format not in _SUFFIXES_BY_FORMAT:
            raise UnidentifiedImageError
        # The further frames of a phone's MPO file are previews and depth maps.
        has_frames = image.format != "MPO" and getattr(image, "is_animated", False)
    check_pixel_count((image.height, image.width))
    if has_frames:
        raise ValueError("It holds several frames; save each as a file of its own.")
    with _pillow_errors():
        ImageOps.exif_transpose(image, in_place=True)
        grey = _to_grey(image)
    return to_bytes(grey)


@contextmanager
def _pillow_errors() -> Iterator[None]:
    from PIL import Image, UnidentifiedImageError

    try:
        yield
    except UnidentifiedImageError:
        raise ValueError("It is no image that Pillow reads; save it as PNG or JPEG.") from None
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise ValueError(
            f"It is past the limit of {MAX_IMAGE_PIXELS:,} pixels; scale it down."
        ) from error
    except MemoryError:
        raise
    except Exception as error:  # the decoders report damage with many exception types
        raise ValueError(f"The image is damaged ({error}); replace or remove it.") from error


def to_bytes(values: NDArray[Any]) -> Pixels:
    """Grey levels from 0 to 255, for uint16, fractions of 1, or other numbers up to 255."""
    if values.dtype == np.uint8:
        return values
    if values.dtype.kind == "u" and values.itemsize == 2:
        white = 65535
    else:
        low, high = values.min(), values.max()
        if not 0 <= low <= high <= 255:
            raise ValueError(f"Its pixels run from {low} to {high}; scale them to 0..1 or 0..255.")
        white = 1 if high <= 1 else 255
    levels = np.multiply(values, 255 / white, dtype=np.float32)
    return np.rint(levels, out=levels).astype(np.uint8)


def _to_grey(image: "Image") -> NDArray[Any]:
    from PIL import Image

    if image.mode.startswith(("I", "F")):  # convert("L") would clip these instead of scaling
        # Pillow stretches every deep PGM to 16 bits, but stores it in 32.
        deep_pgm = image.format == "PPM" and image.mode == "I"
        return np.asarray(image, np.uint16 if deep_pgm else None)
    if image.has_transparency_data:  # what lies under transparent pixels is arbitrary
        layer = image.convert("RGBA")
        image = Image.new("L", layer.size, "white")
        image.paste(layer, mask=layer)
    return np.asarray(image if image.mode == "L" else image.convert("L"))
