"""What a recipe answers on each fold, with the work that the folds share done once."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from facecore.core.estimator import Estimator
from facecore.core.labels import same
from facecore.core.limits import fits_in_memory
from facecore.core.steps import count_fixed, fit_steps
from facecore.core.validation import Array, as_matrix, check_finite, native
from facecore.estimators.pca import PCA
from facecore.evaluation.splits import LeaveOneOut, Split
from facecore.linalg.leave_one_out import AllRows
from facecore.recognition import enrolment, ranking
from facecore.recognition.chain import Chain
from facecore.recognition.folds import ignores_rotation, in_own_span, map_folds, repays_rotation
from facecore.recognition.ranking import Ranking

_CHUNK_DISTANCES = 1 << 22


class Answers(NamedTuple):
    predictions: Array
    distances: Array
    ranks: Array
    genuine: Array
    impostor: Array


def answers_of(
    rank: Callable[[Array], Ranking], people: Array, probes: Array, labels: Array
) -> Answers:
    """`rank` orders all the `people` for each probe."""
    step, parts = max(1, _CHUNK_DISTANCES // len(people)), []
    for at in range(0, len(probes), step):
        ranked, distances = rank(probes[at : at + step])
        is_own = np.take_along_axis(same(labels[at : at + step, None], people), ranked, axis=1)
        parts.append(
            Answers(
                people[ranked[:, 0]],
                distances[:, 0],
                (is_own.argmax(axis=1) + 1) * is_own.any(axis=1),
                distances[is_own],
                distances[~is_own],
            )
        )
    return Answers(*map(np.concatenate, zip(*parts, strict=True)))


def answers_by_fold(
    recipe: Sequence[Any],
    samples: Array,
    labels: Array,
    splits: Sequence[Split],
    advance: Callable[[int], object],
) -> list[Answers]:
    shared = count_fixed(recipe)
    X, steps = Chain(fit_steps(recipe[:shared], samples[:1], None))(samples), recipe[shared:]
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
        people = roster.records.people

        def rank(probes: Array) -> Ranking:
            return ranking.rank(roster, roster.vectors(probes), len(people))[0]

        answers = answers_of(rank, people, rows[test], labels[test])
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
