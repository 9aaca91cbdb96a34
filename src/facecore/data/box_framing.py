"""How format-1 models cut a face from a photo: by the Haar detector's box, with no landmarks.

Their templates were framed this way, so their probes must be.
"""

import numpy as np

from facecore.data.arguments import Pixels, Size
from facecore.data.geometry import cut_out
from facecore.photos.haar import box_hit, cascade
from facecore.photos.hits import Hit

_SEARCH_SIDE = 640  # photos are searched at no more than this many pixels a side
_SMALLEST_FACE = 24  # pixels at that scale
_MARGIN = 1.2  # the cascade needs room around a face that fills its picture
_CLOSE_UP_FACE, _CLOSE_UP_SIDE = 64, 104
_FRAMING = 0.95  # the result's side over the detector's; less lets in less background


def find_boxes(photo: Pixels) -> list[Hit]:
    """The faces in a grey photo, most prominent first. This search gives no confidence."""
    hits = [box_hit(*_refine(photo, *found), confidence=1.0) for found in _search(photo)]
    return sorted(hits, key=lambda hit: -hit.prominence(photo.shape))


def cut_by_box(photo: Pixels, hit: Hit, size: Size) -> Pixels:
    return cut_out(photo, hit.centre, _FRAMING * hit.size[0] / np.sqrt(size[0] * size[1]), size)


def _search(photo: Pixels) -> list[tuple[complex, float]]:
    height, width = photo.shape
    step = max(1, max(height, width) / _SEARCH_SIDE)
    view = (int(_MARGIN * height / step) + 1, int(_MARGIN * width / step) + 1)
    middle = complex(width - 1, height - 1) / 2
    hits = _scan(
        photo, middle, step, view, scaleFactor=1.1, minNeighbors=5, minSize=(_SMALLEST_FACE,) * 2
    )
    # A hit within a larger one is a part of that face, such as an eye behind glasses.
    return [
        (centre, side)
        for centre, side in hits
        if not any(larger > side and abs(centre - other) < larger / 2 for other, larger in hits)
    ]


def _refine(photo: Pixels, centre: complex, side: float) -> tuple[complex, float]:
    """The mean of all hits in a close-up, which is steadier than the search's coarse grid."""
    view = (_CLOSE_UP_SIDE, _CLOSE_UP_SIDE)
    options = {"scaleFactor": 1.03, "minNeighbors": 0, "minSize": (_CLOSE_UP_FACE * 2 // 3,) * 2}
    hits = _scan(photo, centre, side / _CLOSE_UP_FACE, view, **options) or [(centre, side)]
    centres, sides = zip(*hits, strict=True)
    return sum(centres) / len(hits), sum(sides) / len(hits)


def _scan(
    photo: Pixels, centre: complex, step: float, view: Size, **options: object
) -> list[tuple[complex, float]]:
    """The centre (x + iy) and side, in the photo's pixels, of each face in a view of it."""
    boxes = cascade().detectMultiScale(cut_out(photo, centre, step, view), **options)
    return [
        (centre + step * complex(x + (side - view[1]) / 2, y + (side - view[0]) / 2), step * side)
        for x, y, side, _ in boxes
    ]
