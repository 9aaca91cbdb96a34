"""Two-dimensional PCA, which treats an image as a matrix and never as one long vector.

For h x w images A of mean M, the axes are the leading eigenvectors of the image scatter matrix

    G = sum of (A - M)ᵀ(A - M),

which is only w x w. An image's features are the h x k matrix (A - M) V, for the k axes V.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore._kernels.passes.conversion import copy_rows
from facecore._kernels.passes.means import column_means
from facecore._kernels.passes.signs import fix_signs
from facecore._kernels.products.gram_floats import add_float_product
from facecore._kernels.products.matmul import matmul
from facecore._kernels.products.projection import Projector
from facecore._kernels.runtime.matrix import Centered
from facecore.core.estimator import training_rows
from facecore.core.limits import check_matrix_fits
from facecore.core.transformer import Transformer
from facecore.core.validation import (
    Array,
    as_matrix,
    check_finite,
    native,
    native_blocks,
    result_type,
)
from facecore.linalg import eigenpairs
from facecore.linalg.moments import Moments
from facecore.linalg.projection import project, projector
from facecore.linalg.spectrum import Request, check_count_or_share

_BLOCK_BYTES = 8 << 20


class TwoDPCA(Transformer):
    """2DPCA: projects every row of an image onto the same few axes.

    Parameters
    ----------
    n_components : int, float or None, default None
        An integer keeps that many axes, and a fraction in (0, 1) the fewest whose share of the
        variance exceeds it. None keeps them all. There are never more than the images' width.

    Attributes
    ----------
    components_ : ndarray of shape (k, width)
        The axes as unit rows, the strongest first.
    mean_ : ndarray of shape (d,)
        The mean image, flattened.
    explained_variance_ : ndarray of shape (k,)
        The variance along each axis, summed over an image's rows and dividing by n - 1.
    explained_variance_ratio_ : ndarray of shape (k,)
        The same as a share of the total variance.
    n_components_ : int
        The number of axes, k.
    input_shape_ : tuple of int
        The shape of one sample.
    n_features_in_ : int
        Its number of values, d.

    References
    ----------
    .. [1] J. Yang, D. Zhang, A. Frangi and J. Yang, "Two-dimensional PCA: a new approach to
       appearance-based face representation and recognition", IEEE TPAMI 26(1), 2004.

    Examples
    --------
    >>> import facecore as fc
    >>> images = fc.make_faces(people=10, shots=4, size=(32, 24)).images
    >>> fc.TwoDPCA(5).fit_transform(images).shape  # 5 values for each of 32 rows
    (40, 160)
    """

    _has_nested_axes = True
    _saved: ClassVar[Mapping[str, str]] = {
        "mean_": "float d",
        "components_": "float k w",
        "explained_variance_": "float k",
        "explained_variance_ratio_": "float k",
    }

    mean_: Array
    components_: Array
    explained_variance_: Array
    explained_variance_ratio_: Array
    n_components_: int
    _projector: Projector
    _mean_features: Array

    def __init__(self, n_components: float | None = None) -> None:
        self.n_components = n_components

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Find the axes.

        Parameters
        ----------
        X : array of shape (n, height, width)
            Images.
        y : None
            Not used.

        Returns
        -------
        self
            The fitted model.
        """
        rows, shape = training_rows(X)
        if len(shape) != 2:
            raise ValueError(
                f"TwoDPCA needs (n, height, width) images, but X has shape {rows.shape}. "
                "Reshape flat images; other vectors suit PCA."
            )
        width, dtype = shape[1], result_type(rows.dtype)
        request = Request(check_count_or_share(self.n_components), "auto", dtype, width)
        check_matrix_fits(width, width, "TwoDPCA", "Resize the images.")
        mean = column_means(rows)
        found = eigenpairs.of_matrix(_image_scatter(rows, mean, width), request)
        components = found.vectors.astype(dtype)
        fix_signs(components)
        return self._adopt(
            shape,
            mean_=mean,
            components_=components,
            explained_variance_=found.values / (len(rows) - 1),
            explained_variance_ratio_=found.values / found.trace,
        )

    def transform(self, X: ArrayLike) -> Array:
        """Project images onto the axes.

        Parameters
        ----------
        X : array of shape (n, height, width) or (n, d)
            Images, which may be flattened.

        Returns
        -------
        ndarray of shape (n, height * n_components_)
            Each image's height x k matrix of features, row by row.
        """
        matrix = self._matrix(X)
        lines = matrix.reshape(-1, self.input_shape_[1])
        features = project(self._projector, lines).reshape(len(matrix), -1)
        features -= self._mean_features.astype(features.dtype)
        return features

    def inverse_transform(self, X: ArrayLike) -> Array:
        """Rebuild images from their features.

        Parameters
        ----------
        X : array of shape (n, height * n_components_)
            As `transform` gives them.

        Returns
        -------
        ndarray of shape (n, d)
            The images, flattened.
        """
        self._check_fitted()
        features = check_finite(native(as_matrix(X)))
        if features.shape[1] != self._count_out():
            raise ValueError(
                f"X has {features.shape[1]} columns, but this TwoDPCA gives {self._count_out()}."
            )
        dtype = result_type(features.dtype)
        lines = matmul(features.reshape(-1, self.n_components_), self.components_, dtype)
        return lines.reshape(len(features), -1) + self.mean_.astype(dtype)

    def _count_out(self) -> int:
        return len(self._mean_features)

    def _derive(self, fitted: dict[str, Any]) -> dict[str, Any]:
        mean = fitted["mean_"].reshape(fitted["input_shape_"])
        onto = projector(fitted["components_"], mean.mean(axis=0))
        return {
            "n_components_": len(onto.axes),
            "_projector": onto,
            "_mean_features": onto(mean, np.float64).ravel(),
        }


def _image_scatter(rows: Array, mean: Array, width: int) -> Array:
    """The upper triangle of G."""
    if rows.dtype == np.uint8 and (rows[0] != mean).any():  # equal images must give exactly 0
        # Bytes multiply exactly, so G can be the scatter of all their lines less that of M's.
        of_mean = Moments.of(mean.reshape(-1, width)).scatter
        return Moments.of(rows.reshape(-1, width)).scatter - len(rows) * of_mean
    scatter = np.zeros((width, width))
    for block in native_blocks(rows, _BLOCK_BYTES):
        centered = copy_rows(Centered(block, mean), np.empty(block.shape))
        add_float_product(scatter, centered.reshape(-1, width).T, np.float64)
    return scatter
