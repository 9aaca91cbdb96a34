"""Fisher's linear discriminant."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore._kernels.eigen.cholesky import pivoted_cholesky
from facecore._kernels.passes.means import group_means
from facecore._kernels.passes.signs import fix_signs
from facecore._kernels.products.gram_floats import add_float_product
from facecore._kernels.products.matmul import matmul
from facecore._kernels.runtime.matrix import Centered
from facecore.core.estimator import Classifier, training_rows
from facecore.core.labels import as_labels, encode_several, same
from facecore.core.limits import check_matrix_fits
from facecore.core.validation import (
    Array,
    check_choice,
    check_integer,
    check_number,
    native_blocks,
    result_type,
)
from facecore.linalg.moments import Moments
from facecore.linalg.projection import Projection, projector
from facecore.linalg.span import Span, factorise, solve_upper
from facecore.linalg.spectrum import Request, Spectrum, check_variance, rank_floor


class FLD(Projection, Classifier):
    """The axes that best separate the classes, relative to the scatter within them.

    Each axis is scaled to unit within-class variance. `predict` takes the nearest class mean on
    them, allowing for the classes' shares of the samples.

    Parameters
    ----------
    n_components
        At most this many axes; there are never more than one less than the classes.
    shrinkage
        How far, from 0 to 1, to move the within-class scatter towards a sphere. 0 is the textbook
        method. "auto" uses 0.02 where the samples are too few to fill the data's span, and next
        to none where they are plentiful.
    """

    _saved: ClassVar[Mapping[str, str]] = {
        "classes_": "label c",
        "priors_": "float c",
        "centroids_": "float c k",
        "mean_": "float d",
        "components_": "float k d",
        "explained_variance_ratio_": "float k",
        "shrinkage_": "",
    }

    classes_: Array
    priors_: Array
    centroids_: Array  # the class means on the axes
    components_: Array
    explained_variance_ratio_: Array
    shrinkage_: float
    n_components_: int
    _offsets: Array

    def __init__(self, n_components: int | None = None, *, shrinkage: float | str = "auto") -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Find the axes. With more features than samples, no d x d matrix is formed."""
        rows, shape = training_rows(X)
        classes, codes = encode_several(as_labels(y, len(rows)), "FLD")
        if self.n_components is not None:
            check_integer("n_components", self.n_components)
        span = Span.of(rows) if rows.shape[1] > len(rows) else None
        points, sizes = rows if span is None else span.coordinates(), np.bincount(codes)
        check_matrix_fits(points.shape[1], points.shape[1], "FLD", "Reduce X with PCA first.")
        total = Moments.of(points)
        means = group_means(Centered(points, total.mean), codes)
        rank = points.shape[1] if span else len(factorise(total.scatter.copy(), len(rows) - 1)[1])
        freedom = max(len(rows) - len(classes), 1)
        shrinkage = self._shrinkage(rank, freedom)

        between = means * np.sqrt(sizes)[:, None]
        within = _shrunk_within(total.scatter, between, shrinkage, rank)
        found = _discriminants(within, between, self.n_components)
        axes = found.vectors * np.sqrt(freedom)
        components = span.lift(axes) if span else axes.astype(result_type(rows.dtype))
        signs = fix_signs(components)
        return self._adopt(
            shape,
            classes_=classes,
            priors_=sizes / len(rows),
            centroids_=matmul(means, axes.T) * signs,
            mean_=span.mean if span else total.mean,
            components_=components,
            explained_variance_ratio_=found.values / found.trace,
            shrinkage_=shrinkage,
        )

    def decision_function(self, X: ArrayLike) -> Array:
        """Log-probabilities up to a constant; for two classes, the log-odds of the second."""
        scores = self._scores(np.asarray(self.transform(X)))
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> Array:
        """The most probable class."""
        points = np.asarray(self.transform(X))
        size = max(1, (8 << 20) * self.n_components_ // len(self.classes_))
        winners = [self._scores(block).argmax(axis=1) for block in native_blocks(points, size)]
        return self.classes_[np.concatenate(winners)]

    def without(self, label: Any) -> "FLD":
        """A copy with the same axes that holds neither the name nor the mean of `label`."""
        kept = ~same(self.classes_, as_labels([label], 1))
        by_class = ("classes_", "priors_", "centroids_")
        return self._fitted_copy(**{name: getattr(self, name)[kept] for name in by_class})

    @property
    def direction_(self) -> Array:
        """For two classes, the unit vector of the one axis, pointing to the second class."""
        normal = self._two_class_normal()
        return normal / np.linalg.norm(normal)

    @property
    def boundary_(self) -> float:
        """For two classes: `predict` gives the second where `X @ direction_` exceeds this."""
        normal = self._two_class_normal()
        level = normal @ self.mean_ + self._offsets[0] - self._offsets[1]
        return float(level / np.linalg.norm(normal))

    def _two_class_normal(self) -> Array:
        if len(self.classes_) != 2:
            raise AttributeError(f"Only two classes have one direction, not {len(self.classes_)}.")
        return (self.centroids_[1] - self.centroids_[0]) @ self.components_

    def _scores(self, points: Array) -> Array:
        return matmul(points, self.centroids_.T, points.dtype.type, self._offsets)

    def _shrinkage(self, rank: int, freedom: int) -> float:
        if not isinstance(self.shrinkage, str):
            return check_number("shrinkage", self.shrinkage, 0, 1, closed=True)
        check_choice("shrinkage, unless a number,", self.shrinkage, ("auto",))
        return 0.02 * min(1, rank / freedom) ** 6

    def _derive(self, fitted: dict[str, Any]) -> dict[str, Any]:
        centroids = fitted["centroids_"]
        return {
            "n_components_": len(fitted["components_"]),
            "_projector": projector(fitted["components_"], fitted["mean_"]),
            "_gains": None,
            "_offsets": np.log(fitted["priors_"]) - np.vecdot(centroids, centroids) / 2,
        }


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
