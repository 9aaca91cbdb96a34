"""The coordinates of wide rows in their own span: n numbers a row in place of d.

If the Gram matrix of the centred rows is Rᵀ R, then the columns of R have the same dot products as
those rows. They are the rows after a rotation, so every distance and angle is kept.
"""

from dataclasses import dataclass

import numpy as np

from facecore._kernels.eigen.cholesky import pivoted_cholesky
from facecore._kernels.products.gram import exact_pixels, gram_matrix
from facecore._kernels.products.projection import combine_rows
from facecore._kernels.runtime.blas_threads import limit_blas
from facecore.core.limits import check_matrix_fits
from facecore.core.validation import Array, result_type
from facecore.linalg.cholesky import threads_for
from facecore.linalg.moments import checked_mean
from facecore.linalg.spectrum import check_variance, rank_floor


def factorise(product: Array, max_rank: int) -> tuple[Array, Array]:
    """The Cholesky factor of a Gram or scatter matrix, to its numerical rank, and the pivots."""
    floor = 8 * rank_floor(len(product), product.diagonal().max())
    return pivoted_cholesky(product, floor, max_rank)


def solve_upper(factor: Array, pivots: Array, columns: Array, *, transposed: bool = False) -> Array:
    """R⁻¹ columns or R⁻ᵀ columns, for the triangle R = factor[:, pivots]."""
    with limit_blas(threads_for(len(factor) * columns.size / 2)):
        from scipy.linalg import solve_triangular  # loaded with BLAS, at first use

        return solve_triangular(
            factor.take(pivots, axis=1),
            columns,
            trans="T" if transposed else "N",
            check_finite=False,
        )


@dataclass(frozen=True)
class Span:
    rows: Array
    mean: Array
    factor: Array  # the coordinates, one column a row
    pivots: Array

    @classmethod
    def of(cls, rows: Array) -> "Span":
        count = len(rows)
        check_matrix_fits(count, count, "This many samples", "Reduce them with PCA first.")
        mean = checked_mean(rows)
        gram = gram_matrix(exact_pixels(rows, count), mean, np.float64)
        check_variance(float(np.trace(gram)))
        return cls(rows, mean, *factorise(gram, count - 1))

    def coordinates(self) -> Array:
        return np.ascontiguousarray(self.factor.T)

    def lift(self, axes: Array) -> Array:
        """Axes given in these coordinates, as axes on the original features."""
        weights = np.zeros((len(axes), len(self.rows)))
        weights[:, self.pivots] = solve_upper(self.factor, self.pivots, axes.T).T
        return combine_rows(weights, self.rows, self.mean, result_type(self.rows.dtype))
