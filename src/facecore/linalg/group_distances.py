"""The distance from many probes to each group of templates, as an evaluation needs for every pair.

Euclidean and cosine distances follow from one float64 matrix product:

    |p - t|² = |p|² + |t|² - 2 p.t,        1 - cos(p, t) = 1 - p.t / (|p| |t|).

Both cancel digits where p is very near t, so such probes are measured directly. The others agree
with the direct distances to about 1e-11.
"""

from collections.abc import Callable

import numpy as np

from facecore._kernels.passes.means import column_means
from facecore._kernels.passes.minima import group_minima
from facecore._kernels.products.matmul import matmul
from facecore._kernels.runtime.matrix import Centered
from facecore.core.validation import Array, native_blocks

_CHUNK_VALUES = 1 << 22
_FEWEST_PROBES = 16  # that repay finding the templates' norms
_CANCELLED = 1e-4  # of the terms; a smaller difference has lost four digits


def group_distances(
    measure: Callable[[Array], Array], templates: Array, groups: Array, probes: Array, metric: str
) -> Array:
    """(probes, groups), to each group's nearest template. `measure` gives all of them directly."""
    step, size = max(_FEWEST_PROBES, _CHUNK_VALUES // len(templates)), int(groups.max()) + 1
    distances, is_direct = np.empty((len(probes), size)), np.ones(len(probes), bool)
    if metric in _BY_PRODUCTS and len(probes) >= _FEWEST_PROBES:
        with np.errstate(all="ignore"):  # a vector of zeros gives NaN, and is measured directly
            of_chunk = _BY_PRODUCTS[metric](templates, groups, size)
            for start in range(0, len(probes), step):
                chunk = slice(start, start + step)
                distances[chunk], is_direct[chunk] = of_chunk(probes[chunk].astype(np.float64))
    left = np.flatnonzero(is_direct)
    for start in range(0, len(left), step):
        chosen = left[start : start + step]
        distances[chosen] = group_minima(measure(probes[chosen]), groups, size)
    return distances


def _euclidean(
    templates: Array, groups: Array, size: int
) -> Callable[[Array], tuple[Array, Array]]:
    mean = column_means(templates)
    norms = _squared_norms(templates, mean)

    def of_chunk(probes: Array) -> tuple[Array, Array]:
        probes -= mean
        own = np.vecdot(probes, probes)
        terms = matmul(-2 * probes, Centered(templates, mean).T, np.float64, norms)
        squares = group_minima(terms, groups, size)
        squares += own[:, None]
        is_doubtful = ~(squares.min(axis=1) > _CANCELLED * own)
        return np.sqrt(squares, out=squares), is_doubtful

    return of_chunk


def _cosine(templates: Array, groups: Array, size: int) -> Callable[[Array], tuple[Array, Array]]:
    norms = _squared_norms(templates, np.zeros(templates.shape[1]))
    gains = np.where(norms > 0, -1 / np.sqrt(norms), 0)

    def of_chunk(probes: Array) -> tuple[Array, Array]:
        own = np.vecdot(probes, probes)
        terms = matmul(probes / np.sqrt(own)[:, None], templates.T)
        terms *= gains
        distances = group_minima(terms, groups, size)
        distances += 1
        return distances, ~((distances.min(axis=1) > _CANCELLED) & (own > 0))

    return of_chunk


def _squared_norms(rows: Array, origin: Array) -> Array:
    blocks = (block - origin for block in native_blocks(rows, 1 << 19))
    return np.concatenate([np.vecdot(block, block) for block in blocks])


_BY_PRODUCTS = {"euclidean": _euclidean, "cosine": _cosine}
