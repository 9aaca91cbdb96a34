"""The axes that separate classes: Sb v = value Sw v, for FLD and PLDA.

Sw sums (x - m)(x - m)ᵀ over the samples, each about its class's mean m. Sb sums m mᵀ over the
classes, about the mean of all, with weights that the caller chooses.
"""

from dataclasses import dataclass

import numpy as np

from facecore._kernels.eigen.cholesky import pivoted_cholesky
from facecore._kernels.passes.means import group_means
from facecore._kernels.products.gram_floats import add_float_product
from facecore._kernels.products.matmul import matmul
from facecore._kernels.runtime.matrix import Centered
from facecore.core.limits import check_matrix_fits
from facecore.core.validation import Array, result_type
from facecore.linalg.moments import Moments
from facecore.linalg.span import Span, factorise, solve_upper
from facecore.linalg.spectrum import Request, Spectrum, check_variance, rank_floor


@dataclass(frozen=True)
class ClassScatter:
    """Labelled rows. Wide ones are taken in the coordinates of their span, to avoid d x d."""

    span: Span | None
    points: Array
    total: Moments
    means: Array  # of the classes, about the mean of all
    sizes: Array
    rank: int

    @classmethod
    def of(cls, rows: Array, codes: Array, user: str) -> "ClassScatter":
        span = Span.of(rows) if rows.shape[1] > len(rows) else None
        points = rows if span is None else span.coordinates()
        check_matrix_fits(points.shape[1], points.shape[1], user, "Reduce X with PCA first.")
        total = Moments.of(points)
        means = group_means(Centered(points, total.mean), codes)
        rank = points.shape[1] if span else len(factorise(total.scatter.copy(), len(rows) - 1)[1])
        return cls(span, points, total, means, np.bincount(codes), rank)

    @property
    def freedom(self) -> int:
        """The degrees of freedom of Sw."""
        return max(len(self.points) - len(self.sizes), 1)

    @property
    def mean(self) -> Array:
        """Of the original rows."""
        return self.span.mean if self.span else self.total.mean

    def discriminants(self, between: Array, shrinkage: float, count: int | None) -> Spectrum:
        """For Sb = betweenᵀ between, with unit within-class variance. This uses up `total`."""
        weighted_means = self.means * np.sqrt(self.sizes)[:, None]
        within = _shrunk_within(self.total.scatter, weighted_means, shrinkage, self.rank)
        found = _discriminants(within, between, count)
        return Spectrum(found.values, found.vectors * np.sqrt(self.freedom), found.trace)

    def lift(self, axes: Array) -> Array:
        """The axes on the original features."""
        return self.span.lift(axes) if self.span else axes.astype(result_type(self.points.dtype))


def _shrunk_within(total: Array, between: Array, shrinkage: float, rank: int) -> Array:
    """(1 - shrinkage) Sw + shrinkage (tr Sw / rank) I, from the upper triangle of St = Sw + Sb.

    Dividing by the rank, not by d, makes the result independent of any rotation of the data.
    """
    spread = check_variance(float(np.trace(total)))
    within = np.negative(total, out=total)
    add_float_product(within, between.T, np.float64)
    trace = -float(np.trace(within))
    if trace <= 1e-10 * spread:  # one image each, or only copies: any sphere will do
        return np.eye(len(within)) * (spread / rank)
    within *= shrinkage - 1
    within.flat[:: len(within) + 1] += max(shrinkage * trace / rank, rank_floor(1, spread) / 8)
    return within


def _discriminants(within: Array, between: Array, n_components: int | None) -> Spectrum:
    """Solve Sb v = value Sw v, for Sb = betweenᵀ between, through Sw's Cholesky factor."""
    factor, pivots = pivoted_cholesky(within, 0, len(within))
    whitened = np.ascontiguousarray(solve_upper(factor, pivots, between.T[pivots], transposed=True))
    if not whitened.any():
        raise ValueError("The classes all have the same mean, so no axis separates them.")
    few_classes = len(between) < len(whitened)
    product = np.zeros((min(whitened.shape),) * 2)
    add_float_product(product, whitened.T if few_classes else whitened, np.float64)
    found = Request(n_components, "auto", np.float64, len(between) - 1).of_matrix(product)
    directions = found.vectors
    if few_classes:
        directions = matmul(directions / np.sqrt(found.values)[:, None], whitened.T)
    axes = np.zeros((len(directions), len(within)))
    axes[:, pivots] = solve_upper(factor, pivots, directions.T).T
    return Spectrum(found.values, axes, found.trace)
