"""Fisher's criterion (Fisher, 1936): the axes v that maximise vᵀ Sb v / vᵀ Sw v.

For classes of n[c] rows with means m[c], and the mean m of all the rows x,

    Sb = sum of n[c] (m[c] - m)(m[c] - m)ᵀ        the scatter between the classes
    Sw = sum of (x - m[c])(x - m[c])ᵀ             the scatter within them
    St = sum of (x - m)(x - m)ᵀ = Sw + Sb         the total scatter

The maxima solve Sb v = λ Sw v. Sb has a rank of less than the number of classes, so it is never
formed: it is Bᵀ B, where row c of B, `between` below, is sqrt(n[c]) (m[c] - m). PLDA gives
the classes other weights in B.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from facecore._kernels.passes.means import group_means
from facecore._kernels.products.gram_floats import add_float_product
from facecore._kernels.products.matmul import matmul
from facecore._kernels.runtime.matrix import Centered
from facecore.core.limits import check_matrix_fits
from facecore.core.validation import Array, check_choice, check_number, result_type
from facecore.linalg import eigenpairs
from facecore.linalg.cholesky import Cholesky
from facecore.linalg.moments import Moments
from facecore.linalg.span import Span, factorise
from facecore.linalg.spectrum import Request, Spectrum, check_variance, rank_floor

_NO_SCATTER = 1e-10  # of the total: less within the classes is the rounding of St - Sb

# shrinkage="auto"; docs/mathematics.md gives the evidence.
_AUTO_SHRINKAGE = 0.02
_AUTO_FADING = 6  # the power by which it falls as the samples outnumber the dimensions


@dataclass(frozen=True)
class ClassScatter:
    """Labelled rows. Wide ones are taken in the coordinates of their span, to avoid d x d."""

    span: Span | None
    points: Array
    total: Moments
    means: Array  # of the classes, about the mean of all
    sizes: Array
    rank: int
    mean: Array  # of the original rows
    dtype: Any  # of the axes
    principal: Array | None = None  # the axes that `cut` projected the points onto

    @classmethod
    def of(cls, rows: Array, codes: Array, user: str) -> "ClassScatter":
        span = Span.of(rows) if rows.shape[1] > len(rows) else None
        points = rows if span is None else span.coordinates()
        check_matrix_fits(points.shape[1], points.shape[1], user, "Reduce X with PCA first.")
        total = Moments.of(points)
        means = group_means(Centered(points, total.mean), codes)
        rank = points.shape[1] if span else len(factorise(total.scatter.copy(), len(rows) - 1)[1])
        mean = span.mean if span else total.mean
        return cls(
            span, points, total, means, np.bincount(codes), rank, mean, result_type(rows.dtype)
        )

    @property
    def freedom(self) -> int:
        """The degrees of freedom of Sw."""
        return max(len(self.points) - len(self.sizes), 1)

    def cut(self, count: int) -> "ClassScatter":
        """The same on the first principal axes only."""
        axes = eigenpairs.of_matrix(self.total.scatter, Request(count, "auto", np.float64, count))
        points = matmul(Centered(self.points, self.total.mean), axes.vectors.T)
        return replace(
            self,
            points=points,
            total=Moments(len(points), np.zeros(len(axes.values)), np.diag(axes.values)),
            means=matmul(self.means, axes.vectors.T),
            rank=len(axes.values),
            principal=axes.vectors,
        )

    @cached_property
    def within(self) -> tuple[Array, float]:
        """The upper triangle of Sw, in the place of St's, and the trace of St."""
        weighted_means = self.means * np.sqrt(self.sizes)[:, None]
        total_trace = check_variance(float(np.trace(self.total.scatter)))
        negated = np.negative(self.total.scatter, out=self.total.scatter)
        add_float_product(negated, weighted_means.T, np.float64)  # Sb - St = -Sw
        return np.negative(negated, out=negated), total_trace

    def discriminants(self, between: Array, shrinkage: float, count: int | None) -> Spectrum:
        """For Sb = betweenᵀ between, with unit within-class variance. This uses up `within`."""
        within, total_trace = self.within
        within = shrunk(within, shrinkage, self.rank, total_trace)
        found = generalised_axes(within, between, count, len(between) - 1)
        return Spectrum(found.values, found.vectors * np.sqrt(self.freedom), found.trace)

    def lift(self, axes: Array) -> Array:
        """The axes on the original features."""
        if self.principal is not None:
            axes = matmul(axes, self.principal)
        return self.span.lift(axes) if self.span else axes.astype(self.dtype)


def shrinkage_for(shrinkage: Any, rank: int, freedom: int) -> float:
    if not isinstance(shrinkage, str):
        return check_number("shrinkage", shrinkage, 0, 1, closed=True)
    check_choice("shrinkage, unless a number,", shrinkage, ("auto",))
    return _AUTO_SHRINKAGE * min(1, rank / freedom) ** _AUTO_FADING


def shrunk(within: Array, shrinkage: float, rank: int, total_trace: float) -> Array:
    """(1 - shrinkage) Sw + shrinkage (tr Sw / rank) I, in place of the upper triangle of Sw.

    Dividing by the rank, not by d, makes the result independent of any rotation of the data.
    """
    trace = float(np.trace(within))
    if trace <= _NO_SCATTER * total_trace:  # one image each, or only copies: any sphere will do
        return np.eye(len(within)) * (total_trace / rank)
    within *= 1 - shrinkage
    least_ridge = rank_floor(1, total_trace) / 8  # which keeps a singular Sw solvable
    within.flat[:: len(within) + 1] += max(shrinkage * trace / rank, least_ridge)
    return within


def generalised_axes(
    within: Array, between: Array, n_components: int | None, rank: int
) -> Spectrum:
    """Solve Sb v = λ Sw v, with vᵀ Sw v = 1. Overwrites `within`. Sb has at most this `rank`.

    With Sw = Rᵀ R and W = R⁻ᵀ Bᵀ, that is the ordinary problem W Wᵀ z = λ z, and v = R⁻¹ z.
    """
    factor = Cholesky.of(within, "Raise shrinkage.")
    whitened = factor.solve(between.T, transposed=True)
    if not whitened.any():
        raise ValueError("The classes all have the same mean, so no axis separates them.")
    by_gram_trick = len(between) < len(whitened)
    product = np.zeros((min(whitened.shape),) * 2)
    add_float_product(product, whitened.T if by_gram_trick else whitened, np.float64)
    request = Request(n_components, "auto", np.float64, rank)
    found = eigenpairs.of_matrix(product, request)
    directions = found.vectors
    if by_gram_trick:
        directions = matmul(directions / np.sqrt(found.values)[:, None], whitened.T)
    return Spectrum(found.values, factor.solve(directions.T).T, found.trace)
