"""Collaborative representation: all the templates rebuild a probe, and the best helper wins.

With the unit templates as the rows of T, the unit probe p is coded by ridge regression:

    c = argmin |p - Tᵀ c|² + alpha |c|² = (T Tᵀ + alpha I)⁻¹ T p = T (Tᵀ T + alpha I)⁻¹ p,

of which the smaller inverse is kept. Class i, with its own part c[i] of the code, leaves

    r[i] = |p - T[i]ᵀ c[i]| / |c[i]|,   where
    |p - T[i]ᵀ c[i]|² = 1 - 2 c[i].(T[i] p) + c[i]ᵀ (T[i] T[i]ᵀ) c[i].

The second line needs no rebuilt probe, which would be d values for each class.
"""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore._kernels.products.gram_floats import add_float_product
from facecore._kernels.products.matmul import matmul
from facecore.core.estimator import Classifier, training_rows
from facecore.core.labels import as_labels, encode
from facecore.core.limits import check_matrix_fits
from facecore.core.validation import Array, check_choice, check_finite, check_number, native_blocks
from facecore.linalg.span import inverse_of

_ALPHA_A_TEMPLATE = 0.001 / 700  # the paper's rule
_BLOCK_VALUES = 1 << 21  # of codes, held at a time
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

    Attributes
    ----------
    classes_ : ndarray of shape (c,)
        The labels, sorted.
    class_count_ : ndarray of shape (c,)
        How many templates each has.
    templates_ : ndarray of shape (n, d)
        The unit templates, class by class.
    inverse_ : ndarray of shape (min(n, d), min(n, d))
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
        "templates_": "float n d",
        "inverse_": "float m m",
        "alpha_": "",
    }

    classes_: Array
    class_count_: Array
    templates_: Array
    inverse_: Array
    alpha_: float
    _groups: list["_Group"]

    def __init__(self, alpha: float | str = "auto") -> None:
        self.alpha = alpha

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
        check_matrix_fits(len(rows), rows.shape[1], "CRC", "Reduce X with PCA first.")
        templates = _unit(rows[codes.argsort(kind="stable")])
        size = min(rows.shape)
        product = np.zeros((size, size))
        add_float_product(product, templates if size == len(rows) else templates.T, np.float64)
        product.flat[:: size + 1] += alpha
        try:
            inverse = inverse_of(product)
        except np.linalg.LinAlgError as error:
            raise ValueError(f"alpha={alpha:g} is lost in rounding here. Raise it.") from error
        return self._adopt(
            shape,
            classes_=classes,
            class_count_=np.bincount(codes),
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
        winners = np.concatenate([block.argmin(axis=1) for block in self._residuals(X)])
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
        scores = -np.concatenate(list(self._residuals(X)))
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # in two dimensions, every class spans them all
        return tags

    def _residuals(self, X: ArrayLike) -> Iterator[Array]:
        """r, for a block of probes at a time."""
        matrix, templates = self._matrix(X), self.templates_
        size = max(64, _BLOCK_VALUES // max(templates.shape)) * matrix[0].nbytes
        for rows in native_blocks(matrix, size):
            probes = _unit(check_finite(rows))
            products = matmul(templates, probes.T)  # a column a probe
            if len(self.inverse_) == len(templates):
                codes = matmul(self.inverse_, products)
            else:
                codes = matmul(templates, matmul(self.inverse_, probes.T))
            residuals = np.empty((len(self.classes_), len(probes)))
            for group in self._groups:
                residuals[group.classes] = group.residuals(codes, products)
            yield residuals.T

    def _derive(self, fitted: dict[str, Any]) -> dict[str, Any]:
        templates, counts = fitted["templates_"], fitted["class_count_"]
        if not (
            0 < counts.min() <= counts.max() <= len(templates) == counts.sum()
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


def _unit(rows: Array) -> Array:
    """In float64. A row of zeros stays one."""
    unit = rows.astype(np.float64)
    unit /= np.maximum(np.sqrt(np.vecdot(unit, unit)), np.finfo(np.float64).tiny)[:, None]
    return unit
