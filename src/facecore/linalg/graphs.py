"""Graphs that join similar samples, as blocks of their symmetric matrix of weights W."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from facecore._kernels.neighbors.gallery import Gallery
from facecore._kernels.products.matmul import matmul
from facecore.core.limits import check_matrix_fits
from facecore.core.validation import Array

_REMEDY = "Give a small n_neighbors."


class Edges(NamedTuple):
    """Among some of the samples. Each edge is listed in both directions."""

    members: Array
    starts: Array  # places in `members`
    ends: Array
    squared_lengths: Array

    def matrix(self, weights: Array) -> Any:
        """Dense where most pairs are joined, and otherwise sparse."""
        from scipy.sparse import csr_array

        size = len(self.members)
        if 8 * len(weights) < size * size:
            return csr_array((weights, (self.starts, self.ends)), (size, size))
        dense = np.zeros((size, size))
        dense[self.starts, self.ends] = weights
        return dense


def within_groups(points: Array, codes: Array, neighbors: int | None) -> Iterator[Edges]:
    """Join each point to its nearest in its own group, or with None to all of the group."""
    order = codes.argsort(kind="stable")
    for members in np.split(order, np.bincount(codes).cumsum()[:-1]):
        if len(members) > 1:
            count = min(neighbors or len(members), len(members) - 1)
            check_matrix_fits(len(members), 4 * count, "This graph", _REMEDY)
            join = _all_pairs if count == len(members) - 1 else partial(_nearest_pairs, count=count)
            yield Edges(members, *join(points[members]))


def nearest_others(gallery: Any, rows: Array, count: int) -> tuple[Array, Array]:
    """The distances and indices of the nearest to each of a gallery's own rows, but for itself."""
    distances, indices = gallery.nearest(rows, count + 1)
    is_other = indices != np.arange(len(rows))[:, None]
    is_other[is_other.all(axis=1), -1] = False  # its copies came first, and crowded it out
    return distances[is_other].reshape(-1, count), indices[is_other].reshape(-1, count)


def _all_pairs(points: Array) -> tuple[Array, Array, Array]:
    points = points - points.mean(axis=0)
    products = matmul(points, points.T)
    starts, ends = np.nonzero(~np.eye(len(points), dtype=bool))
    norms = products.diagonal()
    return starts, ends, np.maximum(norms[starts] + norms[ends] - 2 * products[starts, ends], 0)


def _nearest_pairs(points: Array, count: int) -> tuple[Array, Array, Array]:
    """Two points are joined if either is among the other's nearest."""
    size = len(points)
    distances, ends = nearest_others(Gallery(points, "euclidean"), points, count)
    starts = np.arange(size)[:, None]
    pairs, first = np.unique([starts * size + ends, ends * size + starts], return_index=True)
    return *np.divmod(pairs, size), distances.ravel()[first % distances.size] ** 2
