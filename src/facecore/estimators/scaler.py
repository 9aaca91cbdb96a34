"""Scaling of each feature."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore._kernels.passes.conversion import copy_rows
from facecore._kernels.passes.means import column_means
from facecore._kernels.passes.spreads import column_spread
from facecore._kernels.runtime.matrix import Centered
from facecore.core.estimator import training_rows
from facecore.core.transformer import Transformer
from facecore.core.validation import Array, as_numbers, check_choice, result_type


class Scaler(Transformer):
    """Gives every feature the same spread: (X - center_) / scale_.

    Parameters
    ----------
    method : {"standard", "minmax"}, default "standard"
        "standard" gives mean 0 and variance 1 (dividing by n), and "minmax" the range [-1,
        1]. A constant feature becomes 0.
    with_mean : bool, default True
        False divides by the same scale without centring.

    Attributes
    ----------
    center_ : ndarray of shape (d,)
        What is subtracted from each feature.
    scale_ : ndarray of shape (d,)
        What it is then divided by.
    input_shape_ : tuple of int
        The shape of one sample.
    n_features_in_ : int
        Its number of values, d.

    Examples
    --------
    >>> import facecore as fc
    >>> fc.Scaler("minmax").fit_transform([[0, 7], [5, 7], [20, 7]])
    array([[-1. ,  0. ],
           [-0.5,  0. ],
           [ 1. ,  0. ]])
    """

    _is_affine = True
    _saved: ClassVar[Mapping[str, str]] = {"center_": "float d", "scale_": "float d"}

    center_: Array
    scale_: Array
    _gains: Array

    def __init__(self, method: str = "standard", *, with_mean: bool = True) -> None:
        self.method = method
        self.with_mean = with_mean

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn each feature's centre and scale.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Rows, or images, which are flattened.
        y : None
            Not used.

        Returns
        -------
        self
            The fitted model.
        """
        check_choice("method", self.method, ("standard", "minmax"))
        rows, shape = training_rows(X)
        center = column_means(rows)
        squares, lowest, highest = column_spread(Centered(rows, center))
        if self.method == "standard":
            scale = np.sqrt(squares / len(rows))
        else:
            center, scale = center + (lowest + highest) / 2, (highest - lowest) / 2
        # A spread within the rounding of the values is none.
        scale[scale <= np.finfo(np.float64).eps * np.abs(center)] = 1
        return self._adopt(shape, center_=center * bool(self.with_mean), scale_=scale)

    def transform(self, X: ArrayLike) -> Array:
        """Scale samples.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Rows, or images, which are flattened.

        Returns
        -------
        ndarray of shape (n, d)
            The scaled rows.
        """
        rows = self._rows(X)
        scaled = np.empty(rows.shape, result_type(rows.dtype))
        return copy_rows(Centered(rows, self.center_), scaled, self._gains)

    def inverse_transform(self, X: ArrayLike) -> Array:
        """Undo the scaling.

        Parameters
        ----------
        X : array of shape (n, d)
            Scaled rows.

        Returns
        -------
        ndarray of shape (n, d)
            The rows that scale to `X`.
        """
        array = as_numbers(X)  # what `transform` gave has no column names to check
        self._check_input(array.shape)
        rows = training_rows(array)[0]
        return (rows * self.scale_ + self.center_).astype(result_type(rows.dtype), copy=False)

    def _names_out(self, count: int, names_in: Array | None) -> Array:
        numbered = [f"x{index}" for index in range(count)]
        fitted = getattr(self, "feature_names_in_", numbered)
        return np.array(fitted if names_in is None else names_in, object)

    def _derive(self, fitted: dict[str, Any]) -> dict[str, Any]:
        return {"center_": fitted["center_"].astype(np.float64), "_gains": 1 / fitted["scale_"]}
