"""Where NearestTemplate keeps its templates: in memory, or in the blocks of a Dask array."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from facecore._kernels.neighbors.gallery import METRICS as PLAIN_METRICS
from facecore._kernels.neighbors.gallery import Gallery
from facecore._kernels.passes.conversion import copy_rows
from facecore._kernels.products.projection import Projector
from facecore.core.validation import Array, check_finite, native, result_type
from facecore.linalg import distributed, principal_axes
from facecore.linalg.spectrum import Request

METRICS = (*PLAIN_METRICS, "mahalanobis")

# A probe that meets a gap is searched again, for a neighbour more for each; so gaps stay few.
_ROWS_FOR_A_GAP, _MOST_GAPS = 1000, 1024


class GrowingArray:
    """An immutable array with room behind it, so that appending costs only the new part."""

    def __init__(self, *parts: Array, dtype: Any) -> None:
        count = sum(map(len, parts))
        self.buffer = np.empty((count + count // 4 + 64, *parts[0].shape[1:]), dtype)
        # Holds the length that may append in place. Other copies and stale versions may not.
        self._ticket: dict[int, bool] = {}
        self._write(0, parts)

    @classmethod
    def around(cls, array: Array) -> "GrowingArray":
        """Takes over `array`, with no copy and no room."""
        taken = object.__new__(cls)
        taken.buffer, taken._ticket = array, {}
        taken._write(len(array), ())
        return taken

    def appended(self, part: Array, dtype: Any) -> "GrowingArray":
        count = len(self.array)
        has_room = dtype == self.buffer.dtype and count + len(part) <= len(self.buffer)
        if not (has_room and self._ticket.pop(count, False)):
            return GrowingArray(self.array, part, dtype=dtype)
        longer = object.__new__(GrowingArray)
        longer.buffer, longer._ticket = self.buffer, self._ticket
        longer._write(count, (part,))
        return longer

    def _write(self, count: int, parts: tuple[Array, ...]) -> None:
        for part in parts:
            if part.ndim == 2 and self.buffer.dtype != np.uint8:
                copy_rows(part, self.buffer[count : count + len(part)])
            else:
                self.buffer[count : count + len(part)] = part
            count += len(part)
        self.array = self.buffer[:count]
        self.array.flags.writeable = False
        self._ticket[count] = True

    def __reduce__(self) -> tuple[Any, ...]:
        return _regrow, (self.array,)


def _regrow(array: Array) -> GrowingArray:
    return GrowingArray(array, dtype=array.dtype)


def runs_between(rows: Array, gone: Array) -> list[Array]:
    """The rows without those at the sorted indices `gone`, as at least one view.

    Copying these into a `GrowingArray` is twice as quick as selecting and then copying.
    """
    bounds = np.stack([np.append(0, gone + 1), np.append(gone, len(rows))], axis=1)
    return [rows[start:stop] for start, stop in bounds[bounds[:, 0] < bounds[:, 1]]] or [rows[:0]]


def check_vectors(rows: Array, metric: str) -> Array:
    check_finite(rows)
    if metric == "chi2" and rows.size and rows.min() < 0:
        raise ValueError(
            f"Negative values in data: the chi2 metric is for histograms, but X contains "
            f'{rows.min():g}. Use "euclidean", "cosine" or "manhattan".'
        )
    return rows


class LocalGallery:
    def __init__(self, stored: GrowingArray, metric: str, extends: Gallery | None = None) -> None:
        self._stored, self.metric, self.rows = stored, metric, stored.array
        self.kernel = Gallery(self.rows, metric, len(stored.buffer), extends)

    @classmethod
    def of(cls, matrix: Array, metric: str) -> "LocalGallery":
        rows = check_vectors(native(matrix), metric)
        return cls(GrowingArray(rows, dtype=result_type(rows.dtype)), metric)

    def nearest(self, probes: Array, count: int) -> tuple[Array, Array]:
        return self.kernel.nearest(probes, count)

    def distances(self, probes: Array) -> Array:
        return self.kernel.distances(probes)

    def extended(self, rows: Array) -> "LocalGallery":
        return self.grown_to(self._stored.appended(rows, np.result_type(self.rows, rows)))

    def without(self, indices: Array) -> "ThinnedGallery | LocalGallery":
        return ThinnedGallery(self, indices[:0]).without(indices)

    def grown_to(self, stored: GrowingArray) -> "LocalGallery":
        """The gallery of `stored`, which keeps this one's encoding if it grew from these rows."""
        in_place = stored.buffer is self._stored.buffer
        return LocalGallery(stored, self.metric, self.kernel if in_place else None)

    def __reduce__(self) -> tuple[Any, ...]:
        return LocalGallery, (self._stored, self.metric)


class ThinnedGallery:
    """A large gallery less a few rows, which searches skip: closing the gaps would copy it all."""

    def __init__(self, whole: LocalGallery, gone: Array) -> None:
        self._state = whole, gone  # `gone` is sorted indices; one attribute, for other threads

    @property
    def rows(self) -> Array:
        return self.compacted().rows

    def nearest(self, probes: Array, count: int) -> tuple[Array, Array]:
        whole, gone = self._state
        distances, indices = whole.nearest(probes, count)
        if (again := np.isin(indices, gone).any(axis=1)).any():
            found = whole.nearest(probes[again], count + len(gone))
            best = np.isin(found[1], gone).argsort(axis=1, kind="stable")[:, :count]
            distances[again], indices[again] = (np.take_along_axis(each, best, 1) for each in found)
        return distances, indices - gone.searchsorted(indices)

    def distances(self, probes: Array) -> Array:
        whole, gone = self._state
        return np.delete(whole.distances(probes), gone, axis=1)

    def extended(self, rows: Array) -> "ThinnedGallery":
        whole, gone = self._state
        return ThinnedGallery(whole.extended(rows), gone)

    def without(self, indices: Array) -> "ThinnedGallery | LocalGallery":
        whole, gone = self._state
        # The row that is now at i has moved up by as many as are gone before it.
        moves = (gone - np.arange(len(gone))).searchsorted(indices, "right")
        thinned = ThinnedGallery(whole, np.union1d(gone, indices + moves))
        most = min(len(whole.rows) // _ROWS_FOR_A_GAP, _MOST_GAPS)
        return thinned if len(gone) + len(indices) <= most else thinned.compacted()

    def compacted(self) -> LocalGallery:
        whole, gone = self._state
        if len(gone):
            stored = GrowingArray(*runs_between(whole.rows, gone), dtype=whole.rows.dtype)
            whole = LocalGallery(stored, whole.metric)
            self._state = whole, gone[:0]
        return whole

    def __reduce__(self) -> tuple[Any, ...]:
        return self.compacted().__reduce__()  # with no trace of the rows that are gone


class WhitenedGallery:
    """Mahalanobis distance is Euclidean on the principal axes, each scaled to unit variance."""

    def __init__(self, matrix: Array) -> None:
        rows = check_finite(native(matrix))
        self.rows = rows.astype(result_type(rows.dtype))
        self.rows.flags.writeable = False
        self._projector = None
        if (rows != rows[:1]).any():
            request = Request(None, "auto", np.float64, min(len(rows) - 1, rows.shape[1]))
            axes = principal_axes.from_rows(self.rows, request)
            found = axes.above_rounding() if self.rows.dtype == np.float32 else axes.spectrum
            deviations = np.sqrt(found.values / (len(rows) - 1))
            self._projector = Projector(found.vectors / deviations[:, None], axes.mean)
        self._whitened = LocalGallery.of(self._whiten(self.rows), "euclidean")

    def nearest(self, probes: Array, count: int) -> tuple[Array, Array]:
        return self._whitened.nearest(self._whiten(probes), count)

    def distances(self, probes: Array) -> Array:
        return self._whitened.distances(self._whiten(probes))

    def extended(self, rows: Array) -> "WhitenedGallery":
        return WhitenedGallery(np.concatenate([self.rows, rows]))

    def without(self, indices: Array) -> "WhitenedGallery":
        return WhitenedGallery(np.delete(self.rows, indices, axis=0))

    def _whiten(self, rows: Array) -> Array:
        """Templates that do not vary give no scale."""
        return self._projector(rows, np.float64) if self._projector else rows


@dataclass(frozen=True)
class ShardedGallery:
    """Each block is searched where it lies, and only the top k travel."""

    rows: Any
    metric: str

    def nearest(self, probes: Array, count: int) -> tuple[Array, Array]:
        def merge(first: tuple[Array, Array], second: tuple[Array, Array]) -> tuple[Array, Array]:
            # Shards merge in order, so a stable sort leaves ties with the lowest index.
            distances, indices = map(np.hstack, zip(first, second, strict=True))
            best = np.argsort(distances, axis=1, kind="stable")[:, :count]
            return np.take_along_axis(distances, best, 1), np.take_along_axis(indices, best, 1)

        return distributed.map_reduce(self.rows, _search_shard, merge, probes, count, self.metric)

    def distances(self, probes: Array) -> Array:
        raise ValueError("A Dask gallery gives only its nearest templates; use kneighbors.")

    def extended(self, rows: Array) -> "ShardedGallery":
        return ShardedGallery(np.concatenate([self.rows, rows.copy()]), self.metric)

    def without(self, indices: Array) -> "AnyGallery":
        return gallery_of(self.rows[np.delete(np.arange(len(self.rows)), indices)], self.metric)


def _search_shard(
    block: Array, start: int, probes: Array, count: int, metric: str
) -> tuple[Array, Array]:
    rows = check_vectors(native(block.astype(result_type(block.dtype), copy=False)), metric)
    gallery = Gallery(rows, metric, once=True)
    distances, indices = gallery.nearest(native(probes), min(count, len(rows)))
    return distances, indices + start


AnyGallery = LocalGallery | ThinnedGallery | WhitenedGallery | ShardedGallery


def gallery_of(matrix: Any, metric: str) -> AnyGallery:
    if isinstance(matrix, LocalGallery):
        return matrix
    if not distributed.is_dask(matrix):
        is_plain = metric in PLAIN_METRICS
        return LocalGallery.of(matrix, metric) if is_plain else WhitenedGallery(matrix)
    if metric not in PLAIN_METRICS:
        raise ValueError(f"For metric={metric!r} on a Dask array, apply PCA(whiten=True) first.")
    return ShardedGallery(distributed.known_rows(matrix), metric)
