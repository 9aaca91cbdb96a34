"""Who is enrolled: for each image its label, and its vector as it leaves the fixed steps."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from facecore._kernels.products.matmul import matmul
from facecore.core.labels import as_labels, common_type, encode, same
from facecore.core.validation import Array, result_type
from facecore.linalg.gallery import GrowingArray, runs_between
from facecore.recognition.typical import Typical

_SKETCH_SIZE = 48  # random directions, which keep a distance to about a tenth
_SHORT_ROW = 256  # values, up to which making a sketch would cost more than it saves
_BY_WIDTH = {1: np.uint8, 4: np.float32, 8: np.float64}


@dataclass(frozen=True)
class Records:
    """Immutable. Adding costs only the new part, and nothing here recalls how it came about."""

    stored: GrowingArray  # the vectors, flat
    shape: tuple[int, ...]  # of one, as the next step takes it
    _labels: GrowingArray
    _traits: GrowingArray  # of each image: see `typical.traits_of`
    _widths: GrowingArray  # the bytes that each vector's values came in

    @classmethod
    def of(
        cls, vectors: Array, labels: Array, traits: Array, widths: Array | None = None
    ) -> "Records":
        if widths is None:
            widths = np.full(len(vectors), vectors.itemsize, np.uint8)
        flat = vectors.reshape(len(vectors), np.prod(vectors.shape[1:]))
        return cls._joined([flat], vectors.shape[1:], labels, traits, widths)

    @classmethod
    def _joined(
        cls, parts: list[Array], shape: tuple[int, ...], labels: Array, traits: Array, widths: Array
    ) -> "Records":
        # A type wider than the others need would be a trace of someone who was removed.
        dtype, labels = _BY_WIDTH[int(widths.max(initial=1))], _narrowest(labels)
        others = (GrowingArray(each, dtype=each.dtype) for each in (labels, traits, widths))
        return cls(GrowingArray(*parts, dtype=dtype), shape, *others)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def rows(self) -> Array:
        return self.stored.array

    @property
    def vectors(self) -> Array:
        return self.rows.reshape(len(self), *self.shape)

    @property
    def labels(self) -> Array:
        return self._labels.array

    @property
    def traits(self) -> Array:
        return self._traits.array

    @property
    def widths(self) -> Array:
        return self._widths.array

    def with_added(self, vectors: Array, labels: Array, traits: Array) -> "Records":
        if not len(self):
            return Records.of(vectors, labels, traits)
        flat, labels = vectors.reshape(len(vectors), -1), _narrowest(labels)
        longer = Records(
            self.stored.appended(flat, np.result_type(self.rows, flat)),
            self.shape,
            self._labels.appended(labels, common_type(self.labels, labels)),
            self._traits.appended(traits, traits.dtype),
            self._widths.appended(np.full(len(flat), flat.itemsize, np.uint8), np.uint8),
        )
        if "_sketch" in vars(self):
            vars(longer)["_sketch"] = self._sketch.appended(_sketched(flat), np.float64)
        return longer

    def without(self, label: Any) -> "Records":
        kept = ~self.owned_by(label)
        runs = runs_between(self.rows, np.flatnonzero(~kept))
        others = (each.compress(kept, axis=0) for each in (self.labels, self.traits, self.widths))
        return Records._joined(runs, self.shape, *others)

    def owned_by(self, label: Any) -> Array:
        if np.ndim(label):
            raise TypeError(f"Give one label at a time, not {len(label)} of them.")
        owned = same(self.labels, as_labels([label], 1))
        if not owned.any():
            known = ", ".join(map(repr, self.people[:5].tolist()))
            raise ValueError(f"Nobody is enrolled as {label!r}. The labels begin: {known}.")
        return owned

    @cached_property
    def _encoded(self) -> tuple[Array, Array]:
        return encode(self.labels)

    @property
    def people(self) -> Array:
        return self._encoded[0]

    @property
    def owners(self) -> Array:
        """Each record's index in `people`."""
        return self._encoded[1]

    @cached_property
    def counts(self) -> Array:
        """How many records each person has."""
        return np.bincount(self.owners)

    @cached_property
    def most_owned(self) -> int:
        return int(self.counts.max())

    @cached_property
    def peak(self) -> float:
        """The largest value that the images reach."""
        return float(self.traits[:, 0].max(initial=0))

    @cached_property
    def typical(self) -> Typical:
        return Typical.of(self.traits)

    @cached_property
    def order(self) -> Array:
        """The indices in an order that follows from the vectors alone.

        Whatever is learned or sampled goes by it, so neither the order of enrolment nor the
        spelling of the labels can matter. Unlike a hash, it survives rounding in a vector.
        """
        return order_of(self.rows)

    @cached_property
    def places(self) -> Array:
        """For each record, its person's place by first appearance in `order`."""
        first = np.full(len(self.people), len(self))
        np.minimum.at(first, self.owners[self.order], np.arange(len(self)))
        return first.argsort().argsort()[self.owners]

    @property
    def sketch(self) -> Array:
        """The vectors as floats in few dimensions, for finding copies."""
        is_short = self.rows.shape[1] <= _SHORT_ROW and self.rows.dtype != np.uint8
        return self.rows if is_short else self._sketch.array

    @cached_property
    def _sketch(self) -> GrowingArray:
        return GrowingArray(_sketched(self.rows), dtype=np.float64)

    def sample(self, most: int, among: Array | None = None) -> Array:
        """The indices of up to `most` records of the mask `among`, spread over their people."""
        indices = self.order if among is None else self.order[among[self.order]]
        indices = indices[:: max(1, len(indices) // (50 * most))]
        owners = self.owners[indices]
        by_owner = owners.argsort(kind="stable")
        turns = np.empty(len(indices), np.intp)  # 0 for a person's first, 1 for the second, ...
        turns[by_owner] = np.arange(len(indices)) - owners[by_owner].searchsorted(owners[by_owner])
        # The first in `order` are all at one end of a direction, so they are taken in strides.
        strides = np.arange(len(indices)) * (np.sqrt(5) - 1) / 2 % 1
        return indices[np.lexsort((strides, turns))[:most]]


def order_of(rows: Array) -> Array:
    """Sorts rows along one direction, so any subset of them keeps its order, copies aside."""
    return matmul(rows, _directions(rows.shape[1], 1).T)[:, 0].argsort()


def _narrowest(labels: Array) -> Array:
    if labels.dtype.kind == "U" and len(labels):
        return labels.astype(f"U{np.strings.str_len(labels).max(initial=1)}", copy=False)
    is_loose = labels.dtype.kind == "O" or not len(labels)
    return as_labels(labels.tolist(), len(labels)) if is_loose else labels


def _sketched(rows: Array) -> Array:
    if rows.shape[1] <= _SKETCH_SIZE:
        return rows
    return matmul(rows, _directions(rows.shape[1], _SKETCH_SIZE).T, result_type(rows.dtype))


@lru_cache(maxsize=8)
def _directions(size: int, count: int) -> Array:
    """Pseudo-random rows that are the same in every version of NumPy: a multiplicative hash."""
    bits = np.arange(1, size * count + 1, dtype=np.uint32)
    for _ in range(2):
        bits *= np.uint32(0x9E3779B1)
        bits ^= bits >> 15
    return (bits.view(np.int32) / np.float32(2**31)).astype(np.float32).reshape(count, size)
