"""Labels are integers of any size or strings, and come back as they were given."""

from typing import Any

import numpy as np

from facecore.core.errors import DataConversionWarning, warn
from facecore.core.validation import Array

_REMEDY = "labels must be integers or strings"


class OnePersonError(ValueError):
    """A model that learns from the differences between people was given only one."""


def as_labels(y: Any, count: int) -> Array:
    """`y` as an array of `count` labels."""
    if y is None:
        raise ValueError("This model requires y to be passed, but the target y is None.")
    labels = np.asarray(y) if hasattr(y, "__array__") else np.asarray(y, dtype=object)
    if labels.ndim == 2 and labels.shape[1] == 1:
        warn("A column-vector y was passed when a 1d array was expected.", DataConversionWarning)
        labels = labels[:, 0]
    if labels.shape != (count,):
        raise ValueError(f"Expected {count} labels, one a sample, but y has shape {labels.shape}.")
    if labels.dtype.kind in "OT":
        labels = _narrowest(labels.tolist())
    if labels.dtype.kind == "f":
        odd = labels[~np.isfinite(labels) | (labels != np.rint(labels))]
        if len(odd):
            raise ValueError(f"Unknown label type: continuous. y contains {odd[0]}; {_REMEDY}.")
    elif labels.dtype.kind not in "biuUO":
        raise ValueError(f"Unknown label type: {labels.dtype}; {_REMEDY}.")
    return labels


def _narrowest(values: list[Any]) -> Array:
    """NumPy would turn [1, "a"] into strings and [-1, 2**63] into floats; those stay objects."""
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    types = set(map(type, values))
    if all(issubclass(each, str) for each in types) or types <= {bool} or types == {float}:
        return np.array(values)
    for value in values:
        if not isinstance(value, (int, str)):
            raise ValueError(f"Unknown label type: y contains {value!r}; {_REMEDY}.")
    if types == {int} and min(values) >= -(2**63) and max(values) < 2**63:
        return np.array(values, np.int64)
    return np.array(values, object)


def common_type(first: Array, second: Array) -> np.dtype[Any]:
    """A type that holds the labels of both arrays unchanged."""
    kinds = {first.dtype.kind, second.dtype.kind}
    if len(kinds) == 1 or not kinds & {"U", "O"}:
        dtype = np.result_type(first, second)
        if dtype.kind in kinds:
            return dtype
    return np.dtype(object)


def encode(labels: Array) -> tuple[Array, Array]:
    """The sorted distinct labels (integers before strings), and each label's index among them."""
    if labels.dtype.kind != "O":
        return np.unique(labels, return_inverse=True)
    classes = sorted(set(labels), key=lambda label: (isinstance(label, str), label))
    index = {label: code for code, label in enumerate(classes)}
    return np.array(classes, object), np.array([index[label] for label in labels], np.intp)


def encode_several(labels: Array, model: str) -> tuple[Array, Array]:
    """As `encode`, for a model that learns from the differences between people."""
    classes, codes = encode(labels)
    if len(classes) < 2:
        raise OnePersonError(
            f"{model} needs at least two people, but y has one class ({classes.tolist()[0]!r}). "
            "The eigenfaces and default recipes work with a single person."
        )
    return classes, codes


def index_in(classes: Array, labels: Array) -> Array:
    """Each label's index among the distinct `classes`, or -1 if it is none of them."""
    _, codes = encode(np.concatenate([classes, labels], dtype=common_type(classes, labels)))
    indices = np.full(len(codes), -1)
    indices[codes[: len(classes)]] = np.arange(len(classes))
    return indices[codes[len(classes) :]]


def same(first: Array, second: Array) -> Array:
    """Elementwise equality, where "1" is not 1."""
    dtype = common_type(first, second)
    return first.astype(dtype, copy=False) == second.astype(dtype, copy=False)
