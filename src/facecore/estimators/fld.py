"""Fisher's linear discriminant. linalg/discriminants.py states and solves its criterion."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore._kernels.passes.signs import fix_signs
from facecore._kernels.products.matmul import matmul
from facecore.core.classifier import Classifier
from facecore.core.estimator import training_rows
from facecore.core.labels import as_labels, encode_several, same
from facecore.core.validation import (
    Array,
    as_weights,
    check_integer,
    native_blocks,
)
from facecore.linalg.discriminants import ClassScatter, shrinkage_for
from facecore.linalg.projection import Projection, projector


class FLD(Projection, Classifier):
    """Fisher's linear discriminant: the axes that best separate the classes.

    Each axis maximises the scatter between the classes relative to the scatter within them, and is
    scaled to unit within-class variance. On faces the axes are the Fisherfaces. `predict` takes the
    nearest class mean on them, allowing for the classes' shares of the samples.

    Parameters
    ----------
    n_components : int, optional
        At most this many axes; there are never more than one less than the classes.
    shrinkage : float or "auto", default "auto"
        How far, from 0 to 1, to move the within-class scatter towards a sphere. 0 and None
        leave it. "auto" uses 0.02 where the samples are too few to fill the data's span, and
        next to none where they are plentiful.
    priors : array of shape (c,), optional
        How common each class is, in the order of `classes_`; by default, as in the samples.
    textbook : bool, default False
        Follow [2]_ and OpenCV: work on at most n - c principal axes, and give the axes one
        length. Without shrinkage they get one length anyway if the rank is over (n - c) / 2,
        since the within-class variances are then too unsure to scale by.

    Attributes
    ----------
    components_ : ndarray of shape (k, d)
        The axes as rows, the best first. They are not orthogonal.
    mean_ : ndarray of shape (d,)
        The mean of the classes' means, weighted by `priors_`.
    classes_ : ndarray of shape (c,)
        The labels, sorted.
    priors_ : ndarray of shape (c,)
        `priors` as shares, or each class's share of the samples.
    centroids_ : ndarray of shape (c, k)
        The class means on the axes.
    explained_variance_ratio_ : ndarray of shape (k,)
        Each axis's share of the separation.
    shrinkage_ : float
        The shrinkage that was used.
    n_components_ : int
        The number of axes, k.
    coef_ : ndarray of shape (c, d), or (1, d) for two classes
        `decision_function` is `X @ coef_.T + intercept_`.
    intercept_ : ndarray of shape (c,), or (1,) for two classes
        Its constant terms.
    direction_ : ndarray of shape (d,)
        For two classes, the unit vector of the one axis, pointing to the second class.
    boundary_ : float
        For two classes, `predict` gives the second where `X @ direction_` exceeds this.
    input_shape_ : tuple of int
        The shape of one sample.
    n_features_in_ : int
        Its number of values, d.

    References
    ----------
    .. [1] R. A. Fisher, "The use of multiple measurements in taxonomic problems", Annals of
       Eugenics 7(2), 1936.
    .. [2] P. Belhumeur, J. Hespanha and D. Kriegman, "Eigenfaces vs. Fisherfaces: recognition
       using class specific linear projection", IEEE TPAMI 19(7), 1997.

    Examples
    --------
    >>> import facecore as fc
    >>> fld = fc.FLD().fit([[0], [2], [6], [8]], ["a", "a", "b", "b"])
    >>> fld.predict([[3], [5]]).tolist()
    ['a', 'b']
    >>> round(fld.boundary_, 6)
    4.0
    """

    _has_nested_axes = True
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
    centroids_: Array
    components_: Array
    explained_variance_ratio_: Array
    shrinkage_: float
    n_components_: int
    _offsets: Array

    def __init__(
        self,
        n_components: int | None = None,
        *,
        shrinkage: float | str | None = "auto",
        priors: ArrayLike | None = None,
        textbook: bool = False,
    ) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage
        self.priors = priors
        self.textbook = textbook

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Find the axes.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Rows, or images, which are flattened.
        y : array of shape (n,)
            Each sample's label: integers or strings.

        Returns
        -------
        self
            The fitted model.
        """
        rows, shape = training_rows(X)
        classes, codes = encode_several(as_labels(y, len(rows)), "FLD")
        if self.n_components is not None:
            check_integer("n_components", self.n_components)
        priors = self._priors(np.bincount(codes))
        scatter = ClassScatter.of(rows, codes, "FLD")
        if self.textbook and len(classes) - 1 <= scatter.freedom < scatter.rank:
            scatter = scatter.cut(scatter.freedom)
        wanted = 0 if self.shrinkage is None else self.shrinkage
        shrinkage = shrinkage_for(wanted, scatter.rank, scatter.freedom)
        means, mean = scatter.means, scatter.mean
        if self.priors is not None:  # the centre is then the classes' mean by those weights
            means, mean = means - priors @ means, (priors / scatter.sizes)[codes] @ rows
        between = means * np.sqrt(len(rows) * priors)[:, None]
        is_level = self.textbook or (shrinkage == 0 and 2 * scatter.rank > scatter.freedom)
        found = scatter.discriminants(between, shrinkage, None if is_level else self.n_components)
        axes = (_of_one_length(found.vectors) if is_level else found.vectors)[: self.n_components]
        components = scatter.lift(axes)
        signs = fix_signs(components)
        return self._adopt(
            shape,
            classes_=classes,
            priors_=priors,
            centroids_=matmul(means, axes.T) * signs,
            mean_=mean,
            components_=components,
            explained_variance_ratio_=found.values[: len(axes)] / found.trace,
            shrinkage_=shrinkage,
        )

    def decision_function(self, X: ArrayLike) -> Array:
        """Score each class, taking the classes for Gaussians of one covariance.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Rows, or images, which are flattened.

        Returns
        -------
        ndarray of shape (n, c), or (n,) for two classes
            Log-probabilities up to a constant; for two classes, the log-odds of the second.

        Examples
        --------
        >>> import facecore as fc
        >>> fld = fc.FLD().fit([[0], [2], [6], [8]], ["a", "a", "b", "b"])
        >>> fld.decision_function([[3], [6]]).round(3)
        array([-3.,  6.])
        """
        scores = self._scores(np.asarray(self.transform(X)))
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> Array:
        """Name each sample's most probable class.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Rows, or images, which are flattened.

        Returns
        -------
        ndarray of shape (n,)
            Labels from `classes_`.
        """
        points = np.asarray(self.transform(X))
        size = max(1, (8 << 20) * self.n_components_ // len(self.classes_))
        winners = [self._scores(block).argmax(axis=1) for block in native_blocks(points, size)]
        return self.classes_[np.concatenate(winners)]

    def predict_log_proba(self, X: ArrayLike) -> Array:
        """Give the logarithms of `predict_proba`, which stay finite where that is 0.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Rows, or images, which are flattened.

        Returns
        -------
        ndarray of shape (n, c)
            In the order of `classes_`.
        """
        scores = self._scores(np.asarray(self.transform(X)))
        scores -= scores.max(axis=1, keepdims=True)
        return scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))

    def predict_proba(self, X: ArrayLike) -> Array:
        """Give each class's probability, taking the classes for Gaussians of one covariance.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Rows, or images, which are flattened.

        Returns
        -------
        ndarray of shape (n, c)
            In the order of `classes_`. With few samples for their features, these are far too
            sure.

        Examples
        --------
        >>> import facecore as fc
        >>> fld = fc.FLD().fit([[0], [2], [6], [8]], ["a", "a", "b", "b"])
        >>> fld.predict_proba([[3], [4]]).round(3)
        array([[0.953, 0.047],
               [0.5  , 0.5  ]])
        """
        return np.exp(self.predict_log_proba(X))

    def without(self, label: Any) -> "FLD":
        """Copy the model without one class's name and mean. The axes stay as they are.

        Parameters
        ----------
        label : int or str
            The class to leave out.

        Returns
        -------
        FLD
            The copy.

        Examples
        --------
        >>> import facecore as fc
        >>> fld = fc.FLD().fit([[0], [2], [6], [8]], ["a", "a", "b", "b"])
        >>> fld.without("a").classes_.tolist()
        ['b']
        """
        kept = ~same(self.classes_, as_labels([label], 1))
        by_class = ("classes_", "priors_", "centroids_")
        return self._fitted_copy(**{name: getattr(self, name)[kept] for name in by_class})

    @property
    def coef_(self) -> Array:
        """`decision_function` is `X @ coef_.T + intercept_`."""
        return _by_column(self.centroids_) @ self.components_

    @property
    def intercept_(self) -> Array:
        """The constant terms of `decision_function`."""
        return _by_column(self._offsets) - self.coef_ @ self.mean_

    @property
    def direction_(self) -> Array:
        """For two classes, the unit vector of the one axis, pointing to the second class."""
        normal = self._two_class_normal()
        return normal / np.linalg.norm(normal)

    @property
    def boundary_(self) -> float:
        """For two classes: `predict` gives the second where `X @ direction_` exceeds this."""
        return float(-self.intercept_[0] / np.linalg.norm(self._two_class_normal()))

    def _two_class_normal(self) -> Array:
        if len(self.classes_) != 2:
            raise AttributeError(f"Only two classes have one direction, not {len(self.classes_)}.")
        return self.coef_[0]

    def _scores(self, points: Array) -> Array:
        """log prior - |point - centroid|² / 2, without the term that all the classes share."""
        return matmul(points, self.centroids_.T, points.dtype.type, self._offsets)

    def _priors(self, sizes: Array) -> Array:
        priors = sizes if self.priors is None else as_weights(self.priors, len(sizes), "priors")
        if not priors.all():
            raise ValueError("priors must all be positive; leave out a class that never occurs.")
        return priors / priors.sum()

    def _derive(self, fitted: dict[str, Any]) -> dict[str, Any]:
        centroids = fitted["centroids_"]
        return {
            "n_components_": len(fitted["components_"]),
            "_projector": projector(fitted["components_"], fitted["mean_"]),
            "_gains": None,
            "_offsets": np.log(fitted["priors_"]) - np.vecdot(centroids, centroids) / 2,
        }


def _of_one_length(axes: Array) -> Array:
    """Axes of unit within-class variance, rescaled so that only their mean variance is 1."""
    lengths = np.linalg.norm(axes, axis=1, keepdims=True)
    return axes / lengths / np.sqrt(np.mean(lengths**-2))


def _by_column(by_class: Array) -> Array:
    """Two classes have one column of decisions, for the second against the first."""
    return np.diff(by_class, axis=0) if len(by_class) == 2 else by_class
