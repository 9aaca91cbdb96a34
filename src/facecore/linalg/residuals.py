"""The directions in which samples differ from their own class's mean.

With A the centred rows and P the matrix that replaces each row by its class's mean, the residuals
are R = (I - share P) A. The directions are the eigenvectors of Rᵀ R.
"""

from dataclasses import dataclass

import numpy as np

from facecore._kernels.passes.conversion import copy_rows
from facecore._kernels.passes.means import group_means
from facecore._kernels.passes.spreads import column_spread
from facecore._kernels.products.gram_floats import add_float_product
from facecore._kernels.products.matmul import matmul
from facecore._kernels.products.projection import Projector, combine_rows
from facecore._kernels.runtime.matrix import Centered
from facecore.core.validation import Array, result_type
from facecore.linalg import eigenpairs
from facecore.linalg.principal_axes import from_rows
from facecore.linalg.spectrum import Request

_CLASSES_AT_ONCE = 512  # whose means are held in float64


@dataclass(frozen=True)
class Residuals:
    rows: Array
    mean: Array
    codes: Array  # each row's class
    share: float  # of the class's mean that is taken away

    def all_directions(self) -> tuple[Array, Array]:
        """The eigenvalues and eigenvectors, exactly."""
        dtype, (count, size) = result_type(self.rows.dtype), self.rows.shape
        centered = copy_rows(Centered(self.rows, self.mean), np.empty((count, size), dtype))
        residuals = self._less_class_means(centered)
        if np.all(residuals == residuals[0]):
            return np.empty(0), np.empty((0, size), dtype)
        spectrum = from_rows(residuals, Request(None, "auto", dtype, min(count - 1, size))).spectrum
        return spectrum.values, spectrum.vectors

    def strongest_directions(self, rank: int) -> tuple[Array, Array, float]:
        """About `rank` eigenvalues and eigenvectors, and the sum of the eigenvalues left out.

        This is the range finder of Halko, Martinsson and Tropp (2011), started from evenly spaced
        rows. With S those rows and Q an orthonormal basis of the columns of R Sᵀ, the few rows of
        Qᵀ R have nearly the scatter of R in its strong directions. Every row has its say in them,
        and R itself is never formed.
        """
        dtype = result_type(self.rows.dtype)
        chosen = np.linspace(0, len(self.rows) - 1, rank).round().astype(np.intp)
        start = (self.rows[chosen] - self.mean).astype(dtype)
        sketch = self._less_class_means(Projector(start, self.mean)(self.rows, dtype))
        scatters, basis = _singular_pairs(sketch.T)
        if len(basis):
            weights = self._less_class_means(np.ascontiguousarray(basis.T)).T
            scatters, basis = _singular_pairs(combine_rows(weights, self.rows, self.mean, dtype))
        directions = basis.reshape(len(scatters), self.rows.shape[1])
        return scatters, directions, max(self._trace() - scatters.sum(), 0)

    def _less_class_means(self, columns: Array) -> Array:
        """(I - share P) times the columns, in place."""
        means = self.share * group_means(columns, self.codes)
        columns -= means.astype(columns.dtype)[self.codes]
        return columns

    def _trace(self) -> float:
        """|R|² = |A|² - share (2 - share) |P A|²."""
        sizes, between = np.bincount(self.codes), 0.0
        for first in range(0, len(sizes), _CLASSES_AT_ONCE):
            counts = sizes[first : first + _CLASSES_AT_ONCE]
            members = (self.codes >= first) & (self.codes < first + len(counts))
            rows = self.rows if members.all() else self.rows[members]
            means = group_means(Centered(rows, self.mean), self.codes[members] - first)
            between += counts @ np.vecdot(means, means)
        total = column_spread(Centered(self.rows, self.mean))[0].sum()
        return float(total - self.share * (2 - self.share) * between)


def _singular_pairs(rows: Array) -> tuple[Array, Array]:
    """The squared singular values of a few long rows, and an orthonormal basis of their span."""
    gram = np.zeros((len(rows), len(rows)))
    add_float_product(gram, rows, np.float64)
    if not gram.any():
        return np.empty(0), rows[:0]
    found = eigenpairs.of_matrix(gram, Request(None, "dense", np.float64, len(rows)))
    # Weaker ones are the rounding of the rows.
    kept = found.values > found.values[0] * (30 * np.finfo(rows.dtype).eps) ** 2
    weights = found.vectors[kept] / np.sqrt(found.values[kept])[:, None]
    return found.values[kept], matmul(weights, rows, rows.dtype.type)
