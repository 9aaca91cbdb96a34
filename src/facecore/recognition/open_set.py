"""Open-set decisions: whether the nearest person is near enough to be named."""

from dataclasses import dataclass
from math import inf
from typing import Any

import numpy as np

from facecore.core.validation import Array, as_matrix, check_number
from facecore.recognition import ranking
from facecore.recognition.match import Candidate, Match
from facecore.recognition.peers import FEWEST_PEOPLE
from facecore.recognition.roster import Roster
from facecore.recognition.typical import traits_of


def rate_in_force(false_accept_rate: Any, threshold: Any) -> float | None:
    """The rate to keep, or None if there is no calibrated threshold to apply."""
    if false_accept_rate is None:
        return None
    rate = check_number("false_accept_rate", false_accept_rate, 0, 1)
    return rate if threshold is None else None


@dataclass(frozen=True)
class OpenSet:
    roster: Roster
    rate: float | None
    threshold: Any  # the user's own, or None

    def limit(self, people: float) -> float:
        """The threshold for a probe that is compared with this many people."""
        if self.threshold is not None:
            return check_number("threshold", self.threshold, 0, closed=True)
        if self.rate is None:
            return inf
        return self.roster.calibration.limit(self.rate / max(people, 1))

    def identify(self, images: Array, top: int) -> list[Match]:
        people = self.roster.records.people
        if not (len(people) and len(images)):
            return [Match(None, inf, []) for _ in images]
        records, vectors = self._described(images)
        (best, distances), templates = ranking.rank(self.roster, vectors, top)
        if templates is None:
            templates = ranking.nearest_of(self.roster, vectors, best[:, 0])[0]
        accepted = self._accepts(images, records, templates, distances[:, 0], len(people))
        return [
            Match(names[0] if is_known else None, gaps[0], list(map(Candidate, names, gaps)))
            for names, gaps, is_known in zip(
                people[best].tolist(), distances.tolist(), accepted, strict=True
            )
        ]

    def verify(self, images: Array, label: Any) -> Array:
        counts, owners = self.roster.records.counts, self.roster.records.owners
        person = owners[self.roster.records.owned_by(label).argmax()]
        if not len(images):
            return np.empty(0, bool)
        records, vectors = self._described(images)
        nearest = ranking.nearest_of(self.roster, vectors, np.full(len(images), person))
        # Someone with more images than most gives a stranger more chances.
        return self._accepts(images, records, *nearest, max(1, counts[person] / counts.mean()))

    def _described(self, images: Array) -> tuple[Array, Array]:
        """The probes as they leave the fixed steps, and as the classifier sees them."""
        self.roster.settle(with_calibration=self.rate is not None)
        records = self.roster.fixed(images)
        return as_matrix(records), as_matrix(self.roster.chain(records))

    def _accepts(
        self, images: Array, records: Array, templates: Array, distances: Array, people: float
    ) -> Array:
        accepted = distances <= self.limit(people)
        accepted &= self.roster.records.typical.resembles(traits_of(images), images.ndim == 3)
        peers = self.roster.peers
        if self.rate is None or peers is None or not accepted.any():
            return accepted
        near = records[accepted], templates[accepted]
        if not self.roster.calibration.is_measured:
            accepted[accepted] = peers.accept(*near, self.rate / people, everyone=True)
        elif len(self.roster.records.people) >= FEWEST_PEOPLE:
            # Someone isolated is like a gallery of one.
            accepted[accepted] = peers.accept(*near, self.rate, everyone=False)
        return accepted
