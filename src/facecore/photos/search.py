"""Searching a photo for faces: from coarse to fine, and turned if nothing upright convinces."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import ceil, inf, sqrt
from typing import NamedTuple

import numpy as np

from facecore.core.validation import Array
from facecore.photos import haar, yunet
from facecore.photos.alignment import confirm, refine
from facecore.photos.hits import Hit
from facecore.photos.landmarks import Landmarks
from facecore.photos.views import centred_on, reduced, view


class Detector(NamedTuple):
    scan: Callable[[Array], list[Hit]]
    sure: float  # the confidence that nearly all clear, upright faces reach, and little else
    fair: float  # what a face must reach when it is looked for again, turned or close up
    likely: float  # below it, a hit is a face only if the landmarks confirm it
    sees_tilted: bool  # whether it gives a tilted head a low confidence, instead of missing it


DETECTORS = {
    # OpenCV's usual bound for YuNet, 0.9, misses half the faces in group photos.
    "yunet": Detector(yunet.scan, sure=0.9, fair=0.85, likely=0.7, sees_tilted=True),
    "haar": Detector(haar.scan, sure=0.75, fair=0.75, likely=inf, sees_tilted=False),
}

_SIDES = (128, 288, 576, 1152)  # each pass sees the photo at about this many pixels square
_LONGEST_VIEW = 4096
_VIEW_GRAIN = 32  # YuNet takes only multiples of it
_SHORTEST_VIEW = 64  # in a view 32 high, OpenCV 4.11's YuNet finds faces at random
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
_UPRIGHT = np.cos(np.radians(55))

# An unsure hit may be a tilted head, so it gets a closer look at these tilts.
_TILTS = np.exp(1j * np.radians([0, 30, -30, 60, -60, 90, -90]))
_CLOSE_UP, _CLOSE_UP_FACE = (96, 96), 52


class Search(NamedTuple):
    photo: Array
    detector: Detector
    cascade: Landmarks

    def hits(self, *, everyone: bool) -> list[Hit]:
        """Most prominent first. Unless `everyone`, those too small to rival it may be left out."""
        upright = self._turned_by(1, _SIDES, everyone)
        best = _best(upright, 1)
        height, width = self.photo.shape[:2]
        if best >= self.detector.sure or max(height / width, width / height) > _PANORAMA:
            return upright
        # Every glance would otherwise shrink the whole of a large photo again.
        small = self._replace(photo=reduced(self.photo, int(sqrt(height * width) / _SIDES[2])))
        for turns, side in _TURNS:
            scores = [small._glance(turn, side) for turn in turns]
            if max(scores) >= max(best + _TURNED_LEAD, self.detector.fair):
                return self._turned_by(turns[np.argmax(scores)], _SIDES, everyone)
        return upright

    def points(self, hit: Hit) -> Array:
        """The precise eyes, nose and mouth corners."""
        return refine(self.photo, hit.points, self.cascade)

    def _turned_by(self, turn: complex, sides: Sequence[int], everyone: bool) -> list[Hit]:
        clear: list[Hit] = []
        for step, margin in _passes(self.photo.shape, sides):
            hits = list(clear)
            for hit in sorted(self._scan(step * turn, margin), key=lambda hit: -hit.side):
                if not any(map(hit.overlaps, hits)) and (face := self._checked(hit, turn)):
                    hits.append(face)
            hits.sort(key=lambda hit: -hit.prominence(self.photo.shape))
            clear = [hit for hit in hits if hit.side >= _CLEAR_FACE * step]
            if not everyone and clear and self._is_plain(hits[0], step):
                break
        return hits

    def _glance(self, turn: complex, side: int) -> float:
        """The confidence of the best face that one pass finds upright at this turn."""
        ((step, margin),) = _passes(self.photo.shape, [side])
        hits = self._scan(step * turn, margin)
        fair = (self._checked(hit, turn) for hit in hits if hit.confidence >= self.detector.fair)
        return _best(filter(None, fair), turn)

    def _is_plain(self, hit: Hit, step: float) -> bool:
        """Whether any rival of this face would have been large enough to be found with it."""
        is_large = hit.prominence(self.photo.shape) >= _CLEAR_FACE * step
        return is_large and hit.confidence >= self.detector.sure

    def _checked(self, hit: Hit, turn: complex) -> Hit | None:
        """The hit with points that the landmarks can start from, or None if it is no face."""
        if hit.side < _SMALLEST_FACE or not hit.prominence(self.photo.shape):
            return None
        is_likely = hit.confidence >= self.detector.likely
        if self.detector.sees_tilted and hit.confidence < self.detector.sure:
            hit = self._straightened(hit, turn)
            if not is_likely and hit.confidence < self.detector.fair:
                return None
        points = hit.points if is_likely else confirm(self.photo, hit.points, self.cascade)
        return None if points is None else hit._replace(points=points)

    def _straightened(self, hit: Hit, turn: complex) -> Hit:
        """The surest of this hit and those that close-ups of it give."""
        step, found = turn * hit.side / _CLOSE_UP_FACE, [hit]
        for tilt in _TILTS:
            found += filter(hit.overlaps, self._look(hit.centre, step * tilt, _CLOSE_UP))
        return max(found, key=lambda each: each.confidence)

    def _scan(self, step: complex, margin: float) -> list[Hit]:
        """The hits in a view of the whole photo, with `step` from one pixel to the next."""
        height, width = self.photo.shape[:2]
        along, across = abs(step.real) / abs(step) ** 2, abs(step.imag) / abs(step) ** 2
        extents = along * height + across * width, along * width + across * height
        rows, columns = (_VIEW_GRAIN * ceil(margin * each / _VIEW_GRAIN - 1e-9) for each in extents)
        size = max(rows, _SHORTEST_VIEW), max(columns, _SHORTEST_VIEW)
        return self._look(complex(width - 1, height - 1) / 2, step, size)

    def _look(self, centre: complex, step: complex, size: tuple[int, int]) -> list[Hit]:
        to_photo = centred_on(centre, step, size)
        found = self.detector.scan(view(self.photo, to_photo, size, black=True))
        return [hit.moved(to_photo) for hit in found]


def _passes(shape: tuple[int, ...], sides: Sequence[int]) -> Iterator[tuple[float, float]]:
    """The photo's pixels to one of each view's, and the view's margin, down to full detail."""
    for side in sides:
        step = max(sqrt(shape[0] * shape[1]) / side, max(shape[:2]) / _LONGEST_VIEW)
        yield step, _FIRST_MARGIN if side == _SIDES[0] else 1
        if step <= 1:
            return


def _best(hits: Iterable[Hit], turn: complex) -> float:
    """The highest confidence among the faces that are about upright at this turn."""
    return max((hit.confidence for hit in hits if (hit.axis / turn).real > _UPRIGHT), default=0)
