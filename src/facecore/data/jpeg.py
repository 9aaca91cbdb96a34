"""Reading a phone's largest JPEG, past the limit that Pillow keeps for the whole process."""

import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from facecore.data.arguments import Size, check_pixel_count

_FRAME_MARKERS = set(range(0xFFC0, 0xFFD0)) - {0xFFC4, 0xFFC8, 0xFFCC}
_MOST_SEGMENTS = 1000  # of up to 64 kB each, before the frame's

_raising = threading.Lock()


@contextmanager
def room_for(stream: IO[bytes]) -> Iterator[None]:
    """Raise the limit only for a photo that needs it, and only while its header is read."""
    from PIL import Image

    height, width = _stated_size(stream)
    check_pixel_count((height, width))
    with _raising:
        limit = Image.MAX_IMAGE_PIXELS
        if limit is not None and height * width > limit:
            Image.MAX_IMAGE_PIXELS = height * width
            try:
                yield
            finally:
                Image.MAX_IMAGE_PIXELS = limit
            return
    yield


def _stated_size(stream: IO[bytes]) -> Size:
    """From the frame's header (ITU T.81, B.2.2), or (0, 0) to leave an odd file to Pillow."""
    place = 2
    for _ in range(_MOST_SEGMENTS):
        stream.seek(place)
        marker, length, height, width = struct.unpack(">HHxHH", stream.read(9).ljust(9, b"\0"))
        if marker in _FRAME_MARKERS:
            return height, width
        if marker < 0xFF00:
            break
        place += 1 if marker == 0xFFFF else 2 + length  # FF may pad the space before a marker
    return 0, 0
