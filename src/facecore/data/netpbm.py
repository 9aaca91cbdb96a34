"""Raw PGM and PPM files, the format of the classic face sets."""

import re

import numpy as np

from facecore.core.errors import InputError
from facecore.data.arguments import Pixels

_PLAIN_PGM_HEADER = re.compile(rb"P5\s([1-9]\d{0,3})\s([1-9]\d{0,2})\s255\s")
_RAW_HEADER = re.compile(rb"P([56])" + 3 * rb"(?:\s|#[^\r\n]*+)++(\d{1,9})" + rb"\s")


def plain_pgm(content: bytes) -> Pixels | None:
    """The pixels of a small 8-bit PGM, on which Pillow spends most of its time elsewhere."""
    if header := _PLAIN_PGM_HEADER.match(content):
        width, height = map(int, header.groups())
        if len(content) == header.end() + width * height:
            return np.ndarray((height, width), np.uint8, content, header.end())
    return None


def with_checked_line_ends(content: bytes) -> bytes:
    """Git and FTP may take such a file for text and lengthen it; Pillow would read it askew."""
    if not (header := _RAW_HEADER.match(content)):
        return content
    magic, width, height, white = map(int, header.groups())
    length = width * height * (3 if magic == 6 else 1) * (2 if white > 255 else 1)
    pixels = content[header.end() :]
    if len(pixels) > length and header[0].endswith(b"\r") and pixels.startswith(b"\n"):
        pixels = pixels[1:]  # the header's last line ends as on Windows
        content = header[0] + pixels
    is_converted = b"\r\n" in pixels[: length + 1] and pixels.count(b"\n") == pixels.count(b"\r\n")
    if len(pixels) > length and is_converted:
        raise InputError(
            "damaged",
            "The image is damaged: it was copied as text, which turned each LF among its pixels "
            "into CR LF. Get a new copy, as a zip or in binary mode.",
        )
    return content
