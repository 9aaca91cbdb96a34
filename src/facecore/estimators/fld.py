"""Fisher's linear discriminant."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore._kernels.passes.signs import fix_signs
from facecore._kernels.products.matmul import matmul
from facecore.core.estimator import Classifier, training_rows
from facecore.core.labels import as_labels, encode_several, same
from facecore.core.validation import (
    Array,
    check_choice,
    check_integer,
    check_number,
    native_blocks,
)
from facecore.linalg.discriminants import ClassScatter
from facecore.linalg.projection import Projection, projector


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
        scatter = ClassScatter.of(rows, codes, "FLD")
        sizes, means = scatter.sizes, scatter.means
        shrinkage = self._shrinkage(scatter.rank, scatter.freedom)
        found = scatter.discriminants(means * np.sqrt(sizes)[:, None], shrinkage, self.n_components)
        axes = found.vectors
        components = scatter.lift(axes)
        signs = fix_signs(components)
        return self._adopt(
            shape,
            classes_=classes,
            priors_=sizes / len(rows),
            centroids_=matmul(means, axes.T) * signs,
            mean_=scatter.mean,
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
