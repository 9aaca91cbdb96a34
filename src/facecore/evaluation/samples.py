"""Lets search and evaluation treat every classifier as a recognizer."""

from typing import Any

from facecore.core.estimator import clone
from facecore.core.labels import as_labels
from facecore.core.validation import Array
from facecore.recognition.intake import labels_of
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
    samples = clone(model).prepare(X)
    return samples, as_labels(labels_of(X, y), len(samples))
