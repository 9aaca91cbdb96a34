"""What a chain asks of its steps, be they facecore's, another library's or a user's own.

A step needs `fit(X, y)` and `transform(X)`. Beyond that it may declare:

`_is_fixed`
    It learns nothing from the samples, so each one's result can be computed once and kept.
`_needs_two_people`
    It learns from the differences between people, and is left out while there is only one.
`_is_lossless`
    Its `inverse_transform` gives back any sample.
`_is_affine`
    It is a matrix product and a shift.
`_is_projection`
    It centres the samples and projects them on axes of its own, so rotating them changes nothing.
`_only_rotates`
    It centres the samples and turns them, and loses nothing of them.
`_turns_with_input`
    It centres the samples, and rotating them rotates its result alike.
`_has_nested_axes`
    With a smaller `n_components` it would keep the first of the same axes.
`_takes_any_size`
    It is fixed, and as a first step makes rows that compare from images of any size.
`_describes_texture`
    Its result changes little with the lighting, unlike pixels.
`_least_cosines(vectors, owners, chances)`
    It is fixed, and knows how near strangers come to the mean of one person's results. Before a
    cosine `NearestTemplate`, those means are the templates and it sets the threshold.
`without(label)`
    It holds names, and this gives a copy without one.
"""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from facecore.core.estimator import Estimator, clone
from facecore.core.validation import Array, as_matrix, as_numbers, native


def is_fixed(step: Any) -> bool:
    # scikit-learn's FrozenEstimator declares itself by being its own clone.
    return step._is_fixed if isinstance(step, Estimator) else clone(step) is step


def count_fixed(steps: Sequence[Any]) -> int:
    """How many steps at the front learn nothing."""
    return len(list(takewhile(is_fixed, steps)))


def is_transformer(step: Any) -> bool:
    return not isinstance(step, type) and hasattr(step, "fit") and hasattr(step, "transform")


def input_for(step: Any, X: Array) -> Array:
    """Rows for scikit-learn's estimators and for classifiers; images for a user's transformer."""
    if isinstance(step, Estimator):
        return X
    is_sklearn = str(getattr(getattr(step, "fit", None), "__module__", "")).startswith("sklearn.")
    takes_rows = (is_sklearn and not hasattr(step, "func")) or not hasattr(step, "transform")
    return np.array(as_matrix(X) if takes_rows else X)  # a copy, which it may change


def transformed(step: Any, X: Array) -> Array:
    """What a fitted step makes of `X`, as an array with a row or an image for each sample."""
    result = step.transform(input_for(step, X))
    if type(result) is np.ndarray and isinstance(step, Estimator):
        return result
    result = native(as_numbers(result, read=False))
    if result.shape[:1] != X.shape[:1]:
        raise ValueError(
            f"{type(step).__name__}.transform made an array of shape {result.shape} from "
            f"{len(X)} samples. It must return one row or image for each."
        )
    return result if result.ndim in (2, 3) else result.reshape(len(X), -1)


def fitted_copy(step: Any, X: Array, y: Array | None) -> Any:
    fitted = clone(step)
    fitted.fit(input_for(fitted, X), y)
    return fitted


def fit_steps(steps: Sequence[Any], X: Array, y: Array | None) -> list[Any]:
    """Fitted copies of the steps, each on what the ones before it make of `X`."""
    fitted: list[Any] = []
    for step in steps:
        X = transformed(fitted[-1], X) if fitted else X
        fitted.append(fitted_copy(step, X, y))
    return fitted
