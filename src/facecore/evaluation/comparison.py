"""The table of a paper: several methods, on repeated splits with several numbers of images."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from facecore.core.estimator import clone
from facecore.core.progress import progress
from facecore.core.validation import Array, check_choice, check_integer
from facecore.evaluation.metrics import deviation
from facecore.evaluation.samples import as_recognizer, labelled_samples
from facecore.evaluation.shared_work import Trial, cross_validate
from facecore.evaluation.splits import random_splits
from facecore.recognition.recipes import METHODS
from facecore.recognition.recognizer import Recognizer

MAX_FITS = 1_000_000
_READING = ("size", "crop", "detect")


class Cell(NamedTuple):
    """One method's result with one number of training images a person."""

    method: str
    train_per_person: int
    dimension: int | None  # the axes that its last projection kept, in the split with the fewest
    scores: Array  # the accuracy on each split, or NaN where it failed
    error: str | None

    @property
    def accuracy(self) -> float:
        return float(self.scores.mean())

    @property
    def deviation(self) -> float:
        return deviation(self.scores)


@dataclass(frozen=True)
class Comparison:
    """The result of `compare_methods`.

    Attributes
    ----------
    cells : list
        One for each method and number of images, with `method`, `train_per_person`, `dimension`,
        the splits' `scores`, their mean `accuracy` and `deviation`, and any `error`.
    by_dimension : list
        The same for each of the `dimensions` that a method reaches.
    table : list of dict
        `cells` as rows, for `pandas.DataFrame` or `csv.DictWriter`.

    Examples
    --------
    >>> import facecore as fc
    >>> faces = fc.make_faces(people=8, shots=4, size=(28, 23))
    >>> (cell,) = fc.compare_methods(["eigenfaces"], faces, train_per_person=2, repeats=3).cells
    >>> cell.method, cell.scores.shape
    ('eigenfaces', (3,))
    """

    cells: list[Cell]
    by_dimension: list[Cell] = field(repr=False)

    @property
    def table(self) -> list[dict[str, Any]]:
        """`cells` as rows, for `pandas.DataFrame` or `csv.DictWriter`."""
        return [row_of(cell) | {"error": cell.error} for cell in self.cells]


def row_of(cell: Cell) -> dict[str, Any]:
    return {
        "method": cell.method,
        "train_per_person": cell.train_per_person,
        "dimension": cell.dimension,
        "repeats": len(cell.scores),
        "accuracy": cell.accuracy,
        "deviation": cell.deviation,
    }


def compare_methods(
    methods: Mapping[str, Any] | Sequence[str],
    X: Any,
    y: Any = None,
    *,
    train_per_person: int | Iterable[int] = 5,
    repeats: int = 10,
    dimensions: Iterable[int] = (),
    random_state: Any = 0,
) -> Comparison:
    """Measure several methods on the same random splits, sharing whatever work they can.

    The figures are closed-set accuracies, as `evaluate` gives on the same `random_splits`. A method
    that fails is recorded, and stops no other.

    Parameters
    ----------
    methods : dict, or list of str
        Recognizers or classifiers by name; or names as the command line's `--method` takes them.
    X : Faces, images or rows
        The samples.
    y : array of shape (n,), optional
        Each one's label. `Faces` bring their own.
    train_per_person : int or list of int, default 5
        How many of each person's images to train on. The rest are the probes.
    repeats : int, default 10
        How many splits to draw for each of those numbers.
    dimensions : list of int, optional
        Also measure each method with these numbers of axes in its last projection.
    random_state : int, Generator or None, default 0
        As for `random_splits`, where None takes each person's first images.

    Returns
    -------
    Comparison
        The mean and deviation for each method and number of images.

    Examples
    --------
    >>> import facecore as fc
    >>> faces = fc.make_faces(people=8, shots=5, size=(28, 23))
    >>> methods = {"PCA": fc.eigenfaces(10), "LDA": fc.fisherfaces()}
    >>> result = fc.compare_methods(methods, faces, train_per_person=[2, 4], repeats=5)
    >>> [(cell.method, cell.train_per_person, cell.dimension) for cell in result.cells]
    [('PCA', 2, 10), ('PCA', 4, 10), ('LDA', 2, 7), ('LDA', 4, 7)]
    """
    models = _by_name(methods)
    counts = _integers("train_per_person", train_per_person)
    dimensions = sorted(_integers("dimensions", dimensions))
    if not (models and counts):
        raise ValueError("Give at least one method, and at least one train_per_person.")
    most = len(models) * (1 + len(dimensions)) * len(counts) * check_integer("repeats", repeats)
    check_integer("methods x dimensions x train_per_person x repeats", most, 1, MAX_FITS)
    variants = {name: [each, *_with_dimensions(each, dimensions)] for name, each in models.items()}

    readers: dict[str, list[str]] = {}  # the methods that read the images alike
    for name, model in models.items():
        readers.setdefault(repr([getattr(model, each) for each in _READING]), []).append(name)
    trials: dict[str, list[Trial]] = {}
    splits: list[Any] = []
    fits = sum(map(len, variants.values())) * len(counts) * repeats
    with progress(fits, "Comparing", "fit") as advance:
        for names in readers.values():
            samples, labels = labelled_samples(models[names[0]], X, y)
            splits = splits or [
                split
                for count in counts
                for split in random_splits(labels, count, repeats, random_state=random_state)
            ]
            candidates = list(chain.from_iterable(variants[name] for name in names))
            found = iter(cross_validate(candidates, samples, labels, splits, advance))
            trials |= {name: [next(found) for _ in variants[name]] for name in names}

    cells: list[Cell] = []
    by_dimension: list[Cell] = []
    for name in models:
        for place, count in enumerate(counts):
            folds = range(place * repeats, (place + 1) * repeats)
            own, *others = (_cell(name, count, trial, folds) for trial in trials[name])
            cells.append(own)
            # Past a method's last axis, every dimension gives the same cell.
            by_dimension += {each.dimension: each for each in others if not each.error}.values()
    return Comparison(cells, by_dimension)


def _by_name(methods: Any) -> dict[str, Recognizer]:
    if isinstance(methods, Mapping):
        return {str(name): as_recognizer(model) for name, model in methods.items()}
    names = methods if isinstance(methods, list | tuple) else [methods]
    for name in names:
        check_choice("A method, unless in a dict by name,", name, METHODS)
    return {name: METHODS[name]() for name in names}


def _integers(name: str, values: Any) -> list[int]:
    several = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return list(dict.fromkeys(check_integer(name, value) for value in several))


def _with_dimensions(model: Recognizer, dimensions: Sequence[int]) -> list[Recognizer]:
    """Copies whose last projection keeps each number of axes; none if there is no projection."""
    steps = model.recipe()
    places = [place for place, step in enumerate(steps) if hasattr(step, "n_components")]
    copies = [clone(steps) for _ in dimensions] if places else []
    for steps, dimension in zip(copies, dimensions, strict=False):
        steps[places[-1]].n_components = dimension
    return list(map(Recognizer, copies))


def _cell(method: str, count: int, trial: Trial, folds: range) -> Cell:
    scores, axes = trial.scores[folds], [trial.axes[fold] for fold in folds if fold in trial.axes]
    errors = (trial.errors[fold] for fold in (None, *folds) if fold in trial.errors)
    error = next(errors, None)
    return Cell(
        method, count, min(axes, default=None), scores, None if error is None else str(error)
    )
