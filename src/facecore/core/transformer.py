"""What every transformer shares: `fit_transform`, and names and frames for its output."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore.core import frames
from facecore.core.columns import are_names
from facecore.core.estimator import Estimator
from facecore.core.validation import Array, check_choice


class NamedOutput(Estimator):
    """For a model with a `transform`: names for its columns, and data frames to hold them."""

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose the container in which `transform` and `fit_transform` give their rows.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            "default" is a NumPy array, which images always stay. None changes nothing.

        Returns
        -------
        self
            The model.
        """
        if transform is not None:
            check_choice("transform", transform, frames.CONTAINERS)
            self._container = transform
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns that `transform` gives.

        Parameters
        ----------
        input_features : sequence of str, optional
            Names for the input's columns, which must agree with any that `fit` saw.

        Returns
        -------
        ndarray of str
            Such as pca0, pca1, and so on. `Scaler` keeps the input's names.
        """
        self._check_fitted()
        if input_features is not None:
            input_features = np.asarray(input_features, object)
            if are_names(self._columns) and list(self.feature_names_in_) != list(input_features):
                raise ValueError("input_features is not equal to feature_names_in_.")
            if len(input_features) != self.n_features_in_:
                raise ValueError(
                    "input_features should have length equal to number of features "
                    f"({self.n_features_in_}), but has {len(input_features)}."
                )
        return self._names_out(self._count_out(), input_features)

    def _count_out(self) -> int:
        model: Any = self._without_columns()
        return model.transform(np.ones((1, *self.input_shape_), np.uint8)).size

    def _names_out(self, count: int, names_in: Array | None) -> Array:
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{index}" for index in range(count)], object)


class Transformer(NamedOutput):
    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        raise NotImplementedError

    def transform(self, X: ArrayLike) -> Array:
        raise NotImplementedError

    def fit_transform(self, X: ArrayLike, y: Any = None) -> Array:
        """`fit`, then `transform` the same samples.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Rows or images.
        y : array of shape (n,), optional
            Each sample's label, for a method that learns from them.

        Returns
        -------
        ndarray
            What `transform` gives.
        """
        return self.fit(X, y).transform(X)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=["float64", "float32"])
        return tags
