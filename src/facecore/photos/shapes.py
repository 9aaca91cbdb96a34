"""The landmarks of a face, and the maps between one set of them and another.

Points are complex, x + iy, so that multiplying by one number both turns and scales them.
"""

from typing import Any, NamedTuple

import numpy as np

from facecore.core.validation import Array

# Each landmark's vertex in MediaPipe's face mesh, which labelled the training photos. Left is the
# picture's left, and each point on the right mirrors the point on the left in its place.
_LEFT = {
    "brow outer": 70, "brow middle": 105, "brow inner": 107,
    "eye outer": 33, "eye top": 159, "eye inner": 133, "eye bottom": 145,
    "nostril": 129, "cheek": 205,
    "mouth corner": 61, "upper lip": 39, "lower lip": 181,
    "temple": 54, "ear": 234, "jaw upper": 58, "jaw lower": 150,
}  # fmt: skip
_RIGHT = (300, 334, 336, 263, 386, 362, 374, 358, 425, 291, 269, 405, 284, 454, 288, 379)
_MIDDLE = {
    "forehead": 151, "bridge": 168, "nose middle": 195, "nose tip": 1, "nose base": 2,
    "lip top": 0, "mouth top": 13, "mouth bottom": 14, "lip bottom": 17, "chin": 152,
}  # fmt: skip

MESH_VERTICES = (*_LEFT.values(), *_RIGHT, *_MIDDLE.values())
NAMES = (*(f"{side} {name}" for side in ("left", "right") for name in _LEFT), *_MIDDLE)
_PAIRS = len(_LEFT)
MIRRORED = np.r_[_PAIRS : 2 * _PAIRS, :_PAIRS, 2 * _PAIRS : len(NAMES)]

# Where face networks expect the eyes, nose and mouth corners in their crop (Deng et al., 2019).
CROP_SIDE = 112
CROP_POINTS = np.array(
    [38.2946 + 51.6963j, 73.5318 + 51.5014j, 56.0252 + 71.7366j, 41.5493 + 92.3655j,
     70.7299 + 92.2041j]
)  # fmt: skip
_FIVE = np.array(
    [
        [name.startswith(part) for part in ("left eye", "right eye", "nose tip", "left mouth",
                                            "right mouth")]
        for name in NAMES
    ]
)  # fmt: skip


class Similarity(NamedTuple):
    """The map z -> scale * z + shift; of several, if these are columns."""

    scale: Any
    shift: Any

    @classmethod
    def between(cls, source: Array, target: Array) -> "Similarity":
        """The least-squares map of one set of points onto the target, or onto each of its rows."""
        origin = source.sum() / len(source)
        spokes = source - origin
        scale = target @ (spokes.conj() / np.vdot(spokes, spokes))[:, None]
        return cls(scale, target.sum(axis=-1, keepdims=True) / len(source) - scale * origin)

    def __call__(self, points: Any) -> Any:
        return self.scale * points + self.shift

    def undo(self, points: Array) -> Array:
        return (points - self.shift) / self.scale


def five_points(landmarks: Array) -> Array:
    """The middles of the eyes, the tip of the nose and the corners of the mouth."""
    return landmarks @ (_FIVE / _FIVE.sum(axis=0))


def mirrored(landmarks: Array, width: int = CROP_SIDE) -> Array:
    """The landmarks of the image's mirror image."""
    return width - 1 - landmarks[..., MIRRORED].conj()
