"""A recognizer's whole state: its steps, its records, and what follows from those two.

A roster never changes. Enrolling or removing makes a new one, which learns nothing until it is
asked a question, so a run of changes costs one refit and no history can leave a trace.
"""

from collections.abc import Callable, Sequence
from functools import wraps
from threading import RLock
from typing import Any, TypeVar

import numpy as np

from facecore._kernels.passes.means import group_means
from facecore.core.estimator import Estimator, clone
from facecore.core.labels import OnePersonError
from facecore.core.steps import fitted_copy, transformed
from facecore.core.validation import Array, as_matrix
from facecore.estimators.nearest import NearestTemplate
from facecore.features.frozen import Frozen, thawed
from facecore.linalg.gallery import GrowingArray
from facecore.recognition import frozen_axes, strangers
from facecore.recognition.calibration import CHANCES, Calibration, shape_of
from facecore.recognition.chain import Chain
from facecore.recognition.copies import find_copies, usable
from facecore.recognition.peers import FEWEST_PEOPLE, Peers
from facecore.recognition.recipe import without_name
from facecore.recognition.records import Records
from facecore.recognition.templates import gallery_of, metric_for, stored_templates
from facecore.recognition.yardsticks import (
    DEFAULT_FEATURES,
    EMBEDDINGS,
    TEXTURES,
    Yardstick,
    yardstick_for,
)

_Value = TypeVar("_Value")


def _derived(compute: Callable[["Roster"], _Value]) -> Callable[["Roster"], _Value]:
    """Computes at first need, and once, however many threads ask. A failure keeps nothing."""

    @wraps(compute)
    def read(self: "Roster") -> _Value:
        if compute.__name__ not in self.known:
            with self._lock:
                if compute.__name__ not in self.known:
                    self.known[compute.__name__] = compute(self)
        return self.known[compute.__name__]

    return read


class Roster:
    def __init__(
        self,
        fixed: Chain,
        recipe: Sequence[Any],
        records: Records,
        known: dict[str, Any] | None = None,
    ) -> None:
        """`recipe` is the unfitted steps after the fixed ones, and `known` what a file holds."""
        self.fixed, self.recipe, self.records, self.known = fixed, recipe, records, known or {}
        self._lock = RLock()

    def __reduce__(self) -> tuple[Any, ...]:
        kept = ("learned", "classifier", "calibration")
        known = {name: self.known[name] for name in kept if name in self.known}
        return Roster, (self.fixed, self.recipe, self.records, known)

    def with_added(self, vectors: Array, labels: Array, traits: Array) -> "Roster":
        records, known = self.records.with_added(vectors, labels, traits), {}
        if len(self.recipe) == 1:  # the templates stay, so their encoding can grow with them
            known["earlier"] = self.known.get("gallery", self.known.get("earlier"))
        return Roster(self.fixed, self.recipe, records, known)

    def without(self, label: Any) -> "Roster":
        records, steps = self.records.without(label), without_name(self.fixed.steps, label)
        fixed = self.fixed if steps == self.fixed.steps else Chain(steps)
        return Roster(fixed, without_name(self.recipe, label), records)

    def settle(self, with_calibration: bool) -> None:
        """Derive now what a question would."""
        _ = self.learned
        # Its folds are as large as the gallery, so they come and go before that is made.
        _ = with_calibration and self.calibration
        _ = self.gallery, self.classifier

    def vectors(self, images: Array) -> Array:
        return as_matrix(self.chain(self.fixed(images)))

    @property
    def steps(self) -> list[Any]:
        """All the steps as they stand; unfitted, where there is too little to learn from."""
        pairs = zip(self.learned, self.recipe, strict=False)
        learned = [clone(step) if fitted is None else fitted for fitted, step in pairs]
        last = self.gallery if self.classifier is None else self.classifier
        return [*self.fixed.steps, *learned, last]

    @property
    @_derived
    def learned(self) -> list[Any]:
        """The fitted transformers, with None for each that has too little to learn from."""
        if len(self.recipe) == 1 or not len(self.records):
            return [None] * (len(self.recipe) - 1)
        order, is_alone = self.records.order, len(self.records.people) == 1
        X, y = self.records.vectors[order], self.records.labels[order]
        fitted: list[Any] = []
        for step in self.recipe[:-1]:
            X = transformed(fitted[-1], X) if fitted and fitted[-1] is not None else X
            fitted.append(_fitted_to_one(step, X, y) if is_alone else fitted_copy(step, X, y))
        return fitted

    @property
    @_derived
    def chain(self) -> Chain:
        return Chain([step for step in self.learned if step is not None])

    @property
    def is_learned(self) -> bool:
        """Whether the distances themselves depend on who is enrolled."""
        return bool(self.chain.steps) or self.metric == "mahalanobis"

    @property
    @_derived
    def metric(self) -> str:
        vectors = (
            self.records.vectors[:1] if len(self.records) else np.ones((1, *self.records.shape))
        )
        return metric_for(self.recipe[-1], self.chain(vectors))

    @property
    @_derived
    def gallery(self) -> NearestTemplate:
        """The templates: the records as the classifier sees them."""
        records, stored = self.records, self.known.get("templates")
        if self.chain.steps:
            stored = stored_templates(self.chain(records.vectors) if stored is None else stored)
        elif self._own_calibration() and len(records):
            self.known.pop("earlier", None)
            means = group_means(records.rows, records.owners).astype(records.rows.dtype)
            stored = stored_templates(means[records.owners])
        elif records.rows.dtype == np.uint8:
            stored = GrowingArray(records.rows, dtype=np.float32)
        else:
            stored = records.stored
        earlier = self.known.pop("earlier", None)
        return gallery_of(
            stored, records.labels, self.metric, like=self.recipe[-1], earlier=earlier
        )

    @property
    @_derived
    def classifier(self) -> Any:
        """None where the nearest template decides."""
        step = self.recipe[-1]
        if is_nearest(step) or len(self.records.people) < 2:
            return None
        order = self.records.order
        return fitted_copy(step, self.gallery.templates_[order], self.records.labels[order])

    @property
    @_derived
    def yardstick(self) -> Yardstick:
        yardstick = yardstick_for(self.fixed.steps, self.records.typical.is_picture)
        # Its distances are cosine ones, and where nothing is learned they are the classifier's.
        is_measurable = len(self.recipe) > 1 or self.metric == "cosine"
        return yardstick if yardstick is not DEFAULT_FEATURES or is_measurable else TEXTURES

    @property
    @_derived
    def copies(self) -> Array:
        return find_copies(self.records, self.yardstick.copy_ratio)

    @property
    @_derived
    def peers(self) -> Peers | None:
        """None where a fixed step has a calibration of its own."""
        if self._own_calibration():
            return None
        metric = "cosine" if self.yardstick is DEFAULT_FEATURES else "euclidean"
        return Peers(self.records, self.yardstick, metric if self.is_learned else self.metric)

    @property
    @_derived
    def calibration(self) -> Calibration:
        records = self.records
        if not len(records):
            return Calibration(CHANCES, np.zeros(len(CHANCES)))
        if self.peers is None:
            cosines = self._own_calibration()(records.rows, records.owners, CHANCES)
            return Calibration(CHANCES, 1 - cosines)
        measured = self._measured() if len(records.people) >= FEWEST_PEOPLE else None
        if measured is None:
            is_left_to_peers = self.is_learned or self.peers.by_features
            measured = self._loose() if is_left_to_peers else self.peers.calibration
        for step in (each.step for each in self.fixed.steps if isinstance(each, Frozen)):
            if frozen_axes.may_favour(step, records):
                return measured.stricter(frozen_axes.by_stand_ins(step, self.gallery, records))
        return measured

    def _own_calibration(self) -> Any:
        last = self.fixed.steps[-1] if self.fixed.steps and len(self.recipe) == 1 else None
        own = getattr(thawed(last), "_least_cosines", None)
        return own if own and is_nearest(self.recipe[0]) and self.metric == "cosine" else None

    def _measured(self) -> Calibration | None:
        steps, records = self.recipe[:-1], self.records
        dimensions = self.chain(records.vectors[:1]).size
        shape = shape_of(self.metric, dimensions, len(records.people), self.yardstick is EMBEDDINGS)
        sample = usable(records, self.copies), shape
        if self.is_learned:
            return strangers.by_holding_out(steps, self.recipe[-1], self.metric, records, *sample)
        measured = strangers.among_others(self.gallery, records, *sample)
        last: Any = thawed(self.fixed.steps[-1]) if self.fixed.steps else None
        if getattr(last, "_is_lossless", False):  # so it can be learned again without some people
            before = Records.of(
                last.inverse_transform(records.rows), records.labels, records.traits
            )
            again = strangers.by_holding_out([last], self.recipe[-1], self.metric, before, *sample)
            return measured.stricter(again or measured)
        return measured

    def _loose(self) -> Calibration:
        """As wide as the gallery itself, since `Peers` decides."""
        sample = self.gallery.templates_[self.records.sample(16)]
        width = self.gallery.distances(sample).max()
        return Calibration(CHANCES, np.full(len(CHANCES), width or np.inf), is_measured=False)


def is_nearest(classifier: Any) -> bool:
    return type(classifier) is NearestTemplate and classifier.n_neighbors == 1


def _fitted_to_one(step: Any, X: Array, y: Array) -> Any:
    """For a single person: None if the step needs more people, or images that differ."""
    if getattr(step, "_needs_two_people", False):
        return None
    try:
        return fitted_copy(step, X, y)
    except ValueError as error:
        if (
            isinstance(error, OnePersonError)
            or not isinstance(step, Estimator)
            or np.all(X[0] == X)
        ):
            return None
        raise
