"""Turning images into records, and telling the user of those that will not do what was meant."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from facecore.core.errors import CalibrationWarning, warn
from facecore.core.estimator import clone
from facecore.core.steps import count_fixed, fit_steps
from facecore.core.validation import Array, as_matrix, check_finite, native
from facecore.features.frozen import Frozen
from facecore.linalg.gallery import check_vectors
from facecore.recognition.chain import Chain
from facecore.recognition.copies import find_copies
from facecore.recognition.records import Records
from facecore.recognition.roster import Roster
from facecore.recognition.typical import traits_of

_MOST_NAMED = 3


class Batch(NamedTuple):
    vectors: Array
    labels: Array
    traits: Array
    are_images: bool


def describe(fixed: Chain, X: Array, labels: Array) -> Batch:
    traits, vectors = traits_of(X), native(np.asarray(fixed(X)))
    check_finite(as_matrix(vectors))
    return Batch(vectors, labels, traits, X.ndim == 3)


def begin(steps: Sequence[Any], X: Array, labels: Array, report: bool) -> Roster:
    count = count_fixed(steps)
    fixed = Chain(fit_steps(steps[:count], X[:1], labels[:1]))  # one sample shows them its shape
    batch = describe(fixed, X, labels)
    roster = Roster(fixed, clone(list(steps[count:])), Records.of(*batch[:3]))
    if report:
        _report_blanks(roster, batch)
        _report_copies(roster, roster.copies, 0)
    return roster


def extend(roster: Roster, batch: Batch, report: bool) -> Roster:
    if len(roster.recipe) == 1:  # these are templates, so a fault need not wait for the refit
        check_vectors(as_matrix(batch.vectors), roster.metric)
    start, longer = len(roster.records), roster.with_added(*batch[:3])
    if report:
        _report_blanks(longer, batch)
        copies = find_copies(longer.records, longer.yardstick.copy_ratio, start)
        _report_copies(longer, copies, start)
    return longer


def report_lasting_axes(roster: Roster, recipe: Sequence[Any], label: Any) -> None:
    """Axes that are frozen though the user asked for none were learned from the model's people."""
    frozen, asked = (
        sum(isinstance(step, Frozen) for step in steps) for steps in (roster.fixed.steps, recipe)
    )
    if frozen > asked:
        warn(
            f"The name and templates of {label!r} are gone, but this model's axes came without "
            "their images and cannot be learned again, so they keep a trace of everyone they were "
            "learned from. To erase that, train a new model from the images.",
            UserWarning,
        )


def _report_blanks(roster: Roster, batch: Batch) -> None:
    blanks = np.flatnonzero(~roster.records.typical.resembles(batch.traits, batch.are_images))
    if len(blanks):
        named = [f"image {index} ({batch.labels.item(index)!r})" for index in blanks[:_MOST_NAMED]]
        warn(
            f"Blank, nearly black or only noise: {_listed(named, len(blanks))}. Such a picture "
            "never gets a name; enrol a better one in its place.",
            CalibrationWarning,
        )


def _report_copies(roster: Roster, pairs: Array, start: int) -> None:
    def name(index: int) -> str:
        place = f"image {index - start}" if index >= start else "an enrolled image"
        return f"{place} ({roster.records.labels.item(index)!r})"

    if len(pairs):
        named = [f"{name(first)} and {name(second)}" for first, second in pairs[:_MOST_NAMED]]
        warn(
            f"Nearly the same picture is under two names: {_listed(named, len(pairs))}. It may get "
            "either name; keep it under the right one only.",
            CalibrationWarning,
        )


def _listed(named: list[str], count: int) -> str:
    return "; ".join(named) + (f"; and {count - len(named)} more" if count > len(named) else "")
