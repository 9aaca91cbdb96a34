"""Within-class covariance normalisation."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore._kernels.passes.conversion import copy_rows
from facecore._kernels.passes.means import column_means, group_means
from facecore._kernels.passes.spreads import column_spread
from facecore._kernels.products.matmul import matmul
from facecore._kernels.runtime.matrix import Centered
from facecore.core.estimator import Transformer, training_rows
from facecore.core.labels import as_labels, encode
from facecore.core.validation import Array, check_number, result_type
from facecore.linalg.principal_axes import from_rows
from facecore.linalg.spectrum import Request


class WCCN(Transformer):
    """Damps the directions in which one person's images vary, and keeps every other direction.

    FLD keeps only the axes that separate the people it was fitted on. This keeps all d features,
    so it also serves people who are enrolled later, and works with one image or one person.

    Parameters
    ----------
    between
        The share of each person's mean that counts as variation. It lets single images teach what
        varies most in general, such as the lighting.
    ridge
        Directions with less scatter than this share of one sample's squared norm are left alone.
    """

    _saved: ClassVar[Mapping[str, str]] = {
        "mean_": "float d",
        "components_": "float k d",
        "damping_": "float k",
    }

    mean_: Array
    components_: Array
    damping_: Array  # the share of each direction that is removed

    def __init__(self, *, between: float = 0.2, ridge: float = 0.003) -> None:
        self.between = between
        self.ridge = ridge

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn (RᵀR / λ + I)^(-1/2), where R holds the residuals from the people's means."""
        rows, shape = training_rows(X)
        classes, codes = encode(as_labels(y, len(rows)))
        between = check_number("between", self.between, 0, 1, closed=True)
        mean, dtype = column_means(rows), result_type(rows.dtype)
        centered = Centered(rows, mean)
        level = check_number("ridge", self.ridge, 0) * column_spread(centered)[0].sum() / len(rows)
        residuals = copy_rows(centered, np.empty(rows.shape, dtype))
        residuals -= ((1 - between) * group_means(centered, codes)).astype(dtype)[codes]
        components, damping = np.empty((0, rows.shape[1]), dtype), np.empty(0)
        if np.any(residuals != residuals[0]):
            request = Request(None, "auto", dtype, min(len(rows) - 1, rows.shape[1]))
            spectrum = from_rows(residuals, request).spectrum
            strong = spectrum.values > 1e-3 * level
            components = spectrum.vectors[strong].astype(dtype, copy=False)
            damping = 1 - np.sqrt(level / (spectrum.values[strong] + level))
        # The mean of a single person is that person, and must stay in.
        origin = mean if len(classes) > 1 else np.zeros_like(mean)
        return self._adopt(shape, mean_=origin, components_=components, damping_=damping)

    def transform(self, X: ArrayLike) -> Array:
        """The centred rows, with the learned directions damped."""
        rows = self._rows(X)
        dtype = result_type(rows.dtype)
        centered = copy_rows(Centered(rows, self.mean_), np.empty(rows.shape, dtype))
        removed = matmul(centered, self.components_.T, dtype) * self.damping_.astype(dtype)
        centered -= matmul(removed, self.components_, dtype)
        return centered

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
