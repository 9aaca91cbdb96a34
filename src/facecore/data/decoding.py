"""Opening image files: which formats count, and how large they may be."""

import io
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import IO, TYPE_CHECKING

from facecore.core.errors import InputError
from facecore.core.extras import require
from facecore.data import jpeg

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_FILE_BYTES = 256 * 2**20

# Pillow also opens data files and video, and hands EPS to Ghostscript; none of them is a photo.
# It loads the first five plugins quickly, and TGA, which has no signature, must be tried last.
_SUFFIXES_BY_FORMAT = {
    "PNG": (".png",),
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
    "PPM": (".pgm", ".ppm", ".pbm", ".pnm"),
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "AVIF": (".avif",),
    "HEIF": (".heic", ".heif", ".hif"),
    "JPEG2000": (".jp2",),
    "PCX": (".pcx",),
    "SUN": (".ras",),
    "TIFF": (".tif", ".tiff"),
    "WEBP": (".webp",),
    "TGA": (".tga",),
}
_SUFFIXES = sum(_SUFFIXES_BY_FORMAT.values(), ())
_HEIF_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif1", b"ftypmsf1")


def has_image_suffix(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


def without_image_suffix(name: str) -> str:
    return name.rpartition(".")[0] if has_image_suffix(name) else name


def check_file_size(byte_count: int) -> None:
    if byte_count > MAX_FILE_BYTES:
        raise InputError(
            "too_large",
            f"It is past the limit of {MAX_FILE_BYTES >> 20} MiB for one file; make it smaller.",
        )


def read_file(path: str) -> bytes:
    # Unbuffered and in one call, since every system call hands the GIL to another thread.
    with io.FileIO(path) as stream:
        check_file_size(byte_count := os.fstat(stream.fileno()).st_size)
        return stream.read(byte_count)


def open_image(stream: IO[bytes]) -> "Image":
    """The image, with only its header read.

    `Image.open` refuses a 200-megapixel photo, by a setting that belongs to the whole process. So
    this asks Pillow's plugins directly, and the caller checks the size.
    """
    from PIL import Image

    prefix = stream.read(16)
    Image.preinit()
    for name in _SUFFIXES_BY_FORMAT:
        if name not in Image.OPEN:
            Image.init()
        if name == "HEIF" and name not in Image.OPEN and prefix[4:].startswith(_HEIF_BRANDS):
            _register_heif()
        if name in Image.OPEN:
            factory, accepts = Image.OPEN[name]
            try:
                if accepts is None or accepts(prefix) is True:
                    with jpeg.room_for(stream) if name == "JPEG" else nullcontext():
                        stream.seek(0)
                        return factory(stream, "")
            except (SyntaxError, IndexError, TypeError, struct.error):  # a plugin's "not mine"
                continue
    raise InputError("not_an_image", "It is no image that Pillow reads; save it as PNG or JPEG.")


def _register_heif() -> None:
    try:
        require("pillow_heif", "heic").register_heif_opener()
    except ImportError as error:
        raise InputError("missing_extra", f"It is a HEIC photo. {error}") from error


@contextmanager
def pillow_errors() -> Iterator[None]:
    from PIL import Image

    try:
        yield
    except (InputError, MemoryError):
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise InputError(
            "too_large", "It is past Pillow's limit for its format; scale it down, or use JPEG."
        ) from error
    except Exception as error:  # the decoders report damage with many exception types
        raise InputError(
            "damaged", f"The image is damaged ({error}); replace or remove it."
        ) from error
