"""Finding the face in a photo, with OpenCV's Haar cascade (Viola and Jones 2001)."""

import threading
from pathlib import Path
from typing import Any

import numpy as np

from facecore.core.errors import InputError
from facecore.core.extras import require
from facecore.data.arguments import Pixels, Size
from facecore.data.geometry import cut_out

_CASCADE = "haarcascade_frontalface_alt2.xml"
_SEARCH_SIDE = 640  # photos are searched at no more than this many pixels a side
_SMALLEST_FACE = 24  # pixels at that scale
_MARGIN = 1.2  # the cascade needs room around a face that fills its picture
_CLOSE_UP_FACE, _CLOSE_UP_SIDE = 64, 104
_FRAMING = 0.95  # the result's side over the detector's; less lets in less background

_this_thread = threading.local()


def extract_face(photo: Pixels, size: Size) -> Pixels:
    """The photo's only face, undistorted. Callers add the file's name to an InputError."""
    faces = _search(photo)
    if not faces:
        raise InputError(
            "no_face", "No face was found; use a photo of someone upright, facing the camera."
        )
    if len(faces) > 1:
        raise InputError(
            "several_faces", f"{len(faces)} faces were found; crop the photo to one person."
        )
    centre, side = _refine(photo, *faces[0])
    return cut_out(photo, centre, _FRAMING * side / np.sqrt(size[0] * size[1]), size)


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
    boxes = _cascade().detectMultiScale(cut_out(photo, centre, step, view), **options)
    return [
        (centre + step * complex(x + (side - view[1]) / 2, y + (side - view[0]) / 2), step * side)
        for x, y, side, _ in boxes
    ]


def _cascade() -> Any:
    # A classifier keeps the image that it is scanning, so threads cannot share one.
    if not hasattr(_this_thread, "cascade"):
        cv2 = require("cv2", "opencv")
        file = Path(cv2.__file__).parent / "data" / _CASCADE
        if not (hasattr(cv2, "CascadeClassifier") and file.is_file()):
            raise ImportError(
                f"This OpenCV {cv2.__version__} comes without the Haar face detector. Uninstall "
                "it, then run: pip install opencv-contrib-python-headless"
            )
        _this_thread.cascade = cv2.CascadeClassifier(str(file))
    return _this_thread.cascade
