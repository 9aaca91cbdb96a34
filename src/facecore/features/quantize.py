"""Features as bytes."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore.core.estimator import training_rows
from facecore.core.transformer import Transformer
from facecore.core.validation import Array, check_number


class Quantize(Transformer):
    """Rounds each value to one of 256 levels from 0 to `largest`, as a row of bytes.

    A `Recognizer` keeps a record of each image as it leaves the fixed steps. With this as the last
    of them, the records take a quarter of the room.

    Parameters
    ----------
    largest : float, default 1
        The value that becomes 255. Larger ones do too, and negative ones become 0.

    Attributes
    ----------
    n_features_in_ : int
        The number of values in a sample.

    Examples
    --------
    >>> import facecore as fc
    >>> fc.Quantize(largest=2).fit_transform([[0, 0.5, 2, 3]])
    array([[  0,  64, 255, 255]], dtype=uint8)
    """

    _is_fixed = True

    def __init__(self, largest: float = 1.0) -> None:
        self.largest = largest

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Note the shape of a sample.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
        y : ignored

        Returns
        -------
        self
        """
        check_number("largest", self.largest, 0)
        return self._adopt(training_rows(X)[1])

    def transform(self, X: ArrayLike) -> Array:
        """The level of each value. This needs no `fit`.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)

        Returns
        -------
        ndarray of shape (n, d), uint8
        """
        rows = self._rows(X) if self.__sklearn_is_fitted__() else training_rows(X)[0]
        levels = rows * (255 / check_number("largest", self.largest, 0))
        return np.rint(levels.clip(0, 255, out=levels), out=levels).astype(np.uint8)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype, tags.requires_fit = [], False
        return tags
