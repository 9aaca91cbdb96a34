"""Cross-validates many chains of steps at once, doing each distinct piece of work once.

Chains that begin alike form a tree. Fixed steps at its root learn nothing, so they run once on all
the samples. Wide rows are then replaced by their coordinates in their own span, where the next
steps allow it. Within a fold each node is fitted once, and smaller projections are cut from the
largest.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from facecore.core.estimator import clone
from facecore.core.labels import same
from facecore.core.steps import fitted_copy, input_for, is_fixed, transformed
from facecore.core.validation import Array, as_matrix, check_integer, native
from facecore.evaluation.splits import Split
from facecore.features.frozen import Frozen
from facecore.recognition.folds import (
    ignores_rotation,
    in_own_span,
    map_folds,
    repays_rotation,
    without_rotation,
)
from facecore.recognition.recognizer import Recognizer
from facecore.recognition.records import order_of


@dataclass
class Trial:
    """One chain, and what cross-validation has found for it."""

    steps: list[Any]
    scores: Array
    seconds: list[float] = field(default_factory=list)
    errors: dict[int | None, Exception] = field(default_factory=dict)  # by fold; None for all
    axes: dict[int, int] = field(default_factory=dict)  # by fold, of its last projection

    @property
    def error(self) -> Exception | None:
        return next(iter(self.errors.values()), None)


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
            steps = model.recipe() if isinstance(model, Recognizer) else [model]
            trial.steps = without_rotation(steps, X)
    # Each distinct first step would need a Gram matrix of its own in every fold.
    may_rotate = repays_rotation(X, [len(train) for train, _ in splits] * len(_branches(trials, 0)))
    for branch, records, data in _prepared(trials, 0, X, may_rotate):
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
    if value is None or type(value) in (bool, int, float, str):
        return type(value), value
    if isinstance(value, (list, tuple)):
        return tuple(map(_signature, value))
    if isinstance(value, Frozen):
        return id(value.step)
    if hasattr(value, "get_params"):
        return type(value), _signature(list(value.get_params(False).items()))
    return (type(value), value) if isinstance(value, Hashable) else id(value)


@contextmanager
def _charged_to(trials: list[Trial], fold: _Fold | None = None) -> Iterator[None]:
    """Share the time among the trials, and let a failure end only them."""
    start = perf_counter()
    try:
        yield
    except Exception as error:
        for trial in trials:
            trial.errors.setdefault(fold.index if fold else None, error.with_traceback(None))
    share = (perf_counter() - start) / len(trials)
    for trial in trials:
        trial.seconds.append(share)


def _prepared(
    trials: list[Trial], depth: int, X: Array, may_rotate: bool
) -> Iterator[tuple[list[_Node], Array, Array]]:
    """The nodes that first learn something, their input, and the form of it that folds share."""
    nodes = _branches(trials, depth)
    for node in nodes:
        if is_fixed(node.step):
            features = None
            with _charged_to(node.trials):
                features = transformed(fitted_copy(node.step, X[:1], None), X)
            if features is not None:
                yield from _prepared(node.trials, depth + 1, features, may_rotate)
    rotated: list[_Node] = []
    others: list[_Node] = []
    for node in (node for node in nodes if not is_fixed(node.step)):
        can_rotate = all(ignores_rotation(trial.steps[depth:]) for trial in node.trials)
        (rotated if may_rotate and can_rotate else others).append(node)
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
    largest = _largest_fits(nodes, train, test, fold)
    for node in nodes:
        outputs = None
        with _charged_to(node.trials, fold):
            if not node.children:
                _score(node, train, test, train_indices, fold)
            elif fit := largest.get(_family(node)):
                outputs = _cut(node, fit, fold)
            else:
                fit = _Fit.of(node.step, train, test, fold)
                _note_axes(node, fold, _count_axes(fit.step))
                outputs = fit.train, fit.test
        if outputs is None:
            advance(len(node.trials))
        else:
            _visit(node.children, *outputs, train_indices, fold, advance)


class _Fit(NamedTuple):
    step: Any
    train: Array
    test: Array

    @classmethod
    def of(cls, step: Any, train: Array, test: Array, fold: _Fold) -> "_Fit":
        step = fitted_copy(step, train, fold.train_labels)
        return cls(step, transformed(step, train), transformed(step, test))


def _family(node: _Node) -> Hashable:
    """Equal for steps that can be cut from one fit; None for any other."""
    step = node.step
    if not (node.children and getattr(step, "_has_nested_axes", False)):
        return None
    if type(step.n_components) is not int and not hasattr(step, "count_for"):
        return None
    return _signature(clone(step).set_params(n_components=None))


def _largest_fits(nodes: list[_Node], train: Array, test: Array, fold: _Fold) -> dict[Any, _Fit]:
    """One fit for each family of several. If it fails, each member is left to fail alone."""
    families: dict[Hashable, list[_Node]] = {}
    for node in nodes:
        families.setdefault(_family(node), []).append(node)
    fits = {}
    for family, members in families.items():
        if family is not None and len(members) > 1:
            trials = [trial for node in members for trial in node.trials]
            with _charged_to(trials, fold), suppress(ValueError, TypeError):
                wanted = [node.step.n_components for node in members]
                comparable = set(map(type, wanted)) in ({int}, {float})
                step = clone(members[0].step)
                step.n_components = max(wanted) if comparable else None
                fits[family] = _Fit.of(step, train, test, fold)
    return fits


def _cut(node: _Node, fit: _Fit, fold: _Fold) -> tuple[Array, Array]:
    wanted, most = node.step.n_components, fit.step.n_components_
    if hasattr(fit.step, "count_for"):
        count = fit.step.count_for(wanted)
    else:
        count = min(check_integer("n_components", wanted), most)
    _note_axes(node, fold, count)

    def leading(rows: Array) -> Array:  # TwoDPCA has coordinates for each line of an image
        return rows.reshape(len(rows), -1, most)[..., :count].reshape(len(rows), -1)

    return leading(fit.train), leading(fit.test)


def _score(node: _Node, train: Array, test: Array, train_indices: Array, fold: _Fold) -> None:
    step = node.step
    if getattr(step, "kernel", None) == "precomputed":
        train, test = train[:, train_indices], test[:, train_indices]
    fitted = fitted_copy(step, train, fold.train_labels)
    score = np.mean(same(fitted.predict(input_for(step, test)), fold.test_labels))
    _note_axes(node, fold, _count_axes(fitted))
    for trial in node.trials:
        trial.scores[fold.index] = score


def _count_axes(step: Any) -> int:
    if not hasattr(step, "n_components"):
        return 0
    return getattr(step, "n_components_", None) or len(getattr(step, "components_", ()))


def _note_axes(node: _Node, fold: _Fold, count: int) -> None:
    for trial in node.trials if count else ():
        trial.axes[fold.index] = int(count)
