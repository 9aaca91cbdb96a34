"""Lets search and evaluation treat every classifier as a recognizer."""

from typing import Any

from facecore.core.validation import Array
from facecore.recognition.recognizer import Recognizer


def as_recognizer(model: Any) -> Recognizer:
    if isinstance(model, Recognizer):
        return model
    if isinstance(model, type) or not hasattr(model, "predict"):
        raise TypeError(
            f"Expected a Recognizer or a classifier, such as fc.eigenfaces(), not {model!r}."
        )
    return Recognizer([model])


def labelled_samples(model: Recognizer, X: Any, y: Any) -> tuple[Array, Array]:
    """The images as the model would read them, and their labels."""
    return model._training_set(X, y)
