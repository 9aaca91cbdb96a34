"""Measuring a recognizer on probes that it was not trained on."""

from collections.abc import Callable, Sequence
from copy import copy
from numbers import Integral
from typing import Any, NamedTuple
from warnings import catch_warnings

import numpy as np

from facecore.core.errors import CalibrationWarning, InPython, Reason, warn
from facecore.core.estimator import clone
from facecore.core.labels import as_labels, encode, index_in, same
from facecore.core.progress import progress
from facecore.core.validation import Array
from facecore.evaluation.answers import Answers, answers_by_fold, answers_of
from facecore.evaluation.metrics import Curve, Evaluation, OpenSet
from facecore.evaluation.samples import as_recognizer, labelled_samples
from facecore.evaluation.search import Search
from facecore.evaluation.splits import Split, make_splits
from facecore.recognition.intake import labels_of
from facecore.recognition.recognizer import Recognizer

_OPEN_SET_TRIALS = 4  # each makes strangers of a quarter of the people


class _OpenAnswers(NamedTuple):
    is_stranger: Array
    is_right: Array
    is_accepted: Array
    distances: Array


def evaluate(
    model: Any, X: Any, y: Any = None, *, cv: Any = None, random_state: Any = 0
) -> Evaluation:
    """Measure accuracy, each probe's answer, and the CMC, ROC and open-set curves.

    A fitted `Recognizer` given no `cv` is tested on `X` as it is, and the people in `y` that it
    does not know are its strangers. Anything else is refitted on each fold, and again without a
    quarter of the people at a time to have strangers.

    Parameters
    ----------
    model : Recognizer, classifier or Search
        A `Search` is repeated within each fold, which gives its winner's honest score.
    X : Faces, images or rows
        The samples.
    y : array of shape (n,), optional
        Each one's label. `Faces` bring their own.
    cv : int, "loo", splitter or list of (train, test), optional
        As for `search`; ten folds by default. For repeated random splits, pass
        `random_splits`.
    random_state : int, Generator or None, default 0
        Seeds the folds.

    Returns
    -------
    Evaluation
        The measures, and the answers that they come from.

    Examples
    --------
    >>> import facecore as fc
    >>> faces = fc.make_faces(people=8, shots=4, size=(28, 23))
    >>> splits = fc.random_splits(faces.labels, train_per_person=3, repeats=5)
    >>> result = fc.evaluate(fc.fisherfaces(), faces, cv=splits)
    >>> result.accuracy > 0.8, result.deviation < 0.2
    (True, True)
    """
    if cv is None and isinstance(model, Recognizer) and model.__sklearn_is_fitted__():
        return _test_as_it_is(model, X, y)
    template = as_recognizer(model.model if isinstance(model, Search) else model)
    samples, labels = labelled_samples(template, X, y)
    splits = make_splits(10 if cv is None else cv, samples, labels, random_state)
    choose = _chooser(model, samples, labels)
    tests, people = [test for _, test in splits], len(encode(labels)[0])
    pairs = sum(map(len, tests)) * people
    with progress(len(splits) + _OPEN_SET_TRIALS, "Evaluating", "fit") as advance:
        if isinstance(model, Search):
            answers = []
            for train, test in splits:
                fitted = choose(train).set_params(false_accept_rate=None)
                fitted.fit(samples[train], labels[train])
                answers.append(answers_of(fitted._peopled(), samples[test], labels[test], pairs))
                advance(1)
        else:
            answers = answers_by_fold(template.recipe(), samples, labels, splits, pairs, advance)
        open_set = _with_strangers(choose, samples, labels, splits, advance)
    return _summary(answers, tests, labels, people, open_set)


def _chooser(model: Any, samples: Array, labels: Array) -> Callable[[Array], Recognizer]:
    """The unfitted recognizer to use for given training rows."""
    if not isinstance(model, Search):
        return lambda train: clone(as_recognizer(model))
    if not (isinstance(model.cv, (Integral, str)) or hasattr(model.cv, "split")):
        raise ValueError(
            "Index pairs cannot be reused inside a fold; give the search a count as cv."
        )
    return lambda train: clone(as_recognizer(copy(model).choose(samples[train], labels[train])))


def _test_as_it_is(model: Recognizer, X: Any, y: Any) -> Evaluation:
    probes, model = model.prepare(X), model._without_columns()
    labels = as_labels(labels_of(X, y), len(probes))
    is_known = index_in(model.classes_, labels) >= 0
    if not is_known.any():
        raise ValueError(f"Nobody in y is enrolled; it begins {labels[:3].tolist()}.")
    vectors = model.transform(probes[is_known])
    pairs = len(vectors) * len(model.classes_)
    answers = answers_of(model._peopled(), probes[is_known], labels[is_known], pairs)
    nearest = model.gallery_.templates_[model.gallery_.kneighbors(vectors)[1][:, 0]]
    if np.median(np.abs(vectors - nearest).max(axis=1)) <= 1e-5 * np.abs(vectors).max():
        advice = "These are the training images. Test on others", InPython(", or pass cv"), "."
        warn(Reason("training_images", *advice), UserWarning)
    open_set = None if is_known.all() else _open_set([_identify(model, probes, labels, ~is_known)])
    return _summary([answers], [np.flatnonzero(is_known)], labels, len(model.classes_), open_set)


def _with_strangers(
    choose: Callable[[Array], Recognizer],
    samples: Array,
    labels: Array,
    splits: Sequence[Split],
    advance: Callable[[int], object],
) -> OpenSet | None:
    owners, trials = encode(labels)[1], []
    for trial in range(_OPEN_SET_TRIALS):
        is_stranger = owners % _OPEN_SET_TRIALS == trial
        train, test = splits[trial % len(splits)]
        if len(test) < len(np.unique(owners[train])):  # leave-one-out, say: test one image each
            tested = np.concatenate(
                [splits[fold][1] for fold in range(trial, len(splits), _OPEN_SET_TRIALS)] or [test]
            )
            test = tested[np.unique(owners[tested], return_index=True)[1]]
            test = test[np.bincount(owners)[owners[test]] > 1]
            train = np.setdiff1d(train, test)
        train = train[~is_stranger[train]]
        if len(np.unique(owners[train])) < 2 or not is_stranger.any():
            return None
        with catch_warnings(action="ignore", category=CalibrationWarning):  # it counts fold rows
            model = choose(train).fit(samples[train], labels[train])
        probes = np.union1d(test[np.isin(owners[test], owners[train])], np.flatnonzero(is_stranger))
        trials.append(_identify(model, samples[probes], labels[probes], is_stranger[probes]))
        advance(1)
    return _open_set(trials)


def _identify(model: Recognizer, probes: Array, labels: Array, is_stranger: Array) -> _OpenAnswers:
    matches = model.identify(probes)
    best = [match.candidates[0].label for match in matches]
    return _OpenAnswers(
        is_stranger,
        same(as_labels(best, len(best)), labels),
        np.array([match.label is not None for match in matches]),
        np.array([match.distance for match in matches]),
    )


def _open_set(trials: list[_OpenAnswers]) -> OpenSet | None:
    is_stranger, is_right, is_accepted, distances = map(np.concatenate, zip(*trials, strict=True))
    if is_stranger.all():
        return None
    return OpenSet(
        float(is_accepted[is_stranger].mean()),
        float((is_accepted & is_right)[~is_stranger].mean()),
        int(is_stranger.sum()),
        Curve.of(np.where(is_right, distances, np.inf)[~is_stranger], distances[is_stranger]),
    )


def _summary(
    answers: list[Answers],
    tests: list[Array],
    labels: Array,
    people: int,
    open_set: OpenSet | None,
) -> Evaluation:
    predictions, distances, ranks, genuine, impostor, repeats = map(
        np.concatenate, zip(*answers, strict=True)
    )
    indices = np.concatenate(tests)
    folds = np.repeat(np.arange(len(tests)), list(map(len, tests)))
    order = indices.argsort(kind="stable")
    roc = Curve.of(genuine, impostor, repeats) if len(genuine) and len(impostor) else None
    return Evaluation(
        indices[order],
        folds[order],
        labels[indices[order]],
        predictions[order],
        distances[order],
        ranks[order],
        people,
        roc,
        open_set,
    )
