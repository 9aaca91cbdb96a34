"""A recipe is a list of steps: transformers, then a classifier."""

from collections.abc import Mapping, Sequence
from typing import Any

from facecore.core.estimator import Estimator, clone
from facecore.core.steps import is_fixed, is_transformer
from facecore.features.frozen import Frozen, thawed


def check_recipe(steps: Any) -> list[Any]:
    if not (
        isinstance(steps, (list, tuple))
        and steps
        and all(map(is_transformer, steps[:-1]))
        and not isinstance(steps[-1], type)
        and hasattr(steps[-1], "predict")
        and not is_fixed(steps[-1])  # which could not learn a new name
    ):
        raise TypeError(
            "steps must list transformers and then a classifier, such as "
            f"[fc.PCA(50), fc.NearestTemplate()], not {steps!r}."
        )
    if getattr(steps[-1], "kernel", None) == "precomputed":
        raise ValueError("A Recognizer compares vectors; use a precomputed SVC by itself.")
    return list(map(_in_our_terms, steps))


def without_name(steps: Sequence[Any], label: Any) -> list[Any]:
    """The steps, with copies in place of those that hold the label: as a class or in a weight."""

    def cleaned(step: Any) -> Any:
        step, weights = _in_our_terms(step), getattr(step, "class_weight", None)
        if isinstance(step, Frozen):
            return step.without(label) if hasattr(thawed(step), "without") else step
        if isinstance(weights, Mapping):
            step = clone(step)
            step.class_weight = {name: each for name, each in weights.items() if name != label}
        return step

    return list(map(cleaned, steps))


def _in_our_terms(step: Any) -> Any:
    """scikit-learn's `FrozenEstimator` becomes a `Frozen`."""
    is_theirs = not isinstance(step, Estimator) and is_fixed(step)
    return Frozen(getattr(step, "estimator", step)) if is_theirs else step
