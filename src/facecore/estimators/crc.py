"""Collaborative representation: all the templates rebuild a probe, and the best helper wins.

With the unit templates as the rows of T, the unit probe p is coded by ridge regression:

    c = argmin |p - Tᵀ c|² + alpha |c|² = (T Tᵀ + alpha I)⁻¹ T p = T (Tᵀ T + alpha I)⁻¹ p,

of which the smaller inverse is kept. Class i, with its own part c[i] of the code, leaves

    r[i] = |p - T[i]ᵀ c[i]| / |c[i]|,   where
    |p - T[i]ᵀ c[i]|² = 1 - 2 c[i].(T[i] p) + c[i]ᵀ (T[i] T[i]ᵀ) c[i].

The second line needs no rebuilt probe, which would be d values for each class.
"""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore._kernels.products.gram_floats import add_float_product
from facecore._kernels.products.matmul import matmul
from facecore.core.classifier import Classifier
from facecore.core.estimator import training_rows
from facecore.core.labels import as_labels, encode
from facecore.core.limits import check_matrix_fits
from facecore.core.threads import parallel_map
from facecore.core.validation import (
    Array,
    check_choice,
    check_finite,
    check_integer,
    check_number,
    check_result,
    native,
    result_type,
)
from facecore.estimators.pca import PCA
from facecore.linalg.cholesky import Cholesky

_ALPHA_A_TEMPLATE = 0.001 / 700  # the paper's rule
_BLOCK_VALUES = 1 << 17  # of codes, which then stay in the cache
_FEWEST_IN_BLOCK = 96  # probes, for the products to run at full speed
_SHORTEST_CODE = 1e-30  # a squared length that keeps an unused class's ratio large but finite


class CRC(Classifier):
    """Collaborative representation classifier, with regularised least squares.

    A probe is written as a combination of everyone's templates, and named after the class whose
    part of that combination rebuilds it best. Templates and probes are scaled to unit length. It
    copes well with lighting, given many templates a person.

    Parameters
    ----------
    alpha : float or "auto", default "auto"
        The penalty on the combination's squared weights. "auto" is 0.001 n / 700, as in [1]_.
    n_components : int, optional
        Work on this many eigenfaces, as [1]_ does. The samples are projected without subtracting
        their mean, which suits this method better than a `PCA` step before it.

    Attributes
    ----------
    classes_ : ndarray of shape (c,)
        The labels, sorted.
    class_count_ : ndarray of shape (c,)
        How many templates each has.
    components_ : ndarray of shape (k, d)
        The eigenfaces; none without `n_components`.
    templates_ : ndarray of shape (n, d) or (n, k)
        The unit templates, class by class.
    inverse_ : square ndarray
        The inverse of their smaller product with themselves, plus `alpha_` on its diagonal.
    alpha_ : float
        The penalty that was used.
    input_shape_ : tuple of int
        The shape of one sample.
    n_features_in_ : int
        Its number of values, d.

    References
    ----------
    .. [1] L. Zhang, M. Yang and X. Feng, "Sparse representation or collaborative representation:
       which helps face recognition?", ICCV, 2011.

    Examples
    --------
    >>> import facecore as fc
    >>> crc = fc.CRC().fit([[1, 0, 0], [0, 1, 0], [0, 0, 1]], ["anna", "anna", "bo"])
    >>> crc.predict([[2, 2, 2.5], [1, 0, 3]]).tolist()
    ['anna', 'bo']
    """

    _saved: ClassVar[Mapping[str, str]] = {
        "classes_": "label c",
        "class_count_": "int c",
        "components_": "float k d",
        "templates_": "float n w",
        "inverse_": "float m m",
        "alpha_": "",
    }

    classes_: Array
    class_count_: Array
    components_: Array
    templates_: Array
    inverse_: Array
    alpha_: float
    _groups: list["_Group"]

    def __init__(self, alpha: float | str = "auto", *, n_components: int | None = None) -> None:
        self.alpha = alpha
        self.n_components = n_components

    def fit(self, X: ArrayLike, y: Any) -> Self:
        """Keep the templates, and prepare their regression.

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
        classes, codes = encode(as_labels(y, len(rows)))
        if isinstance(self.alpha, str):
            check_choice("alpha, unless a number,", self.alpha, ("auto",))
            alpha = _ALPHA_A_TEMPLATE * len(rows)
        else:
            alpha = check_number("alpha", self.alpha, 0)
        components = np.empty((0, rows.shape[1]))
        if self.n_components is not None:
            components = PCA(check_integer("n_components", self.n_components)).fit(rows).components_
            rows = _on(components, rows)
        check_matrix_fits(len(rows), rows.shape[1], "CRC", "Give n_components.")
        templates = _unit(rows[codes.argsort(kind="stable")])
        size = min(rows.shape)
        product = np.zeros((size, size))
        add_float_product(product, templates if size == len(rows) else templates.T, np.float64)
        product.flat[:: size + 1] += alpha
        inverse = Cholesky.of(product, f"Raise alpha from {alpha:g}.").inverse()
        return self._adopt(
            shape,
            classes_=classes,
            class_count_=np.bincount(codes),
            components_=components,
            templates_=templates,
            inverse_=inverse,
            alpha_=alpha,
        )

    def predict(self, X: ArrayLike) -> Array:
        """Name each probe.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Rows, or images, which are flattened.

        Returns
        -------
        ndarray of shape (n,)
            The labels of the classes with the least residuals.
        """
        winners = self._by_blocks(X, lambda residuals: residuals.argmin(axis=1))
        return self.classes_[winners]

    def decision_function(self, X: ArrayLike) -> Array:
        """Score each class.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Rows, or images, which are flattened.

        Returns
        -------
        ndarray of shape (n, c), or (n,) for two classes
            Minus each class's residual, relative to the length of its weights. For two classes,
            the second's score less the first's.
        """
        scores = self._by_blocks(X, np.negative)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # in two dimensions, every class spans them all
        return tags

    def _by_blocks(self, X: ArrayLike, digest: Callable[[Array], Array]) -> Array:
        matrix = self._matrix(X)
        step = max(_FEWEST_IN_BLOCK, _BLOCK_VALUES // max(self.templates_.shape))
        blocks = np.array_split(matrix, -(-len(matrix) // step))
        if len(blocks) == 1:  # its products then share the threads
            return digest(self._residuals(matrix))
        return np.concatenate(parallel_map(lambda rows: digest(self._residuals(rows)), blocks))

    def _residuals(self, rows: Array) -> Array:
        """r, with a row a probe."""
        probes = _unit(_on(self.components_, check_finite(native(rows))))
        templates = self.templates_
        products = matmul(templates, probes.T)  # a column a probe
        if len(self.inverse_) == len(templates):
            codes = matmul(self.inverse_, products)
        else:
            codes = matmul(templates, matmul(self.inverse_, probes.T))
        residuals = np.empty((len(probes), len(self.classes_)))
        for group in self._groups:
            residuals[:, group.classes] = group.residuals(codes, products).T
        return residuals

    def _derive(self, fitted: dict[str, Any]) -> dict[str, Any]:
        templates, counts = fitted["templates_"], fitted["class_count_"]
        if not (
            0 < counts.min() <= counts.max() <= len(templates) == counts.sum()
            and templates.shape[1] == (len(fitted["components_"]) or fitted["n_features_in_"])
            and len(fitted["inverse_"]) == min(templates.shape)
        ):
            raise ValueError("The arrays of this CRC do not agree.")
        return {"_groups": [_Group(templates, counts, size) for size in np.unique(counts)]}


class _Group:
    """The classes that have `size` templates, whose arrays can be stacked."""

    def __init__(self, templates: Array, counts: Array, size: int) -> None:
        self.classes = np.flatnonzero(counts == size)
        self.members = (counts.cumsum() - counts)[self.classes, None] + np.arange(size)
        own = templates[self.members]
        # Where T[i] T[i]ᵀ would be larger than T[i], it is applied as its two factors.
        self.factors = (own @ own.mT,) if size <= templates.shape[1] else (own.mT, own)

    def residuals(self, codes: Array, products: Array) -> Array:
        terms = own = codes[self.members]
        for factor in self.factors:
            terms = factor @ terms
        terms -= 2 * products[self.members]
        squares = np.maximum(1 + np.einsum("csp,csp->cp", own, terms), 0)
        return np.sqrt(squares / np.maximum(np.einsum("csp,csp->cp", own, own), _SHORTEST_CODE))


def _on(axes: Array, rows: Array) -> Array:
    """The rows' coordinates about the origin; or the rows, if there are no axes."""
    if not len(axes):
        return rows
    return check_result(matmul(rows, axes.T, result_type(rows.dtype)), rows)


def _unit(rows: Array) -> Array:
    """In float64. A row of zeros stays one."""
    unit = rows.astype(np.float64)
    unit /= np.maximum(np.sqrt(np.vecdot(unit, unit)), np.finfo(np.float64).tiny)[:, None]
    return unit
