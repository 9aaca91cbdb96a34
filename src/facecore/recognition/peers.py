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
from facecore.recognition.copies import find_copies, usable
from facecore.recognition.records import Records
from facecore.recognition.yardsticks import Yardstick, as_lengths

FEWEST_PEOPLE = 6  # on whom a threshold can be measured

_COHORT = 64  # records, against which the others are judged
_PEERS = 3  # other people that a kind of picture needs
_ISOLATED = 2.5  # robust deviations above the usual distance to those
_MEASURED = 96  # records that are enough for the yardstick's two scales


class Peers:
    def __init__(self, records: Records, yardstick: Yardstick, metric: str) -> None:
        self._records, self._yardstick, self._metric = records, yardstick, metric
        self._isolated: dict[int, bool] = {}
        self._own: dict[tuple[int, bool], tuple[NearestTemplate, Calibration]] = {}

    @cached_property
    def calibration(self) -> Calibration:
        """For a gallery of few people."""
        copies = find_copies(self._records, self._yardstick.copy_ratio)
        return self._calibration_of(usable(self._records, copies))

    def accept(self, probes: Array, templates: Array, chance: float, everyone: bool) -> Array:
        """Whether each probe passes, given the index of the record that it was matched to."""
        passes = np.ones(len(probes), bool)
        doubtful = np.flatnonzero(passes if everyone else self._are_isolated(templates))
        people = self._records.owners[templates[doubtful]]
        for person in np.unique(people).tolist():
            own, calibration = self._records_of(person, everyone)
            theirs = doubtful[people == person]
            passes[theirs] = own.kneighbors(probes[theirs])[0][:, 0] <= calibration.limit(chance)
        return passes

    def _records_of(self, person: int, everyone: bool) -> tuple[NearestTemplate, Calibration]:
        if (person, everyone) not in self._own:
            owned = self._records.owners == person
            if not everyone:
                owned[owned] = self._are_isolated(np.flatnonzero(owned))
            rows = self._records.rows[owned]
            self._own[person, everyone] = (
                NearestTemplate(self._metric).fit(rows, np.zeros(len(rows), int)),
                self.calibration if everyone else self._calibration_of(owned),
            )
        return self._own[person, everyone]

    def _calibration_of(self, among: Array) -> Calibration:
        chosen = self._records.sample(_MEASURED, among)
        rows, owners = self._records.rows[chosen], self._records.owners[chosen]
        return self._yardstick.calibration(rows, owners, self._metric)

    def _are_isolated(self, indices: Array) -> Array:
        new = np.array([*set(indices.tolist()) - self._isolated.keys()], np.intp)
        if len(new):
            cohort, farthest = self._cohort
            found = self._distances_to_peers(cohort, new) > farthest
            self._isolated.update(zip(new.tolist(), found.tolist(), strict=True))
        return np.array([self._isolated[index] for index in indices.tolist()], bool)

    @cached_property
    def _cohort(self) -> tuple[NearestTemplate, float]:
        """A few records, sorted by person, and the distance from them that counts as isolated."""
        records = self._records
        chosen = records.sample(_COHORT)
        chosen = chosen[records.owners[chosen].argsort(kind="stable")]
        cohort = NearestTemplate(self._metric).fit(records.rows[chosen], records.owners[chosen])
        distances = self._distances_to_peers(cohort, chosen)
        # The lower half gives the spread, since the upper is where the isolated are.
        low, middle = np.quantile(distances, [0.16, 0.5])
        return cohort, middle + _ISOLATED * (middle - low)

    def _distances_to_peers(self, cohort: NearestTemplate, indices: Array) -> Array:
        people, starts = np.unique(cohort.labels_, return_index=True)
        distances = cohort.distances(self._records.rows[indices])
        by_person = np.minimum.reduceat(distances, starts, axis=1)
        by_person[self._records.owners[indices, None] == people] = np.inf
        return as_lengths(np.sort(by_person)[:, min(_PEERS, len(people) - 1) - 1], self._metric)
