"""Cross-validates many chains of steps at once, doing each distinct piece of work once.

Chains that begin alike form a tree. Fixed steps at its root learn nothing, so they run once on all
the samples. Wide rows are then replaced by their coordinates in their own span, where the next
steps allow it. Within a fold each node is fitted once, and smaller PCAs are cut from the largest.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np

from facecore.core.estimator import clone
from facecore.core.labels import same
from facecore.core.steps import fitted_copy, input_for, is_fixed, transformed
from facecore.core.validation import Array, as_matrix, native
from facecore.estimators.pca import PCA
from facecore.evaluation.splits import Split
from facecore.features.frozen import Frozen
from facecore.recognition.folds import ignores_rotation, in_own_span, map_folds
from facecore.recognition.recognizer import Recognizer
from facecore.recognition.records import order_of


@dataclass
class Trial:
    """One chain, and what cross-validation has found for it."""

    steps: list[Any]
    scores: Array
    seconds: list[float] = field(default_factory=list)
    error: Exception | None = None


@dataclass(frozen=True)
class _Fold:
    index: int
    train_labels: Array
    test_labels: Array


def cross_validate(
    models: Sequence[Any],
    X: Array,
    labels: Array,
    splits: Sequence[Split],
    advance: Callable[[int], object],
) -> list[Trial]:
    trials = [Trial([], np.full(len(splits), np.nan)) for _ in models]
    for trial, model in zip(trials, models, strict=True):
        with _charged_to([trial]):
            trial.steps = model.recipe() if isinstance(model, Recognizer) else [model]
    for branch, records, data in _prepared(trials, 0, X):
        ordered = (
            _as_a_recognizer_learns(splits, records)
            if isinstance(models[0], Recognizer)
            else splits
        )
        _run_folds(branch, data, labels, ordered, advance)
    return trials


def _as_a_recognizer_learns(splits: Sequence[Split], records: Array) -> list[Split]:
    """With the training rows in its order, on which a sigmoid SVC's result can depend."""
    places = order_of(native(as_matrix(records))).argsort()
    return [(train[places[train].argsort()], test) for train, test in splits]


@dataclass(frozen=True)
class _Node:
    """The trials that agree on their steps up to and including `step`."""

    step: Any
    trials: list[Trial]
    depth: int
    children: list["_Node"]


def _branches(trials: list[Trial], depth: int) -> list[_Node]:
    groups: dict[Hashable, list[Trial]] = {}
    for trial in trials:
        if depth < len(trial.steps):
            key = _signature(trial.steps[depth]), depth == len(trial.steps) - 1
            groups.setdefault(key, []).append(trial)
    return [
        _Node(group[0].steps[depth], group, depth, _branches(group, depth + 1))
        for group in groups.values()
    ]


def _signature(value: Any) -> Any:
    """Equal only for things that certainly behave alike."""
    if isinstance(value, (list, tuple)):
        return tuple(map(_signature, value))
    if isinstance(value, Frozen):
        return id(value.step)
    if hasattr(value, "get_params"):
        return type(value), _signature(list(value.get_params(False).items()))
    return (type(value), value) if isinstance(value, Hashable) else id(value)


@contextmanager
def _charged_to(trials: list[Trial]) -> Iterator[None]:
    """Share the time among the trials, and let a failure end only them."""
    start = perf_counter()
    try:
        yield
    except Exception as error:
        for trial in trials:
            trial.error = trial.error or error.with_traceback(None)
    share = (perf_counter() - start) / len(trials)
    for trial in trials:
        trial.seconds.append(share)


def _prepared(
    trials: list[Trial], depth: int, X: Array
) -> Iterator[tuple[list[_Node], Array, Array]]:
    """The nodes that first learn something, their input, and the form of it that folds share."""
    nodes = _branches(trials, depth)
    for node in nodes:
        if is_fixed(node.step):
            features = None
            with _charged_to(node.trials):
                features = transformed(fitted_copy(node.step, X[:1], None), X)
            if features is not None:
                yield from _prepared(node.trials, depth + 1, features)
    rotated: list[_Node] = []
    others: list[_Node] = []
    for node in (node for node in nodes if not is_fixed(node.step)):
        can_rotate = all(ignores_rotation(trial.steps[depth:]) for trial in node.trials)
        (rotated if can_rotate else others).append(node)
    if rotated:
        coordinates = None
        with _charged_to([trial for node in rotated for trial in node.trials]):
            coordinates = in_own_span(X)
        if coordinates is not None:
            yield rotated, X, coordinates
    if others:
        yield others, X, X


def _run_folds(
    nodes: list[_Node],
    data: Array,
    labels: Array,
    splits: Sequence[Split],
    advance: Callable[[int], object],
) -> None:
    def run(index: int) -> None:
        train, test = splits[index]
        fold = _Fold(index, labels[train], labels[test])
        _visit(nodes, data[train], data[test], train, fold, advance)

    map_folds(run, len(splits), data)


def _visit(
    nodes: list[_Node],
    train: Array,
    test: Array,
    train_indices: Array,
    fold: _Fold,
    advance: Callable[[int], object],
) -> None:
    largest = _largest_pca([node for node in nodes if isinstance(node.step, PCA)], train, test)
    for node in nodes:
        outputs = None
        with _charged_to(node.trials):
            if node.children:
                outputs = _transform(node.step, train, test, fold, largest)
            else:
                score = _score(node.step, train, test, train_indices, fold)
                for trial in node.trials:
                    trial.scores[fold.index] = score
        if outputs is None:
            advance(len(node.trials))
        else:
            _visit(node.children, *outputs, train_indices, fold, advance)


def _largest_pca(nodes: list[_Node], train: Array, test: Array) -> tuple[PCA, Array, Array] | None:
    """One PCA from which all of `nodes` can be cut. If it fails, each is left to fail alone."""
    kinds = {(node.step.whiten, node.step.solver, node.step.drop_first) for node in nodes}
    if len(nodes) < 2 or len(kinds) > 1:
        return None
    with (
        _charged_to([trial for node in nodes for trial in node.trials]),
        suppress(ValueError, TypeError),
    ):
        wanted = [node.step._wanted() for node in nodes]
        comparable = len(set(map(type, wanted))) == 1 and None not in wanted
        pca = clone(nodes[0].step).set_params(n_components=max(wanted) if comparable else None)
        return pca, pca.fit_transform(train), pca.transform(test)
    return None


def _transform(
    step: Any, train: Array, test: Array, fold: _Fold, largest: tuple[PCA, Array, Array] | None
) -> tuple[Array, Array]:
    if isinstance(step, PCA) and largest is not None:
        pca, train, test = largest
        count = pca.count_for(step.n_components)
        return train[:, :count], test[:, :count]
    step = fitted_copy(step, train, fold.train_labels)
    return transformed(step, train), transformed(step, test)


def _score(step: Any, train: Array, test: Array, train_indices: Array, fold: _Fold) -> float:
    if getattr(step, "kernel", None) == "precomputed":
        train, test = train[:, train_indices], test[:, train_indices]
    fitted = fitted_copy(step, train, fold.train_labels)
    return float(np.mean(same(fitted.predict(input_for(step, test)), fold.test_labels)))
