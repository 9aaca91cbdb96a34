"""Measuring how near strangers come to a gallery that holds none.

Distances among the enrolled images are a guide only if no step has learned from them, since a
learned space is made to spread those very images apart.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from facecore.core.estimator import clone
from facecore.core.progress import progress
from facecore.core.steps import fit_steps
from facecore.core.validation import Array
from facecore.estimators.nearest import NearestTemplate
from facecore.recognition.calibration import Calibration, Shape, from_nearest, from_pairs
from facecore.recognition.chain import Chain
from facecore.recognition.folds import ignores_rotation, in_own_span, map_folds, without_rotation
from facecore.recognition.records import Records
from facecore.recognition.templates import (
    distances_to,
    gallery_of,
    metric_for,
    nearest_by_owner,
    nearest_people,
    person_distances,
    stored_templates,
)

_MANY_PEOPLE = 100  # from whom on the nearest distances alone show the tail
PROBES = 400  # in all; the tail's two numbers gain little from more
PAIR_PROBES = 160  # the same, where each gives a distance to every person
_PAIR_PEOPLE = 48  # to whom those are measured, where people are many
_HELD_OUT_PEOPLE = 50  # in all the folds together, beyond which no more folds are run
_CHEAP_RECORDS = 160  # up to which ten folds take milliseconds
_SPAN_RECORDS = 1000  # up to which folds gain by sharing one Gram matrix


def among_others(
    gallery: NearestTemplate, records: Records, usable: Array, shape: Shape
) -> Calibration:
    """With nothing learned, each record is a stranger to everyone else."""
    owners, people = records.owners, len(records.people)
    probes = records.sample(_probe_count(people), usable)
    if people < _MANY_PEOPLE:
        distances = person_distances(gallery, owners, gallery.templates_[probes])
        others = distances[owners[probes, None] != np.arange(people)].reshape(len(probes), -1)
        return from_pairs([others], gallery.metric_, shape)
    nearest, distances = nearest_people(gallery, records, gallery.templates_[probes], 2)
    to_others = np.where(owners[nearest[:, 0]] == owners[probes], distances[:, 1], distances[:, 0])
    probes = probes[:PAIR_PROBES]
    pairs = some_pairs(gallery, records.places, gallery.templates_[probes], records.places[probes])
    return from_nearest(to_others, people - 1, pairs, gallery.metric_)


def by_holding_out(
    steps: Sequence[Any],
    classifier: Any,
    metric: str,
    records: Records,
    usable: Array,
    shape: Shape,
) -> Calibration | None:
    """Learn the steps again without some people, who are then strangers. None if that fails."""
    people, order = len(records.people), records.order
    groups = _groups(people, len(records))
    folds = min(groups, -(-_HELD_OUT_PEOPLE * groups // people))
    vectors, owners = records.vectors, records.owners
    if folds > 1 and len(records) <= _SPAN_RECORDS and ignores_rotation([*steps, classifier]):
        vectors = in_own_span(vectors[order])[order.argsort()]
    held_out = [records.places % groups == fold for fold in range(folds)]
    probes = [records.sample(_probe_count(people) // folds, usable & each) for each in held_out]

    def measure(fold: int) -> tuple[Array, Array] | None:
        inside = order[~held_out[fold][order]]
        X, y = vectors[inside], records.labels[inside]
        try:
            sized = without_rotation([*_sized_for(steps, y), classifier], X)[:-1]
            chain = Chain(fit_steps(sized, X, y))
        except ValueError:  # too little is left in this fold for one of the steps
            return None
        templates = stored_templates(chain(X))
        advance(1)
        if not len(probes[fold]) or metric_for(classifier, templates.array[:1]) != metric:
            return None
        gallery = gallery_of(templates, owners[inside], metric)
        strangers = stored_templates(chain(vectors[probes[fold]])).array
        if people < _MANY_PEOPLE:
            pairs = person_distances(gallery, owners[inside], strangers)
            return pairs.min(axis=1), pairs
        pairs = some_pairs(gallery, records.places[inside], strangers[: PAIR_PROBES // folds])
        return gallery.kneighbors(strangers)[0][:, 0], pairs

    with progress(folds, "Calibrating", "fit") as advance:
        results = [each for each in map_folds(measure, folds, vectors) if each is not None]
    nearest, pairs = ([each[part] for each in results] for part in range(2))
    if sum(map(len, nearest)) < 4:
        return None
    if people < _MANY_PEOPLE:
        return from_pairs(pairs, metric, shape)
    kept = people * (1 - 1 / groups)
    return from_nearest(np.concatenate(nearest), kept, np.concatenate(pairs), metric)


def some_pairs(
    gallery: NearestTemplate, places: Array, probes: Array, own: Array | None = None
) -> Array:
    """The distances from the probes to a few people, but for the `own` person of each."""
    people = np.flatnonzero(np.bincount(places))
    people = people[:: -(-len(people) // _PAIR_PEOPLE)]
    theirs = np.flatnonzero(np.isin(places, people))
    distances = nearest_by_owner(distances_to(gallery, theirs, probes), places[theirs])
    return distances.ravel() if own is None else distances[own[:, None] != people]


def _probe_count(people: int) -> int:
    return PAIR_PROBES if people < _MANY_PEOPLE else PROBES


def _groups(people: int, records: int) -> int:
    """A fold holds out one group. The more people it keeps, the more it is like the real model."""
    if records <= _CHEAP_RECORDS:
        return min(people, 10)
    return 4 if people < 64 else max(8, people // PROBES)


def _sized_for(steps: Sequence[Any], labels: Array) -> list[Any]:
    """Cap any PCA whose weak axes get magnified, as they would be far weaker in a fold."""
    sized = clone(list(steps))
    for step, following in zip(sized, [*sized[1:], None], strict=False):
        is_textbook = getattr(following, "shrinkage", None) == 0
        is_scaled = getattr(step, "whiten", False) or hasattr(following, "with_mean")
        if hasattr(step, "count_for") and (is_textbook or is_scaled):
            cap = max(1, (len(labels) - (len(set(labels.tolist())) if is_textbook else 1)) * 5 // 6)
            wanted = step._wanted()
            step.n_components = wanted if isinstance(wanted, float) else min(wanted or cap, cap)
    return sized
