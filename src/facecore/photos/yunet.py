"""The YuNet face detector (Wu, Peng and Yu, 2023), run by OpenCV, and where its file comes from."""

import hashlib
import os
import threading
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from facecore.core.validation import Array
from facecore.photos.hits import Hit
from facecore.photos.views import opencv, to_rgb

FILE = "face_detection_yunet_2023mar.onnx"
URL = f"https://huggingface.co/opencv/face_detection_yunet/resolve/main/{FILE}"
SHA256 = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"
_PATIENCE = 4  # seconds, to connect or between two pieces of the download
_LEAST_CONFIDENCE = 0.4  # a head that lies on its side may get no more
_KEPT_SIZES = 4  # a thread's networks; one that changes size must lay itself out again

_this_thread = threading.local()
_one_at_a_time = threading.Lock()


class DetectorUnavailableError(OSError):
    """YuNet's file is not at hand and could not be downloaded."""


def network() -> bytes:
    """The detector's file, checked. A failure is remembered, so that a batch waits only once."""
    with _one_at_a_time:
        folder = os.environ.get("FACECORE_MODELS")
        found = _read(Path(folder).expanduser() / FILE) if folder else _download(URL)
    if isinstance(found, str):
        raise DetectorUnavailableError(
            f"{found} Save {URL} in a folder, and name that folder in the environment variable "
            "FACECORE_MODELS."
        )
    return found


def scan(image: Array) -> list[Hit]:
    """The faces in an image whose sides are multiples of 32."""
    cv2 = opencv()
    rows = _detector(image.shape[:2]).detect(cv2.cvtColor(to_rgb(image), cv2.COLOR_RGB2BGR))[1]
    return [
        Hit(
            complex(row[0] + row[2] / 2, row[1] + row[3] / 2),
            (float(row[3]), float(row[2])),
            row[4:14:2] + 1j * row[5:14:2],
            float(row[14]),
        )
        for row in (() if rows is None else rows.astype(float))
        if np.isfinite(row).all() and min(row[2:4]) > 0
    ]


def _read(path: Path) -> bytes | str:
    return _checked(path) if path.is_file() else f"FACECORE_MODELS holds no YuNet file: {path}."


@cache
def _checked(path: Path) -> bytes:
    content = path.read_bytes()
    if hashlib.sha256(content).hexdigest() != SHA256:
        raise ValueError(f"{path} is damaged or is another file. Replace it with {URL}.")
    return content


@cache
def _download(url: str) -> bytes | str:
    import pooch

    # It would announce the download on the standard error of every program that uses facecore.
    level = pooch.get_logger().level
    pooch.get_logger().setLevel("WARNING")
    try:
        downloader = pooch.HTTPDownloader(timeout=_PATIENCE)
        path = pooch.retrieve(url, SHA256, FILE, pooch.os_cache("facecore"), downloader=downloader)
        return Path(path).read_bytes()
    except OSError as error:
        return f"Could not download the YuNet face detector ({type(error).__name__})."
    except ValueError:
        return "The download of the YuNet face detector has the wrong SHA-256."
    finally:
        pooch.get_logger().setLevel(level)


def _detector(size: tuple[int, ...]) -> Any:
    # A network keeps the image that it is scanning, so threads cannot share one.
    detectors = vars(_this_thread).setdefault("detectors", {})
    if size not in detectors and len(detectors) == _KEPT_SIZES:
        detectors[size] = detectors.pop(next(iter(detectors)))
        detectors[size].setInputSize(size[::-1])
    detectors[size] = detectors.pop(size, None) or _create(size)
    return detectors[size]


def _create(size: tuple[int, ...]) -> Any:
    cv2, model = opencv(), np.frombuffer(network(), np.uint8)
    logging = getattr(cv2.utils, "logging", cv2)  # where OpenCV 5 and 4 keep these functions
    with _one_at_a_time:
        # OpenCV 5 warns, at each creation, of an option that it sets itself.
        level = logging.getLogLevel()
        logging.setLogLevel(min(level, 2))
        try:
            return cv2.FaceDetectorYN.create(
                "onnx", model, np.empty(0, np.uint8), size[::-1], _LEAST_CONFIDENCE
            )
        finally:
            logging.setLogLevel(level)
