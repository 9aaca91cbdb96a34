"""What the estimators that project onto learned axes have in common."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facecore._kernels.products.projection import Projector
from facecore.core.transformer import Transformer
from facecore.core.validation import Array, check_result, is_native, native_blocks, result_type
from facecore.linalg import distributed


class Projection(Transformer):
    """transform(X) = (X - mean_) @ axes.T, each column times its gain if there are any."""

    _is_affine = _is_projection = True

    mean_: Array
    _projector: Projector
    _gains: Array | None

    def transform(self, X: ArrayLike) -> Any:
        """Project samples onto the axes.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Rows or images. A Dask array gives a lazy result.

        Returns
        -------
        ndarray of shape (n, n_components_)
            Each sample's coordinates: float32 for uint8, float16 or float32 input, else float64.

        Examples
        --------
        >>> import facecore as fc
        >>> X = [[0, 0], [3, 4], [6, 8]]
        >>> fc.PCA(1).fit(X).transform([[9, 12]])
        array([[10.]])
        """
        if distributed.is_dask(X):
            return distributed.transform(self, X)
        matrix = self._matrix(X)
        scores = project(self._projector, matrix)
        if self._gains is not None:
            scores *= self._gains.astype(scores.dtype)
        return scores

    def _count_out(self) -> int:
        return len(self._projector.axes)


def project(onto: Projector, matrix: Array) -> Array:
    if is_native(matrix):
        return check_result(onto(matrix, result_type(matrix.dtype)), matrix)
    return np.concatenate([project(onto, block) for block in native_blocks(matrix)])


def projector(axes: Array, mean: Array, variance: float = 0) -> Projector:
    """The projector caches forms of its arrays, so they are made read-only."""
    axes.flags.writeable = mean.flags.writeable = False
    return Projector(axes, mean, variance)
