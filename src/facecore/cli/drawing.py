"""Copies of photos with a box and a name on each face."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import facecore as fc
from facecore.data.pictures import file_picture
from facecore.plot.text import printable

_KNOWN, _UNKNOWN = "#00a03c", "#d23c28"
_MOST_PIXELS = 2**24
# Pillow's own font has little but ASCII. It finds these by name, on Linux, Windows and macOS.
_FONTS = (
    "DejaVuSans.ttf", "NotoSansCJK-Regular.ttc",
    "arial.ttf", "msyh.ttc", "malgun.ttf", "Nirmala.ttf",
    "Arial Unicode.ttf",
)  # fmt: skip
_NO_LETTER = "\uffff"


def drawing_names(paths: Sequence[str], folder: Path) -> list[Path]:
    """A different file for each photo, under a name that no original is likely to have."""
    taken = {str(Path(path).resolve()).casefold() for path in paths}
    names = []
    for path in paths:
        stem, copy = Path(path).stem, 1
        name = folder / f"{stem}-faces.jpg"
        while (key := str(name.resolve()).casefold()) in taken:
            copy += 1
            name = folder / f"{stem}-faces-{copy}.jpg"
        taken.add(key)
        names.append(name)
    return names


def draw(path: str, matches: Sequence[fc.Match], target: Path) -> None:
    from PIL import Image, ImageDraw

    photo = file_picture(path).read(colour=True, most_pixels=_MOST_PIXELS)
    image = Image.fromarray(photo.pixels).convert("RGB")
    pen = ImageDraw.Draw(image)
    for match in matches:
        if match.face is None:
            continue
        top, left, height, width = (each / photo.scale for each in match.face.box)
        colour = _UNKNOWN if match.label is None else _KNOWN
        pen.rectangle((left, top, left + width, top + height), None, colour, 1 + int(width / 60))
        text, font = _lettering("unknown" if match.label is None else printable(match.label))
        font = font.font_variant(size=max(11, int(width / 6)))
        *_, text_width, text_height = pen.textbbox((0, 0), text, font)
        x = max(0, min(left, image.width - text_width - 4))
        y = min(top + height, image.height - text_height - 2)
        pen.rectangle((x, y, x + text_width + 4, y + text_height + 2), colour)
        pen.text((x + 2, y), text, "white", font)
    image.save(target, quality=92)


@lru_cache(maxsize=256)
def _lettering(name: str) -> tuple[str, Any]:
    """The name and a font that has all its letters; failing one, the name in escapes."""
    from PIL import ImageFont

    for file in () if name.isascii() else _FONTS:
        with suppress(OSError):
            font = ImageFont.truetype(file, 20)
            if bytes(font.getmask(_NO_LETTER)) not in (bytes(font.getmask(each)) for each in name):
                return name, font
    return name.encode("ascii", "backslashreplace").decode(), ImageFont.load_default(20)
