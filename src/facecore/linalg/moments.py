"""Count, mean and scatter: all that PCA needs of its rows, in a form that merges exactly."""

from dataclasses import dataclass
from functools import reduce
from math import sqrt
from typing import Any

import numpy as np

from facecore._kernels.passes.means import column_means
from facecore._kernels.passes.spreads import column_spread
from facecore._kernels.passes.triangle import add_outer_products
from facecore._kernels.products.gram import add_scatter, exact_pixels
from facecore._kernels.runtime.matrix import Centered
from facecore.core.validation import Array, check_result, native_blocks

# Chunks wait until they hold half as many bytes as the scatter matrix, within these limits.
_FEWEST_WAITING_BYTES, _MOST_WAITING_BYTES = 1 << 20, 1 << 28
_MOST_WAITING_CHUNKS = 1024

# A sum that overflows gets its own error, which names the remedy.
_refused_later = np.errstate(over="ignore", invalid="ignore")


def checked_mean(rows: Array) -> Array:
    return check_result(column_means(rows)[None], rows)[0]


def join_means(
    count: int, mean: Array, other_count: int, other_mean: Array
) -> tuple[int, Array, Array]:
    """The count and mean of two sets of rows, and a vector g.

    The sum of their scatters, each about its own mean, lacks only g gᵀ (Chan, Golub and LeVeque,
    1979), where g = sqrt(n1 n2 / (n1 + n2)) (m2 - m1).
    """
    total, shift = count + other_count, other_mean - mean
    joint_mean = mean + shift * (other_count / total)
    return total, joint_mean, shift * sqrt(count * other_count / total)


@dataclass(frozen=True)
class Moments:
    count: int
    mean: Array
    scatter: Array  # the upper triangle of (X - mean)ᵀ(X - mean)

    @classmethod
    def of(cls, matrix: Array, dtype: Any = np.float64) -> "Moments":
        """In one pass. Bytes are multiplied exactly, and floats in `dtype`."""
        size = matrix.shape[1]
        total = cls(0, np.zeros(size), np.zeros((size, size)))
        for block in native_blocks(matrix):
            mean = checked_mean(block)
            add_scatter(total.scatter, exact_pixels(block, size), mean, dtype)
            total = total._joined(len(block), mean, total.scatter)
        return total

    def copy(self) -> "Moments":
        return Moments(self.count, self.mean, self.scatter.copy())

    @_refused_later
    def merge(self, other: "Moments") -> "Moments":
        return self._joined(other.count, other.mean, self.scatter + other.scatter)

    def _joined(self, count: int, mean: Array, summed_scatter: Array) -> "Moments":
        total, joint_mean, gap = join_means(self.count, self.mean, count, mean)
        if self.count:
            add_outer_products(summed_scatter, [gap], [gap])
        return Moments(total, joint_mean, summed_scatter)


@dataclass(frozen=True)
class Spread:
    """Count, mean and the trace of the scatter: `Moments` without the d x d matrix."""

    count: int
    mean: Array
    trace: float

    @classmethod
    def of(cls, matrix: Array) -> "Spread":
        def of_block(block: Array) -> Spread:
            mean = checked_mean(block)
            squares, _, _ = column_spread(Centered(block, mean))
            return cls(len(block), mean, float(squares.sum()))

        return reduce(cls.merge, map(of_block, native_blocks(matrix)))

    @property
    def variance(self) -> float:
        return self.trace / self.count

    @_refused_later
    def merge(self, other: "Spread") -> "Spread":
        count, mean, gap = join_means(self.count, self.mean, other.count, other.mean)
        return Spread(count, mean, self.trace + other.trace + float(np.square(gap).sum()))


@dataclass(frozen=True)
class Stream:
    """The rows given to `partial_fit`. They wait until they repay a pass over the scatter."""

    dtype: Any
    moments: Moments | None = None
    waiting: tuple[Array, ...] = ()
    waiting_bytes: int = 0

    def extended(self, rows: Array) -> "Stream":
        size = rows.shape[1]
        waiting_bytes = self.waiting_bytes + rows.nbytes
        enough = min(max(4 * size * size, _FEWEST_WAITING_BYTES), _MOST_WAITING_BYTES)
        if waiting_bytes < enough and len(self.waiting) < _MOST_WAITING_CHUNKS:
            return Stream(self.dtype, self.moments, (*self.waiting, rows.copy()), waiting_bytes)
        return Stream(self.dtype, Stream(self.dtype, self.moments, (*self.waiting, rows)).total())

    def waiting_rows(self) -> Array:
        return self.waiting[0] if len(self.waiting) == 1 else np.concatenate(self.waiting)

    def total(self) -> Moments:
        """The moments of all the rows, in arrays of their own."""
        if self.moments is None:
            return Moments.of(self.waiting_rows())
        if not self.waiting:
            return self.moments.copy()
        return self.moments.merge(Moments.of(self.waiting_rows()))
