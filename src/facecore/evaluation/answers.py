"""What a recipe answers on each fold, with the work that the folds share done once."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from facecore.core.estimator import Estimator
from facecore.core.labels import index_in
from facecore.core.limits import fits_in_memory
from facecore.core.steps import count_fixed, fit_steps
from facecore.core.validation import Array, as_matrix, check_finite, native
from facecore.estimators.pca import PCA
from facecore.evaluation.metrics import tally
from facecore.evaluation.splits import LeaveOneOut, Split
from facecore.linalg.group_distances import group_distances
from facecore.linalg.leave_one_out import AllRows
from facecore.recognition import enrolment, ranking
from facecore.recognition.chain import Chain
from facecore.recognition.folds import (
    ignores_rotation,
    in_own_span,
    map_folds,
    repays_rotation,
    without_rotation,
)
from facecore.recognition.roster import Roster

_CHUNK_DISTANCES = 1 << 22


class Answers(NamedTuple):
    predictions: Array
    distances: Array
    ranks: Array
    genuine: Array
    impostor: Array
    repeats: Array  # how often each of the impostors' distances occurs


def answers_of(roster: Roster, probes: Array, labels: Array, pairs: int) -> Answers:
    """`pairs` is how many of a probe and a person the whole evaluation has."""
    people, gallery = roster.records.people, roster.gallery
    step, parts = max(1, _CHUNK_DISTANCES // len(people)), []
    for at in range(0, len(probes), step):
        vectors = roster.vectors(probes[at : at + step])
        distances = group_distances(
            gallery.distances, gallery.templates_, roster.records.owners, vectors, gallery.metric_
        )
        keys = ranking.sort_keys(roster, vectors, distances)
        rows, best = np.arange(len(keys)), keys.argmin(axis=1)
        own = index_in(people, labels[at : at + step])
        places, own_keys = np.arange(len(people)), keys[rows, own][:, None]
        is_own = places == own[:, None]
        is_ahead = (keys < own_keys) | ((keys == own_keys) & (places < own[:, None]))
        ranks = (np.count_nonzero(is_ahead, axis=1) + 1) * (own >= 0)
        scores = tally(distances[is_own], distances[~is_own], pairs)
        parts.append(Answers(people[best], distances[rows, best], ranks, *scores))
    return Answers(*map(np.concatenate, zip(*parts, strict=True)))


def answers_by_fold(
    recipe: Sequence[Any],
    samples: Array,
    labels: Array,
    splits: Sequence[Split],
    pairs: int,
    advance: Callable[[int], object],
) -> list[Answers]:
    shared = count_fixed(recipe)
    X, steps = Chain(fit_steps(recipe[:shared], samples[:1], None))(samples), recipe[shared:]
    # A fold of one person would skip an FLD, and be left with the PCA before it.
    if all((labels[train] != labels[train[0]]).any() for train, _ in splits):
        steps = without_rotation(steps, X)
    all_rows = None
    # A sigmoid SVC depends on the order of its samples, which a recognizer takes from their values.
    may_rotate = ignores_rotation(steps) and getattr(steps[-1], "kernel", None) != "sigmoid"
    if may_rotate and repays_rotation(X, (len(train) for train, _ in splits)):
        X = in_own_span(X)
        is_left_out = isinstance(splits, LeaveOneOut) and isinstance(steps[0], PCA)
        if is_left_out and fits_in_memory(len(X), X[0].size):
            all_rows = AllRows.of(check_finite(native(as_matrix(X))))

    def run(fold: int) -> Answers:
        train, test = splits[fold]
        scores = _left_out_scores(steps[0], all_rows, fold) if all_rows else None
        rows, rest = (X, steps) if scores is None else (scores, steps[1:])
        # These rows are no longer images, so the checks of a whole Recognizer do not apply.
        roster = enrolment.begin(rest, rows[train], labels[train], report=False)
        answers = answers_of(roster, rows[test], labels[test], pairs)
        advance(1)
        return answers

    if all(isinstance(step, Estimator) for step in steps):
        return map_folds(run, len(splits), X)
    return list(map(run, range(len(splits))))  # another's step may not be safe in threads


def _left_out_scores(pca: PCA, all_rows: AllRows, index: int) -> Array | None:
    """What `pca` makes of every row when it is fitted without one; None if only a fit can tell."""
    count, size = all_rows.points.shape
    request = pca._request(np.float64, (count - 1, size))
    found = all_rows.without(index, request)
    if found is None:
        return None
    axes = (
        found.vectors / np.sqrt(found.values / (count - 2))[:, None]
        if pca.whiten
        else found.vectors
    )
    return all_rows.project(index, axes[request.dropped :])
