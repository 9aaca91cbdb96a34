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
from facecore.recognition.calibration import Calibration, from_strangers
from facecore.recognition.chain import Chain
from facecore.recognition.folds import ignores_rotation, in_own_span, map_folds
from facecore.recognition.records import Records
from facecore.recognition.templates import gallery_of, metric_for, nearest_people, stored_templates

_PROBES = 400  # in all; the tail's two numbers gain little from more
_HELD_OUT_PEOPLE = 50  # in all the folds together, beyond which no more folds are run
_CHEAP_RECORDS = 160  # up to which each person can be held out in turn
_SPAN_RECORDS = 1000  # up to which folds gain by sharing one Gram matrix
_STAND_INS = 2000
_STAND_IN_STRENGTHS = (0.5, 0.8)


def among_others(gallery: NearestTemplate, records: Records, usable: Array) -> Calibration:
    """With nothing learned, each record is a stranger to everyone else."""
    probes, owners = records.sample(_PROBES, usable), records.owners
    nearest, distances = nearest_people(gallery, records, gallery.templates_[probes], 2)
    is_own = owners[nearest[:, 0]] == owners[probes]
    to_others = np.where(is_own, distances[:, 1], distances[:, 0])
    people = len(records.people) - 1
    return from_strangers(to_others, people, gallery.metric_, len(np.unique(owners[probes])))


def by_holding_out(
    steps: Sequence[Any], classifier: Any, metric: str, records: Records, usable: Array
) -> Calibration | None:
    """Learn the steps again without some people, who are then strangers. None if that fails."""
    people, order = len(records.people), records.order
    groups = _groups(people, len(records))
    folds = min(groups, -(-_HELD_OUT_PEOPLE * groups // people))
    vectors, owners = records.vectors, records.owners
    if folds > 1 and len(records) <= _SPAN_RECORDS and ignores_rotation([*steps, classifier]):
        vectors = in_own_span(vectors[order])[order.argsort()]
    held_out = [records.places % groups == fold for fold in range(folds)]
    probes = [records.sample(_PROBES // folds, usable & outside) for outside in held_out]

    def measure(fold: int) -> tuple[Array, Array] | None:
        inside = order[~held_out[fold][order]]
        X, y = vectors[inside], records.labels[inside]
        try:
            chain = Chain(fit_steps(_sized_for(steps, y), X, y))
        except ValueError:  # too little is left in this fold for one of the steps
            return None
        templates = stored_templates(chain(X))
        advance(1)
        if not len(probes[fold]) or metric_for(classifier, templates.array[:1]) != metric:
            return None
        gallery = gallery_of(templates, owners[inside], metric)
        strangers = stored_templates(chain(vectors[probes[fold]])).array
        return gallery.kneighbors(strangers)[0][:, 0], owners[probes[fold]]

    with progress(folds, "Calibrating", "fit") as advance:
        results = list(filter(None, map_folds(measure, folds, vectors)))
    if not results:
        return None
    distances, strangers = map(np.concatenate, zip(*results, strict=True))
    count = len(np.unique(strangers))
    return (
        from_strangers(distances, people * (1 - 1 / groups), metric, count) if count > 3 else None
    )


def by_stand_ins(gallery: NearestTemplate, people: int) -> Calibration:
    """For frozen Fisher axes, which may have been learned from these very people.

    Such axes throw each person far out from the centre, and a stranger lands among them like a
    weak random mixture of them all. So Gaussian points stand in for strangers.
    """
    spread = np.sqrt(np.square(gallery.templates_, dtype=np.float64).mean(axis=0))
    points = spread * np.random.default_rng(0).normal(size=(_STAND_INS, len(spread)))
    weak, strong = (
        from_strangers(
            gallery.kneighbors(each * points)[0][:, 0], people, gallery.metric_, _STAND_INS
        )
        for each in _STAND_IN_STRENGTHS
    )
    return weak.stricter(strong)


def _groups(people: int, records: int) -> int:
    """A fold holds out one group. The more people it keeps, the more it is like the real model."""
    if people < 16 and records <= _CHEAP_RECORDS:
        return people
    return 4 if people < 64 else max(8, people // _PROBES)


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
