"""What a detector reports, and which of several faces a photo is of."""

from math import sqrt
from typing import NamedTuple

import numpy as np

from facecore.core.validation import Array
from facecore.photos.shapes import CROP_POINTS, Similarity

# A face this share of the photo's width or height from its middle counts as half its size.
_HALVING_OFFSET = 0.5
# The main face is in doubt where another has this share of its prominence.
RIVAL = 0.6


class Hit(NamedTuple):
    centre: complex
    size: tuple[float, float]  # the box's height and width
    points: Array  # eyes, nose and mouth corners, roughly
    confidence: float

    @property
    def side(self) -> float:
        return sqrt(self.size[0] * self.size[1])

    @property
    def axis(self) -> complex:
        """The direction from the face's left to its right, of unit length: 1 if it is upright."""
        return complex(np.exp(1j * np.angle(Similarity.between(CROP_POINTS, self.points).scale[0])))

    def moved(self, by: Similarity) -> "Hit":
        """The hit in the photo, given the map from the view that it was found in."""
        step = complex(by.scale)
        height, width = self.size if abs(step.real) >= abs(step.imag) else self.size[::-1]
        size = abs(step) * height, abs(step) * width
        return Hit(complex(by(self.centre)), size, by(self.points), self.confidence)

    def overlaps(self, other: "Hit") -> bool:
        """Whether they are one face, or one is a part of the other, such as an eye."""
        return abs(self.centre - other.centre) < 0.4 * max(self.side, other.side)

    def edges(self, shape: tuple[int, ...]) -> Array:
        """Top, left, bottom and right of the part that lies in a photo of this shape."""
        middle, half = np.array([self.centre.imag, self.centre.real]) + 0.5, np.divide(self.size, 2)
        return np.clip([middle - half, middle + half], 0, shape[:2]).ravel()

    def prominence(self, shape: tuple[int, ...]) -> float:
        """The side of its visible part, lowered for its distance from the photo's middle."""
        top, left, bottom, right = self.edges(shape)
        offset = complex(self.centre.real / shape[1] - 0.5, self.centre.imag / shape[0] - 0.5)
        return sqrt((bottom - top) * (right - left)) / (1 + (abs(offset) / _HALVING_OFFSET) ** 2)
