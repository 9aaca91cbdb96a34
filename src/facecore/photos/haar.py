"""OpenCV's Haar cascade (Viola and Jones, 2001), which needs no download."""

import threading
from pathlib import Path
from typing import Any

import numpy as np

from facecore.core.validation import Array
from facecore.photos.hits import Hit
from facecore.photos.views import opencv, to_grey

_CASCADE = "haarcascade_frontalface_alt2.xml"
_LEAST_VOTES = 3  # overlapping windows
# Where the eyes, nose and mouth corners lie on average, from a box's middle and in its sides.
_POINTS = np.array([-0.18 - 0.11j, 0.18 - 0.11j, 0.1j, -0.15 + 0.27j, 0.15 + 0.27j])

_this_thread = threading.local()


def scan(image: Array) -> list[Hit]:
    """The upright faces in an image. Confidence grows with the number of windows that agree."""
    boxes, counts = cascade().detectMultiScale2(
        to_grey(image), scaleFactor=1.1, minNeighbors=_LEAST_VOTES, minSize=(20, 20)
    )
    return [
        box_hit(complex(left, top) + (side - 1) * (0.5 + 0.5j), side, float(votes / (votes + 2)))
        for (left, top, side, _), votes in zip(np.asarray(boxes).tolist(), counts, strict=True)
    ]


def box_hit(centre: complex, side: float, confidence: float) -> Hit:
    return Hit(centre, (side, side), centre + side * _POINTS, confidence)


def cascade() -> Any:
    # A classifier keeps the image that it is scanning, so threads cannot share one.
    if not hasattr(_this_thread, "cascade"):
        cv2 = opencv()
        file = Path(cv2.__file__).parent / "data" / _CASCADE
        if not (hasattr(cv2, "CascadeClassifier") and file.is_file()):
            raise ImportError(
                f"This build of OpenCV {cv2.__version__} lacks the Haar face detector or its data. "
                'Uninstall it, then run: pip install "opencv-contrib-python-headless!=5.0.*"'
            )
        _this_thread.cascade = cv2.CascadeClassifier(str(file))
    return _this_thread.cascade
