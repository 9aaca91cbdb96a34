"""The directions in which samples differ from their own class's mean.

With A the centred rows and P the matrix that replaces each row by its class's mean, the residuals
are R = (I - share P) A. The directions are the eigenvectors of Rᵀ R.
"""

from dataclasses import dataclass

import numpy as np

from facecore._kernels.passes.conversion import copy_rows
from facecore._kernels.passes.means import group_means
from facecore._kernels.products.gram_floats import add_float_product
from facecore._kernels.products.matmul import matmul
from facecore._kernels.products.projection import Projector, combine_rows
from facecore._kernels.runtime.matrix import Centered
from facecore.core.validation import Array, result_type
from facecore.linalg import eigenpairs
from facecore.linalg.principal_axes import from_rows
from facecore.linalg.spectrum import Request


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
        """About `rank` eigenvalues and eigenvectors, and an estimate of the sum of the rest.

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
        trace = len(self.rows) * self._squared_norms(chosen).mean()
        return scatters, directions, max(trace - scatters.sum(), 0)

    def _less_class_means(self, columns: Array) -> Array:
        """(I - share P) times the columns, in place."""
        means = self.share * group_means(columns, self.codes)
        columns -= means.astype(columns.dtype)[self.codes]
        return columns

    def _squared_norms(self, chosen: Array) -> Array:
        """Of some rows of R, for which only their own classes are read."""
        classes, own = np.unique(self.codes[chosen], return_inverse=True)
        members = np.isin(self.codes, classes)
        rows = Centered(self.rows if members.all() else self.rows[members], self.mean)
        means = group_means(rows, classes.searchsorted(self.codes[members]))
        residuals = self.rows[chosen] - self.mean - self.share * means[own]
        return np.vecdot(residuals, residuals)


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
