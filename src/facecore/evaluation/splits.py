"""Dividing samples into training and test folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from facecore.core.errors import InputError, Option, warn
from facecore.core.labels import as_labels, encode
from facecore.core.limits import check_matrix_fits
from facecore.core.validation import Array, check_choice, check_integer

Split: TypeAlias = tuple[Array, Array]

MAX_REPEATS = 10_000


def kfold(
    labels: Any,
    n_folds: int = 10,
    *,
    stratify: bool = True,
    shuffle: bool = True,
    random_state: Any = 0,
) -> list[Split]:
    """Divide images into folds, each of which is tested once.

    Stratified folds deal each person's images out in turn; unshuffled, with ten images each, fold
    s tests everyone's image s. Someone with a single image could never be named, so that image is
    always trained on.

    Parameters
    ----------
    labels : array of shape (n,)
        Each image's person.
    n_folds : int, default 10
        How many folds.
    stratify : bool, default True
        False ignores who is who.
    shuffle : bool, default True
        False deals the images in their order.
    random_state : int, Generator or None, default 0
        Seeds the shuffle.

    Returns
    -------
    list of (train, test)
        Indices, for the `cv` of `search` and `evaluate`.

    Examples
    --------
    >>> import facecore as fc
    >>> folds = fc.kfold(["a", "a", "b", "b"], 2, shuffle=False)
    >>> [test.tolist() for train, test in folds]
    [[0, 2], [1, 3]]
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


def random_splits(
    labels: Any, train_per_person: int, repeats: int = 10, *, random_state: Any = 0
) -> list[Split]:
    """Draw splits that train on so many images of each person, and test on all the others.

    Parameters
    ----------
    labels : array of shape (n,)
        Each image's person.
    train_per_person : int
        Someone with no more images than this is only trained on.
    repeats : int, default 10
        How many splits to draw.
    random_state : int, Generator or None, default 0
        With one seed, each split's training images include those for a smaller `train_per_person`.
        None draws nothing: its one split trains on each person's first images.

    Returns
    -------
    list of (train, test)
        Indices, for the `cv` of `search` and `evaluate`.

    Examples
    --------
    >>> import facecore as fc
    >>> splits = fc.random_splits(["a", "a", "a", "b", "b", "b"], 2, repeats=5)
    >>> len(splits), [len(part) for part in splits[0]]
    (5, [4, 2])
    """
    owners = encode(as_labels(labels, len(labels)))[1]
    count, sizes = check_integer("train_per_person", train_per_person), np.bincount(owners)
    if check_integer("repeats", repeats, 1, MAX_REPEATS) > 1 and random_state is None:
        raise ValueError(f"random_state=None gives one split, not {repeats}. Give a seed.")
    check_matrix_fits(repeats, len(owners), "Repeating the split", "Lower repeats.")
    if count >= sizes.max(initial=0):
        raise InputError(
            "too_few_images",
            Option("train_per_person", count),
            " leaves nothing to test on: the most images that anyone has is "
            f"{sizes.max(initial=0)}. Lower it, or add images.",
        )
    # With the images sorted by person, these are each one's first.
    is_first = np.arange(len(owners)) - np.repeat(sizes.cumsum() - sizes, sizes) < count
    random, splits = np.random.default_rng(random_state), []
    for _ in range(repeats):
        order = np.arange(len(owners)) if random_state is None else random.permutation(len(owners))
        order = order[owners[order].argsort(kind="stable")]
        splits.append((np.sort(order[is_first]), np.sort(order[~is_first])))
    return splits


@dataclass(frozen=True)
class LeaveOneOut(Sequence[Split]):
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
        return LeaveOneOut(len(labels))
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
