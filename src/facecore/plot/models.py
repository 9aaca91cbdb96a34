"""Finding in a model the step that a figure shows."""

from typing import Any, TypeVar

import numpy as np

from facecore.core.errors import NotFittedError
from facecore.core.validation import Array
from facecore.estimators.fld import FLD
from facecore.estimators.pca import PCA
from facecore.recognition.intake import probe_images
from facecore.recognition.recognizer import Recognizer

_Step = TypeVar("_Step", PCA, FLD)

_RECIPES: dict[type, str] = {PCA: "fc.eigenfaces()", FLD: "fc.fisherfaces()"}


def find_step(model: Any, kind: type[_Step]) -> tuple[_Step, list[Any]]:
    """The first fitted step of this kind, and the steps before it."""
    wanted = f"This figure needs a {kind.__name__}, or a Recognizer with one, such as "
    if not isinstance(model, Recognizer | kind):
        raise TypeError(f"{wanted}{_RECIPES[kind]}, not {type(model).__name__}.")
    if not hasattr(model, "input_shape_"):
        raise NotFittedError(f"This {type(model).__name__} is not fitted yet; call fit first.")
    steps = model.steps_ if isinstance(model, Recognizer) else [model]
    for index, step in enumerate(steps):
        if isinstance(step, kind):
            if not hasattr(step, "input_shape_"):
                raise ValueError(f"The model has too few people for its {kind.__name__}; add some.")
            return step, steps[:index]
    names = ", ".join(type(step).__name__ for step in steps)
    raise ValueError(f"{wanted}{_RECIPES[kind]}, but the steps are {names}.")


def as_pictures(rows: Array, step: Any) -> Array:
    """Rows in the input space of `step`, as (n, height, width)."""
    if len(step.input_shape_) != 2:
        raise ValueError(
            f"This {type(step).__name__} was fitted on rows of {step.n_features_in_} values, "
            "which are no pictures. Fit it on (n, height, width) images."
        )
    return rows.reshape(-1, *step.input_shape_)


def input_of(model: Any, kind: type[_Step], images: Any) -> Array:
    """One image or many, in any form, as the model's first step of this kind sees them."""
    before = find_step(model, kind)[1]
    if isinstance(model, Recognizer):
        result = model.prepare(images)
    else:
        result = probe_images(images, model.input_shape_, None, False)
    for step in before:
        result = step.transform(result)
    return result


def score_units(pca: PCA) -> Array:
    """The length along each axis that one unit of `transform` stands for."""
    return np.sqrt(pca.explained_variance_) if pca.whiten_ else np.ones(pca.n_components_)
