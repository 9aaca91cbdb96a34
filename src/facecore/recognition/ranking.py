"""From a roster and probes to people and their distances."""

from typing import NamedTuple

import numpy as np

from facecore.core.labels import index_in, same
from facecore.core.steps import input_for
from facecore.core.validation import Array
from facecore.recognition.roster import Roster
from facecore.recognition.templates import distances_to, nearest_people, person_distances

_CHUNK_VALUES = 1 << 22
_LONGEST_SHORTLIST = 1 / 8  # of the people; for more, every distance is computed
_TIED = 1e-9  # of a distance, which an evaluation may have found from rounded products


class Ranking(NamedTuple):
    """Each is (probes, candidates), with the best candidate first."""

    people: Array  # as indices into the recognizer's `classes_`
    distances: Array  # to each one's nearest template


def predict(roster: Roster, vectors: Array) -> Array:
    if roster.classifier is None:
        return roster.records.labels[roster.gallery.kneighbors(vectors)[1][:, 0]]
    return np.asarray(roster.classifier.predict(input_for(roster.classifier, vectors)))


def scores(roster: Roster, vectors: Array) -> Array:
    """(probes, people), higher for the likelier: the classifier's own, or minus the distance."""
    own = _classifier_scores(roster, vectors)
    found = (
        -person_distances(roster.gallery, roster.records.owners, vectors) if own is None else own
    )
    if roster.classifier is not None:  # tied votes go to `predict`'s choice, which must lead
        is_chosen = same(predict(roster, vectors)[:, None], roster.records.people)
        rows, chosen, highest = (
            np.arange(len(found)),
            is_chosen.argmax(axis=1),
            found.argmax(axis=1),
        )
        found[rows, chosen], found[rows, highest] = found[rows, highest], found[rows, chosen]
    return found


def rank(roster: Roster, vectors: Array, top: int) -> tuple[Ranking, Array | None]:
    """The `top` people for each probe, and the first one's nearest template if that is at hand."""
    records = roster.records
    if roster.classifier is None and top <= max(1, _LONGEST_SHORTLIST * len(records.people)):
        templates, distances = nearest_people(roster.gallery, records, vectors, top)
        return Ranking(records.owners[templates], distances), templates[:, 0]
    if top == 1 and (chosen := index_in(records.people, predict(roster, vectors))).min() >= 0:
        templates, distances = nearest_of(roster, vectors, chosen)  # no one else needs a score
        return Ranking(chosen[:, None], distances[:, None]), templates
    step = max(1, _CHUNK_VALUES // len(records.people))
    parts = [_rank_all(roster, vectors[at : at + step], top) for at in range(0, len(vectors), step)]
    return Ranking(*map(np.concatenate, zip(*parts, strict=True))), None


def nearest_of(roster: Roster, vectors: Array, people: Array) -> tuple[Array, Array]:
    """For each probe, the nearest template of the person given for it, and the distance."""
    templates, distances = np.empty(len(people), np.intp), np.empty(len(people))
    for person in np.unique(people):
        owned, probes = np.flatnonzero(roster.records.owners == person), people == person
        found = distances_to(roster.gallery, owned, vectors[probes])
        templates[probes], distances[probes] = owned[found.argmin(axis=1)], found.min(axis=1)
    return templates, distances


def sort_keys(roster: Roster, vectors: Array, distances: Array) -> Array:
    """What orders the people: `predict`'s choice first, then by score or by their `distances`."""
    own = _classifier_scores(roster, vectors)
    keys = distances.copy() if own is None else -own
    rows = np.arange(len(keys))
    if roster.classifier is None:  # it then chooses the nearest, which only a tie leaves in doubt
        is_level = keys <= keys.min(axis=1, keepdims=True) * (1 + _TIED)
        rows = rows[np.count_nonzero(is_level, axis=1) > 1]
    if len(rows):
        chosen = index_in(roster.records.people, predict(roster, vectors[rows]))
        keys[rows[chosen >= 0], chosen[chosen >= 0]] = -np.inf
    return keys


def _rank_all(roster: Roster, vectors: Array, top: int) -> Ranking:
    distances = person_distances(roster.gallery, roster.records.owners, vectors)
    best = sort_keys(roster, vectors, distances).argsort(axis=1, kind="stable")[:, :top]
    return Ranking(best, np.take_along_axis(distances, best, axis=1))


def _classifier_scores(roster: Roster, vectors: Array) -> Array | None:
    classifier, people = roster.classifier, len(roster.records.people)
    is_by_pair = getattr(classifier, "decision_function_shape", None) == "ovo"
    if not hasattr(classifier, "decision_function") or (is_by_pair and people > 2):
        return None
    own = np.asarray(classifier.decision_function(input_for(classifier, vectors)), np.float64)
    own = np.column_stack([-own, own]) / 2 if own.ndim == 1 else own
    return own if own.shape == (len(vectors), people) else None
