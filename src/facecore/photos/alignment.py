"""From a detector's rough points to precise ones, and to the crop that they define."""

import numpy as np

from facecore.core.validation import Array
from facecore.photos.landmarks import Landmarks
from facecore.photos.shapes import CROP_POINTS, CROP_SIDE, Similarity, five_points, mirrored
from facecore.photos.views import centred_on, to_grey, view

_ROUNDS = 5
_STAGES = 4  # of the cascade; the last adds nothing to the framing
_SETTLED = 8  # crop pixels; from a framing this near, the cascade needs no second try

_TILTS = np.exp(1j * np.radians([0, 35, -35]))
_MOST_DRIFT = 0.7  # of the distance between the eyes; further off, it is not what the detector saw
# In a crop that is shifted and mirrored, the cascade finds the same points on 99% of LFW's faces,
# to within the agreement. On anything else they move with the crop. Both are in crop pixels.
_SHIFT, _AGREEMENT = 5 + 5j, 1.5


def crop(photo: Array, points: Array, size: tuple[int, int] = (CROP_SIDE, CROP_SIDE)) -> Array:
    """The face with these five points, framed as networks expect and scaled by its height."""
    to_photo = Similarity.between(CROP_POINTS, points)
    centre = to_photo((CROP_SIDE - 1) * (0.5 + 0.5j))
    return view(photo, centred_on(centre, to_photo.scale * CROP_SIDE / size[0], size), size)


def refine(photo: Array, points: Array, cascade: Landmarks) -> Array:
    """Run the cascade on the crop that the points define, until that crop stops moving."""
    for _ in range(_ROUNDS):
        found = five_points(cascade._locate(to_grey(crop(photo, points))[None], _STAGES)[0])
        points = Similarity.between(CROP_POINTS, points)(found)
        movement = Similarity.between(CROP_POINTS, found)(CROP_POINTS) - CROP_POINTS
        if np.abs(movement).mean() < _SETTLED:
            break
    return points


def confirm(photo: Array, points: Array, cascade: Landmarks) -> Array | None:
    """Refined points, from these or tilted ones; None if the cascade can make out no face."""
    middle = points.mean()
    for tilt in _TILTS:
        refined = refine(photo, middle + tilt * (points - middle), cascade)
        is_near = abs(refined.mean() - middle) < _MOST_DRIFT * abs(points[1] - points[0])
        if is_near and _disagreement(photo, refined, cascade) < _AGREEMENT:
            return refined
    return None


def _disagreement(photo: Array, points: Array, cascade: Landmarks) -> float:
    shifted = points + _SHIFT * Similarity.between(CROP_POINTS, points).scale
    faces = to_grey(crop(photo, points)), to_grey(crop(photo, shifted))[:, ::-1]
    plain, other = cascade._locate(np.stack(faces))
    return np.abs(mirrored(other) + _SHIFT - plain).mean()
