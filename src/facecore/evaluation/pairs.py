"""Verification on a list of pairs, by the unrestricted protocol of Labeled Faces in the Wild."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import repeat

import numpy as np

from facecore.core.errors import InputError
from facecore.core.estimator import clone
from facecore.core.progress import progress
from facecore.core.steps import count_fixed
from facecore.core.validation import Array
from facecore.data import DEFAULT_EXCLUDE
from facecore.data.arguments import PathLike
from facecore.data.detection import Finder
from facecore.data.pair_list import read_pairs
from facecore.data.pictures import Picture
from facecore.data.reader import Reader
from facecore.data.sources import open_source
from facecore.estimators.nearest import NearestTemplate
from facecore.evaluation.metrics import Curve
from facecore.features.frozen import thawed
from facecore.photos.embedding import FaceEmbedding
from facecore.recognition.recognizer import Recognizer

_PARTS = 10  # of a list without folds, each judged by the threshold that suits the others
_BATCH = 256


@dataclass(frozen=True)
class PairEvaluation:
    """The result of `evaluate_pairs`.

    Attributes
    ----------
    accuracy : float
        The mean over the folds of the share of pairs that were judged rightly.
    deviation : float
        The standard deviation of the folds' accuracies.
    equal_error_rate : float
        The share of errors where as many pairs are wrongly accepted as wrongly refused.
    refused : int
        Pairs with a photo in which no face was found. They count as wrong in `accuracy`.
    accuracies : ndarray of shape (folds,)
    roc : Curve
    distances, same, folds : ndarray of shape (pairs,)
        Each pair's distance, whether it shows one person, and its fold.

    Examples
    --------
    >>> import facecore as fc
    >>> result = fc.evaluate_pairs(fc.eigenfaces(), "pairs.txt", "lfw/")  # doctest: +SKIP
    >>> print(f"{result.accuracy:.1%} ± {result.deviation:.1%}")  # doctest: +SKIP
    """

    accuracy: float
    deviation: float
    equal_error_rate: float
    refused: int
    accuracies: Array = field(repr=False)
    roc: Curve = field(repr=False)
    distances: Array = field(repr=False)
    same: Array = field(repr=False)
    folds: Array = field(repr=False)


def evaluate_pairs(model: Recognizer, pairs: PathLike, folder: PathLike) -> PairEvaluation:
    """Measure how well a recipe tells whether two images show one person.

    Nothing is learned from a fold's own people. The steps are fitted afresh for each fold, on
    everyone else in the folder, and its threshold is the best one for the other folds' pairs. If
    the list names people from whom the photo recipe's weights were learned, as LFW's own does, its
    metric is learned afresh too, which takes some minutes.

    Parameters
    ----------
    model : Recognizer
        Its steps, `size`, `crop` and `detect` are used, and it is left as it is.
    pairs : path
        A text file whose first line gives the number of folds, and of pairs of each kind in a fold.
        Each other line is `name 1 2` for two images of one person, or `name 1 other 2`.
    folder : path
        The images, as `load_faces` takes them. An image's number is the one that ends its name.

    Returns
    -------
    PairEvaluation

    Examples
    --------
    >>> import facecore as fc, pathlib
    >>> from PIL import Image
    >>> pathlib.Path("faces").mkdir()
    >>> for at, image in enumerate(fc.make_faces(people=6, shots=2).images):
    ...     Image.fromarray(image).save(f"faces/{'abcdef'[at // 2]}_{at % 2 + 1}.png")
    >>> lines = ["2 1", "a 1 2", "a 1 b 1", "c 1 2", "c 1 d 2"]
    >>> _ = pathlib.Path("pairs.txt").write_text("\\n".join(lines))
    >>> fc.evaluate_pairs(fc.Recognizer(), "pairs.txt", "faces").accuracies.shape
    (2,)
    """
    if not isinstance(model, Recognizer):
        raise TypeError(f"model must be a Recognizer, such as fc.eigenfaces(), not {model!r}.")
    model = clone(model).set_params(
        false_accept_rate=None,
        crop=model.crop or getattr(model, "crop_", None),
        detect=model.detect or getattr(model, "detect_", False),
    )
    with open_source(folder, model.size, None, DEFAULT_EXCLUDE, None) as catalog:
        listed, folds = read_pairs(pairs, catalog)
        labels = np.array(catalog.labels)
        same = labels[listed[:, 0]] == labels[listed[:, 1]]
        if same.all() or not same.any():
            problem = "It needs pairs of one person and pairs of two, and has only one kind."
            raise InputError("bad_list", problem, path=pairs)
        steps = model.recipe()
        first = thawed(steps[0])
        is_seen = isinstance(first, FaceEmbedding) and first._knows_any(labels[np.unique(listed)])
        learns = is_seen or count_fixed(steps[:-1]) < len(steps) - 1
        wanted = np.arange(len(labels)) if learns else np.unique(listed)
        images, has_face = _read(model, [catalog.pictures[index] for index in wanted])

    kept = wanted[has_face]
    rows, usable = kept.searchsorted(listed), np.isin(listed, kept).all(axis=1)
    groups = [folds == fold for fold in np.unique(folds)] if learns else [usable]
    # With nothing to learn, any one image serves to fit.
    masks = [
        ~np.isin(labels[kept], labels[listed[group]]) if learns else kept == kept[:1]
        for group in groups
    ]
    if not (usable.any() and all(map(np.any, masks))):
        lacking = "anyone besides a fold's own people, to learn from" if usable.any() else "a face"
        raise InputError("no_images", f"It has no images of {lacking}.", path=folder)
    inputs: Iterable[Array] = repeat(images)
    if is_seen:
        inputs = first._relearned(images, labels[kept], masks)
        model = Recognizer(steps[1:], false_accept_rate=None)

    distances = np.full(len(listed), np.inf)
    with progress(len(groups), "Testing", "fold") as advance:
        for group, mask, X in zip(groups, masks, inputs, strict=False):
            model.fit(X[mask], labels[kept][mask])
            distances[group & usable] = _distances(model, X, rows[group & usable])
            advance(1)
    return _judged(distances, same, folds)


def _read(model: Recognizer, pictures: list[Picture]) -> tuple[Array, Array]:
    """The images as the model takes them, and which of the pictures gave one."""
    finder = Finder.of(model.detect, model.size, model.crop)
    if finder is None:
        images = Reader(model.size, model.crop, False, "raise").read(pictures)[0]
        return images, np.ones(len(pictures), bool)
    found = finder.in_each(pictures, keep=lambda each: each.image)
    return finder.stacked([each[0] for each in found if each]), np.array(list(map(bool, found)))


def _distances(model: Recognizer, X: Array, pairs: Array) -> Array:
    distances = [np.empty(0)]
    for start in range(0, len(pairs), _BATCH):
        first, second = (model.transform(X[side]) for side in pairs[start : start + _BATCH].T)
        templates = NearestTemplate(model.gallery_.metric_).fit(second, np.arange(len(second)))
        distances.append(templates.distances(first).diagonal())
    return np.concatenate(distances)


def _judged(distances: Array, same: Array, folds: Array) -> PairEvaluation:
    usable = np.isfinite(distances)
    parts = folds if folds.any() else np.arange(len(folds)) % _PARTS
    accuracies = []
    for part in np.unique(parts):
        others = usable & (parts != part)
        is_right = (distances <= _best_threshold(distances[others], same[others])) == same
        accuracies.append((is_right & usable)[parts == part].mean())
    roc = Curve.of(distances[same], distances[~same])
    return PairEvaluation(
        float(np.mean(accuracies)),
        float(np.std(accuracies, ddof=1)),
        roc.equal_error_rate(),
        int((~usable).sum()),
        np.array(accuracies),
        roc,
        distances,
        same,
        folds,
    )


def _best_threshold(distances: Array, same: Array) -> float:
    """Halfway between the two distances where accepting all nearer pairs gets most right."""
    values, places = np.unique(distances, return_inverse=True)
    gains = np.cumsum(np.r_[0, np.bincount(places, np.where(same, 1, -1), len(values))])
    return float(np.r_[-np.inf, (values[1:] + values[:-1]) / 2, values[-1:]][gains.argmax()])
