"""Dividing samples into training and test folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from facecore.core.errors import warn
from facecore.core.labels import as_labels, encode
from facecore.core.validation import Array, check_choice, check_integer

Split: TypeAlias = tuple[Array, Array]


def kfold(
    labels: Any,
    n_folds: int = 10,
    *,
    stratify: bool = True,
    shuffle: bool = True,
    random_state: Any = 0,
) -> list[Split]:
    """(train, test) indices, for the `cv` of `search` and `evaluate`.

    Stratified folds deal each person's images out in turn; unshuffled, with ten images each, fold
    s tests everyone's image s. Someone with a single image could never be named, so that image is
    always trained on. Without `stratify` the folds ignore who is who.
    """
    owners = encode(as_labels(labels, len(labels)))[1]
    check_integer("The number of folds", n_folds, 2)
    order = (
        np.random.default_rng(random_state).permutation(len(owners))
        if shuffle
        else np.arange(len(owners))
    )
    notes = []
    if stratify:
        order, sizes = order[owners[order].argsort(kind="stable")], np.bincount(owners)
        order = order[sizes[owners[order]] > 1]
        if not len(order):
            raise ValueError("Cross-validation needs someone with two images, but all have one.")
        if singles := np.count_nonzero(sizes == 1):
            notes.append(f"the {singles} with a single image are only trained on")
        if few := np.count_nonzero((sizes > 1) & (sizes < n_folds)):
            notes.append(f"the {few} with fewer than {n_folds} images are not tested in every fold")
    if notes:
        warn(f"Of {owners.max() + 1} people, {' and '.join(notes)}.", UserWarning)
    if len(order) < n_folds:
        warn(f"Only {len(order)} images can be tested, so there are that many folds.", UserWarning)
    tests = [np.sort(order[fold::n_folds]) for fold in range(min(n_folds, len(order)))]
    return [(np.delete(np.arange(len(owners)), test), test) for test in tests]


@dataclass(frozen=True)
class _LeaveOneOut(Sequence[Split]):
    """Made on demand, since a list would hold n² indices."""

    size: int

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: Any) -> Any:
        test = range(self.size)[index]
        return np.delete(np.arange(self.size), test), np.array([test])


def make_splits(cv: Any, X: Array, labels: Array, random_state: Any) -> Sequence[Split]:
    if isinstance(cv, Integral):
        return kfold(labels, int(cv), random_state=random_state)
    if isinstance(cv, str):
        check_choice("cv, unless a count, a splitter or index pairs,", cv, ("loo",))
        return _LeaveOneOut(len(labels))
    pairs = cv.split(X.reshape(len(X), -1), encode(labels)[1]) if hasattr(cv, "split") else cv
    try:
        indices = np.arange(len(labels))
        splits = [(indices[np.asarray(train)], indices[np.asarray(test)]) for train, test in pairs]
    except TypeError as error:
        raise TypeError(
            f'cv must be a count, "loo", a splitter or (train, test) index pairs, not {cv!r}.'
        ) from error
    except (IndexError, ValueError) as error:
        raise ValueError(
            f"cv must hold (train, test) indices of {len(labels)} samples: {error}"
        ) from error
    if not splits or not all(
        train.ndim == test.ndim == 1 and train.size and test.size for train, test in splits
    ):
        raise ValueError("cv must give at least one (train, test) pair of non-empty index lists.")
    for train, test in splits:
        if len(shared := np.intersect1d(train, test)):
            raise ValueError(f"cv both trains and tests on sample {shared[0]}; keep them apart.")
    return splits
