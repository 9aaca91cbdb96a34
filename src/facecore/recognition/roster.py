"""Who is enrolled: the templates by person, and the classifier that chooses among them."""

from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from facecore.core.estimator import clone
from facecore.core.labels import encode, same
from facecore.core.validation import Array
from facecore.estimators.nearest import NearestTemplate
from facecore.estimators.svc import SVC
from facecore.recognition.chain import input_for

_CHUNK_DISTANCES = 1 << 22


@dataclass(frozen=True)
class Roster:
    """Templates before `fitted_count` shaped the subspace; the later ones were only enrolled."""

    gallery: NearestTemplate
    classifier: Any  # None where the gallery is the classifier
    fitted_count: int

    @classmethod
    def fit(cls, classifier: Any, vectors: Array, labels: Array) -> "Roster":
        fitted = clone(classifier).fit(input_for(classifier, vectors), labels)
        if isinstance(fitted, NearestTemplate):
            return cls(fitted, None, len(labels))
        return cls(NearestTemplate().fit(vectors, labels), fitted, len(labels))

    def with_added(self, vectors: Array, labels: Array) -> "Roster":
        return self._retrained(copy(self.gallery).add(vectors, labels), self.fitted_count)

    def without(self, label: Any) -> "Roster":
        leaving = int(self.gallery.owned_by(label)[: self.fitted_count].sum())
        return self._retrained(copy(self.gallery).remove(label), self.fitted_count - leaving)

    def _retrained(self, gallery: NearestTemplate, fitted_count: int) -> "Roster":
        roster = Roster(gallery, clone(self.classifier), fitted_count)
        if isinstance(roster.classifier, SVC):
            roster.classifier.class_weight = _weights_for(roster.classifier, roster.people.tolist())
        if roster.uses_classifier:
            roster.classifier.fit(gallery.templates_, gallery.labels_)
        return roster

    @cached_property
    def _encoded(self) -> tuple[Array, Array]:
        return encode(self.gallery.labels_)

    @property
    def people(self) -> Array:
        return self._encoded[0]

    @property
    def owners(self) -> Array:
        """Each template's index in `people`."""
        return self._encoded[1]

    @property
    def uses_classifier(self) -> bool:
        return self.classifier is not None and len(self.people) > 1

    @cached_property
    def census(self) -> tuple[tuple[int, int], ...]:
        """(people, templates) among the fitted, then among the later templates."""
        sides = np.split(self.owners, [self.fitted_count])
        return tuple((int(np.count_nonzero(np.bincount(side))), len(side)) for side in sides)

    def predict(self, vectors: Array) -> Array:
        if self.uses_classifier:
            return self.classifier.predict(input_for(self.classifier, vectors))
        return self.gallery.predict(vectors)

    def person_distances(self, vectors: Array) -> Iterator[tuple[slice, Array]]:
        """For runs of probes, the (2, probes, people) distances to fitted and late templates."""
        step = max(1, _CHUNK_DISTANCES // len(self.owners))
        is_late = np.arange(len(self.owners)) >= self.fitted_count
        for start in range(0, len(vectors), step):
            probes = slice(start, start + step)
            distances = self.gallery.distances(vectors[probes])
            yield probes, nearest_by_side(distances, self.owners, is_late)

    def rank(self, vectors: Array, top: int) -> tuple[Array, Array, Array]:
        """The `top` people for each probe, their distances, and if the first's template is late."""
        if top == 1 and not self.uses_classifier:
            distances, templates = self.gallery.kneighbors(vectors)
            return self.owners[templates], distances, templates[:, 0] >= self.fitted_count
        parts = []
        for probes, by_side in self.person_distances(vectors):
            distances = by_side.min(axis=0)
            best = self.order(vectors[probes], distances)[:, :top]
            is_late = by_side[:, np.arange(len(best)), best[:, 0]].argmin(axis=0).astype(bool)
            parts.append((best, np.take_along_axis(distances, best, axis=1), is_late))
        people, distances, late = map(np.concatenate, zip(*parts, strict=True))
        return people, distances, late

    def order(self, vectors: Array, distances: Array) -> Array:
        """All the people for each probe: `predict`'s choice first, then by score or by distance."""
        keys = distances.copy()
        if self.uses_classifier and hasattr(self.classifier, "decision_function"):
            scores = self.classifier.decision_function(input_for(self.classifier, vectors))
            is_by_pair = getattr(self.classifier, "decision_function_shape", None) == "ovo"
            keys = -scores if scores.shape == keys.shape and not is_by_pair else keys
        keys[same(self.predict(vectors)[:, None], self.people)] = -np.inf
        return keys.argsort(axis=1, kind="stable")


def _weights_for(svc: SVC, people: list[Any]) -> dict[Any, float] | str:
    """Unweighted, someone enrolled with fewer images than the others would lose every vote."""
    if not isinstance(svc.class_weight, Mapping):
        return svc.class_weight or "balanced"
    return {label: weight for label, weight in svc.class_weight.items() if label in people}


def nearest_by_side(distances: Array, owners: Array, is_late: Array) -> Array:
    """Reduce (probes, templates) to (2, probes, people), infinite where a person has none."""
    people = owners.max() + 1
    groups = is_late * people + owners
    order = groups.argsort(kind="stable")
    present, starts = np.unique(groups[order], return_index=True)
    nearest = np.full((len(distances), 2 * people), np.inf)
    nearest[:, present] = np.minimum.reduceat(distances.take(order, axis=1), starts, axis=1)
    return nearest.reshape(len(distances), 2, people).swapaxes(0, 1)
