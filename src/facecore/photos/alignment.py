"""From a detector's rough points to precise ones, and to the crop that they define."""

import numpy as np

from facecore.core.validation import Array
from facecore.photos.landmarks import Landmarks
from facecore.photos.shapes import CROP_POINTS, CROP_SIDE, Similarity, five_points, mirrored
from facecore.photos.views import to_grey, view

_ROUNDS = 5
_STAGES = 4  # of the cascade; the last adds nothing to the framing
_SETTLED = 8  # crop pixels; from a framing this near, the cascade needs no second try
# On a face, the cascade finds the same points in the mirror image, to within this many pixels.
_AGREEMENT = 1.3
_TILTS = np.exp(1j * np.radians([0, 35, -35]))


def crop(photo: Array, points: Array, size: tuple[int, int] = (CROP_SIDE, CROP_SIDE)) -> Array:
    """The face with these five points, framed as networks expect and scaled by its height."""
    to_photo, step = Similarity.between(CROP_POINTS, points), CROP_SIDE / size[0]
    corner = (CROP_SIDE - 1) * (0.5 + 0.5j) - step * complex(size[1] - 1, size[0] - 1) / 2
    return view(photo, Similarity(to_photo.scale * step, to_photo(corner)), size)


def refine(photo: Array, points: Array, cascade: Landmarks) -> Array:
    """Run the cascade on the crop that the points define, until that crop stops moving."""
    for _ in range(_ROUNDS):
        found = five_points(cascade._locate(to_grey(crop(photo, points))[None], _STAGES)[0])
        points = Similarity.between(CROP_POINTS, points)(found)
        if (
            np.abs(Similarity.between(CROP_POINTS, found)(CROP_POINTS) - CROP_POINTS).mean()
            < _SETTLED
        ):
            break
    return points


def confirm(photo: Array, points: Array, cascade: Landmarks) -> Array | None:
    """Refined points, from these or tilted ones; None if the cascade can make out no face."""
    for tilt in _TILTS:
        start = points.mean() + tilt * (points - points.mean())
        refined = refine(photo, start, cascade)
        face = to_grey(crop(photo, refined))
        plain, mirror = cascade._locate(np.stack([face, face[:, ::-1]]))
        moved = abs(refined.mean() - points.mean()) / abs(points[1] - points[0])
        if moved < 0.7 and np.abs(plain - mirrored(mirror)).mean() < _AGREEMENT:
            return refined
    return None
