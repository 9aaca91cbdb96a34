"""Searching a photo for faces: from coarse to fine, and turned if nothing upright convinces."""

from collections.abc import Callable, Iterator, Sequence
from math import ceil, sqrt
from typing import NamedTuple

import numpy as np

from facecore.core.validation import Array
from facecore.photos import haar, yunet
from facecore.photos.alignment import confirm, refine
from facecore.photos.hits import Hit
from facecore.photos.landmarks import Landmarks
from facecore.photos.views import centred_on, view


class Detector(NamedTuple):
    scan: Callable[[Array], list[Hit]]
    sure: float  # the confidence that nearly all clear, upright faces reach, and little else
    sees_things: bool  # whether its hits need confirming by the landmarks


DETECTORS = {
    "yunet": Detector(yunet.scan, sure=0.9, sees_things=False),
    "haar": Detector(haar.scan, sure=0.75, sees_things=True),
}

_SIDES = (128, 288, 576, 1152)  # each pass sees the photo at about this many pixels square
_LONGEST_VIEW = 4096
_FIRST_MARGIN = 1.2  # a face that fills its picture needs room around it
_SMALLEST_FACE = 12  # pixels of the photo
_CLEAR_FACE = 32  # pixels of a view; finer passes add nothing to a face this large
# The turns to try, and the pass to try them in: a head may lie at any angle, but a whole group is
# only ever sideways or upside down.
_TURNS = (
    (np.exp(1j * np.radians([30, -30, 60, -60, 90, -90, 135, -135, 180])), _SIDES[0]),
    (np.array([1j, -1j, -1]), _SIDES[1]),
)
_PANORAMA = 4  # a photo this many times as long as wide is taken to be upright
_TURNED_LEAD = 0.02  # in confidence, over the best upright hit


class Search(NamedTuple):
    photo: Array
    detector: Detector
    cascade: Landmarks

    def hits(self, *, everyone: bool) -> list[Hit]:
        """Most prominent first. Unless `everyone`, those too small to rival it may be left out."""
        upright = self._turned_by(1, _SIDES, everyone)
        needed = _best(upright)
        height, width = self.photo.shape[:2]
        if needed >= self.detector.sure or max(height / width, width / height) > _PANORAMA:
            return upright
        for turns, side in _TURNS:
            scores = [_best(self._turned_by(turn, [side], everyone)) for turn in turns]
            if max(scores) >= max(needed + _TURNED_LEAD, self.detector.sure):
                return self._turned_by(turns[np.argmax(scores)], _SIDES, everyone)
        return upright

    def points(self, hit: Hit) -> Array:
        """The precise eyes, nose and mouth corners. A hit may be unsure because it is tilted."""
        is_sure = hit.confidence >= self.detector.sure
        confirmed = None if is_sure else confirm(self.photo, hit.points, self.cascade)
        return refine(self.photo, hit.points, self.cascade) if confirmed is None else confirmed

    def _turned_by(self, turn: complex, sides: Sequence[int], everyone: bool) -> list[Hit]:
        clear: list[Hit] = []
        for step, margin in _passes(self.photo.shape, sides):
            hits = list(clear)
            for hit in sorted(self._scan(step * turn, margin), key=lambda hit: -hit.side):
                if not any(map(hit.overlaps, hits)) and self._is_face(hit):
                    hits.append(hit)
            hits.sort(key=lambda hit: -hit.prominence(self.photo.shape))
            clear = [hit for hit in hits if hit.side >= _CLEAR_FACE * step]
            if not everyone and clear and self._is_plain(hits[0], step):
                break
        return hits

    def _is_plain(self, hit: Hit, step: float) -> bool:
        """Whether any rival of this face would have been large enough to be found with it."""
        is_large = hit.prominence(self.photo.shape) >= _CLEAR_FACE * step
        return is_large and hit.confidence >= self.detector.sure

    def _scan(self, step: complex, margin: float) -> list[Hit]:
        height, width = self.photo.shape[:2]
        along, across = abs(step.real) / abs(step) ** 2, abs(step.imag) / abs(step) ** 2
        extents = along * height + across * width, along * width + across * height
        rows, columns = (32 * ceil(margin * extent / 32 - 1e-9) for extent in extents)
        to_photo = centred_on(complex(width - 1, height - 1) / 2, step, (rows, columns))
        found = self.detector.scan(view(self.photo, to_photo, (rows, columns), black=True))
        return [hit.moved(to_photo) for hit in found]

    def _is_face(self, hit: Hit) -> bool:
        if hit.side < _SMALLEST_FACE or not hit.prominence(self.photo.shape):
            return False
        return (
            not self.detector.sees_things
            or confirm(self.photo, hit.points, self.cascade) is not None
        )


def _passes(shape: tuple[int, ...], sides: Sequence[int]) -> Iterator[tuple[float, float]]:
    """The photo's pixels to one of each view's, and the view's margin, down to full detail."""
    for side in sides:
        step = max(sqrt(shape[0] * shape[1]) / side, max(shape[:2]) / _LONGEST_VIEW)
        yield step, _FIRST_MARGIN if side == _SIDES[0] else 1
        if step <= 1:
            return


def _best(hits: list[Hit]) -> float:
    return max((hit.confidence for hit in hits), default=0)
