"""The column labels of data frames, which must be the same in `fit` and after it."""

from typing import Any

import numpy as np

from facecore.core.errors import warn
from facecore.core.validation import Array

_MOST_SHOWN = 5


def columns_of(X: Any) -> Array | None:
    """A data frame's labels: all integers, as pandas gives by default, or else all text."""
    # An Arrow table's `columns` are its data.
    columns = getattr(X, "column_names" if hasattr(type(X), "column_names") else "columns", None)
    if columns is None:
        return None
    labels = columns.tolist() if hasattr(columns, "tolist") else list(columns)
    if all(type(label) is int for label in labels):
        return np.array(labels, object)
    return np.array([str(label) for label in labels], object)


def are_names(columns: Array | None) -> bool:
    return columns is not None and len(columns) > 0 and isinstance(columns[0], str)


def check_columns(given: Array | None, fitted: Array | None, model: str) -> None:
    """The messages hold the phrases that scikit-learn's conformance checks look for."""
    if are_names(fitted) and not are_names(given):
        warn(
            f"X does not have valid feature names, but {model} was fitted with feature names.",
            UserWarning,
        )
    elif are_names(given) and not are_names(fitted):
        warn(f"X has feature names, but {model} was fitted without feature names.", UserWarning)
    elif given is not None and fitted is not None and not np.array_equal(given, fitted):
        unseen, missing = set(given) - set(fitted), set(fitted) - set(given)
        if (unseen or missing) and not are_names(given):  # another numbering says nothing
            return
        differences = _listed("unseen at fit time", unseen) + _listed(
            "seen at fit time, yet now missing", missing
        )
        raise ValueError(
            "The feature names should match those that were passed during fit.\n"
            + (differences or "Feature names must be in the same order as they were in fit.\n")
            + "Select the columns as they were then."
        )


def _listed(title: str, names: set[str]) -> str:
    shown = sorted(names)[:_MOST_SHOWN] + ["..."] * (len(names) > _MOST_SHOWN)
    return f"Feature names {title}:\n" + "".join(f"- {name}\n" for name in shown) if names else ""
