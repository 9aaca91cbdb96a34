"""How many eigenvalues PCA keeps, and which solver finds them."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from facecore._kernels.eigen.dense import dense_eigenpairs
from facecore._kernels.eigen.lanczos import lanczos_eigenpairs
from facecore._kernels.passes.triangle import mirror
from facecore._kernels.products.matmul import matmul
from facecore.core.validation import Array

_EPSILON = float(np.finfo(np.float64).eps)
# Below this size the dense solver takes a few milliseconds, and Lanczos can only lose.
_SMALLEST_FOR_LANCZOS = 400
FLOAT32_SHARE = 1e-2  # of the mean eigenvalue, below which one needs a float64 product


def rank_floor(size: int, largest: float) -> float:
    """Eigenvalues of a product up to this are rounding error."""
    return max(size, 128) * _EPSILON * largest


@dataclass(frozen=True)
class Spectrum:
    """The leading eigenvalues of a Gram or scatter matrix, with their vectors as rows."""

    values: Array
    vectors: Array
    trace: float

    def survives_float32(self) -> bool:
        """Rounding a product to float32 moves each value by about 1e-7 of the mean one."""
        floor = max(FLOAT32_SHARE * self.trace / self.vectors.shape[1], 1e-6 * self.values[0])
        return bool(self.values[-1] > floor)


@dataclass(frozen=True)
class Request:
    n_components: int | float | None
    solver: str
    dtype: Any  # of the results
    max_rank: int

    def count(self, values: Array, trace: float, size: int) -> int:
        """How many to keep, given the top of the spectrum; more than `len(values)` is a guess."""
        limit = self.max_rank
        if len(values) and values[-1] <= rank_floor(size, values[0]):
            limit = min(limit, int(np.count_nonzero(values > rank_floor(size, values[0]))))
        if not isinstance(self.n_components, float):
            return min(self.n_components or limit, limit)
        if not len(values):
            return min(16, limit)
        shortfalls = self.n_components * trace - np.cumsum(values)
        count = int(np.count_nonzero(shortfalls >= 0)) + 1
        if count > len(values) and limit > len(values):
            count += ceil(shortfalls[-1] / values[-1])
        return min(count, limit)

    def of_matrix(self, matrix: Array, dtype: Any = np.float64) -> Spectrum:
        """Reads the upper triangle, and may mirror it. The vectors are for use in `dtype`."""
        size, trace = len(matrix), check_variance(float(np.trace(matrix)))
        if self.solver == "lanczos" or (self.solver == "auto" and size >= _SMALLEST_FOR_LANCZOS):
            mirror(matrix)
            # Nearly half as many vectors as rows cost what the dense solver does.
            budget = 2 * size if self.solver == "lanczos" else int(0.47 * size)
            width = 8 if size < 1500 else 16
            found = self.of_operator(
                lambda block: matmul(block, matrix.T),
                size,
                trace,
                budget,
                width,
                optional=self.solver == "auto",
            )
            if found is not None:
                return found
        pairs = dense_eigenpairs(matrix, lambda top: self.count(top, trace, size), dtype)
        return Spectrum(*pairs, trace)

    def of_operator(
        self,
        apply: Callable[[Array], Array],
        size: int,
        trace: float,
        budget: int,
        width: int,
        *,
        optional: bool = False,
    ) -> Spectrum | None:
        """By Lanczos, or None past `budget` vectors; if `optional`, once that looks likely."""
        tolerance = 1e-6 if self.dtype == np.float32 else 1e-10
        found = lanczos_eigenpairs(
            apply,
            size,
            lambda top: self.count(top, trace, size),
            tolerance,
            budget,
            width,
            optional,
        )
        return None if found is None else Spectrum(*found, trace)


def check_variance(trace: float) -> float:
    if not np.isfinite(trace):
        raise OverflowError
    if trace <= 0:
        raise ValueError("X has no variance: all its samples are equal. Pass some that differ.")
    return trace
