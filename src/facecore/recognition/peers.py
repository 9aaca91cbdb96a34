"""The check on people who have too few peers for the threshold to speak for them.

The threshold is measured on strangers who are like the enrolled people. That says nothing in a
gallery of two or three, nor of the one person from another camera, to whom every stranger from that
camera is nearer than to anyone else. A face that is matched to such a person must also be near
their records by the yardstick. No learned step comes into that, so none can flatter it.
"""

from functools import cached_property

import numpy as np

from facecore.core.validation import Array
from facecore.estimators.nearest import NearestTemplate
from facecore.recognition.calibration import Calibration
from facecore.recognition.chain import Chain
from facecore.recognition.copies import find_copies, usable
from facecore.recognition.default import default_steps
from facecore.recognition.records import Records
from facecore.recognition.templates import person_distances
from facecore.recognition.yardsticks import DEFAULT_FEATURES, PIXELS, Yardstick, as_lengths

FEWEST_PEOPLE = 6  # on whom a threshold can be measured

_COHORT = 64  # records, against which the others are judged
_PEERS = FEWEST_PEOPLE - 1  # other people that a kind of picture needs
_ISOLATED = 2.5  # robust deviations above the usual distance to those
_MEASURED = 96  # records that are enough for the yardstick's two scales


class Peers:
    def __init__(self, records: Records, yardstick: Yardstick, metric: str) -> None:
        # Light moves pixels more than identity does, so their yardstick refuses nearly everyone.
        # Records that are whole images are judged by the default recipe's features instead.
        self.by_features = yardstick is PIXELS and len(records.shape) == 2
        self._records, self._copy_ratio = records, yardstick.copy_ratio
        self._yardstick = DEFAULT_FEATURES if self.by_features else yardstick
        self._metric = "cosine" if self.by_features else metric
        self._isolated: dict[int, bool] = {}
        self._own: dict[tuple[int, bool], tuple[NearestTemplate, Calibration]] = {}

    @cached_property
    def calibration(self) -> Calibration:
        """For a gallery of few people."""
        copies = find_copies(self._records, self._copy_ratio)
        return self._calibration_of(usable(self._records, copies))

    def accept(self, probes: Array, templates: Array, chance: float, everyone: bool) -> Array:
        """Whether each probe passes, given the index of the record that it was matched to."""
        passes = np.ones(len(probes), bool)
        doubtful = np.flatnonzero(passes if everyone else self._are_isolated(templates))
        people = self._records.owners[templates[doubtful]]
        for person in set(people.tolist()):
            own, calibration = self._records_of(person, everyone)
            theirs = doubtful[people == person]
            distances = own.kneighbors(self._described(probes[theirs]))[0][:, 0]
            passes[theirs] = distances <= calibration.limit(chance)
        return passes

    def _records_of(self, person: int, everyone: bool) -> tuple[NearestTemplate, Calibration]:
        if (person, everyone) not in self._own:
            owned = self._records.owners == person
            if not everyone:
                owned[owned] = self._are_isolated(np.flatnonzero(owned))
            self._own[person, everyone] = (
                self._gallery_of(np.flatnonzero(owned)),
                self.calibration if everyone else self._calibration_of(owned),
            )
        return self._own[person, everyone]

    def _calibration_of(self, among: Array) -> Calibration:
        return self._yardstick.calibration(self._gallery_of(self._records.sample(_MEASURED, among)))

    def _gallery_of(self, indices: Array) -> NearestTemplate:
        rows = self._described(self._records.rows[indices])
        return NearestTemplate(self._metric).fit(rows, self._records.owners[indices])

    def _described(self, rows: Array) -> Array:
        if not self.by_features:
            return rows
        images = rows.reshape(-1, *self._records.shape)
        images = images - np.minimum(images.min(axis=(1, 2), keepdims=True), 0)  # as intensities
        return Chain(default_steps()[:3])(images)

    def _are_isolated(self, indices: Array) -> Array:
        new = np.array([*set(indices.tolist()) - self._isolated.keys()], np.intp)
        if len(new):
            cohort, farthest = self._cohort
            rows, owners = self._described(self._records.rows[new]), self._records.owners[new]
            found = _distances_to_peers(cohort, rows, owners) > farthest
            self._isolated.update(zip(new.tolist(), found.tolist(), strict=True))
        return np.array([self._isolated[index] for index in indices.tolist()], bool)

    @cached_property
    def _cohort(self) -> tuple[NearestTemplate, float]:
        """A few records, and the distance from them that counts as isolated."""
        cohort = self._gallery_of(self._records.sample(_COHORT))
        distances = np.sort(_distances_to_peers(cohort, cohort.templates_, cohort.labels_))
        # One deviation below the median gives the spread, since above is where the isolated are.
        low, middle = distances[len(distances) // 6], distances[len(distances) // 2]
        return cohort, middle + _ISOLATED * (middle - low)


def _distances_to_peers(cohort: NearestTemplate, rows: Array, owners: Array) -> Array:
    """How far each row has to reach to meet enough other people of the cohort."""
    people = np.unique(cohort.labels_)
    by_person = person_distances(cohort, cohort.labels_, rows)
    by_person[owners[:, None] == people] = np.inf
    return as_lengths(np.sort(by_person)[:, min(_PEERS, len(people) // 2) - 1], cohort.metric_)
