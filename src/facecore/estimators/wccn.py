"""Within-class covariance normalisation (Hatch, Kajarekar and Stolcke, 2006).

With μ the mean, and R holding each sample's residual from its person's mean,

    x ↦ (Rᵀ R / λ + I)^(-1/2) (x - μ).

Along an eigenvector of Rᵀ R with eigenvalue s that is a factor of sqrt(λ / (s + λ)), and every
other direction is left alone.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore._kernels.passes.conversion import copy_rows
from facecore._kernels.passes.means import column_means
from facecore._kernels.passes.spreads import column_spread
from facecore._kernels.products.matmul import matmul
from facecore._kernels.runtime.matrix import Centered
from facecore.core.estimator import training_rows
from facecore.core.labels import as_labels, encode
from facecore.core.transformer import Transformer
from facecore.core.validation import Array, check_integer, check_number, result_type
from facecore.linalg.residuals import Residuals

_FEW_FEATURES = 512  # up to which all directions cost little more than some
_WEAKEST = 1e-3  # of λ; a direction with less scatter would be damped by under 0.05%


class WCCN(Transformer):
    """Damps the directions in which one person's images vary, and keeps every other direction.

    FLD keeps only the axes that separate the people it was fitted on. This keeps all d features,
    so a stranger stays far from everyone, and it works with one image a person.

    Parameters
    ----------
    between : float, default 0.2
        The share of each person's mean that counts as variation. It lets single images teach what
        varies most in general, such as the lighting.
    ridge : float, default 0.003
        Directions with less scatter than this share of one sample's squared norm are left alone.
    rank : int or None, default 320
        With over 512 features, damp only this many of the strongest directions, which keeps the
        cost linear and overfits less. None damps them all.

    Attributes
    ----------
    mean_ : ndarray of shape (d,)
        The origin: the mean of the samples, or zero if they are all of one person.
    components_ : ndarray of shape (k, d)
        The damped directions, as orthonormal rows.
    damping_ : ndarray of shape (k,)
        The share of each direction that is removed.

    References
    ----------
    .. [1] A. Hatch, S. Kajarekar and A. Stolcke, "Within-class covariance normalization for
       SVM-based speaker recognition", Interspeech, 2006.

    Examples
    --------
    >>> import facecore as fc
    >>> faces = fc.make_faces(people=4, shots=3, size=(28, 24))
    >>> wccn = fc.WCCN().fit(faces.images, faces.labels)
    >>> wccn.components_.shape, wccn.transform(faces.images).shape
    ((11, 672), (12, 672))
    """

    _saved: ClassVar[Mapping[str, str]] = {
        "mean_": "float d",
        "components_": "float k d",
        "damping_": "float k",
    }
    _needs_two_people = _is_lossless = _turns_with_input = True

    mean_: Array
    components_: Array
    damping_: Array

    def __init__(
        self, *, between: float = 0.2, ridge: float = 0.003, rank: int | None = 320
    ) -> None:
        self.between = between
        self.ridge = ridge
        self.rank = rank

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Find the directions in which each person's samples vary.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
        y : array of shape (n,)
            The person in each sample.

        Returns
        -------
        self
        """
        rows, shape = training_rows(X)
        classes, codes = encode(as_labels(y, len(rows)))
        between = check_number("between", self.between, 0, 1, closed=True)
        rank = min(rows.shape) if self.rank is None else check_integer("rank", self.rank)
        mean = column_means(rows)
        squared_norm = column_spread(Centered(rows, mean))[0].sum() / len(rows)
        ridge = check_number("ridge", self.ridge, 0) * squared_norm

        residuals = Residuals(rows, mean, codes, 1 - between)
        if min(rows.shape) <= rank or rows.shape[1] <= _FEW_FEATURES:
            scatters, directions = residuals.all_directions()
        else:
            scatters, directions, left_out = residuals.strongest_directions(rank)
            # The scatter left out is spread evenly, much as in probabilistic PCA.
            ridge += left_out / min(rows.shape)
        strong = scatters > _WEAKEST * ridge
        return self._adopt(
            shape,
            # The mean of a single person is that person, and must stay in.
            mean_=mean if len(classes) > 1 else np.zeros_like(mean),
            components_=directions[strong].astype(result_type(rows.dtype), copy=False),
            damping_=1 - np.sqrt(ridge / (scatters[strong] + ridge)),
        )

    def transform(self, X: ArrayLike) -> Array:
        """The centred rows, with the learned directions damped.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)

        Returns
        -------
        ndarray of shape (n, d)
        """
        rows = self._rows(X)
        centered = np.empty(rows.shape, result_type(rows.dtype))
        return self._damped(copy_rows(Centered(rows, self.mean_), centered), self.damping_)

    def inverse_transform(self, X: ArrayLike) -> Array:
        """The rows that `transform` turns into `X`.

        Parameters
        ----------
        X : array of shape (n, d)

        Returns
        -------
        ndarray of shape (n, d)
        """
        rows = self._rows(X)
        restored = self._damped(rows.astype(np.float64), 1 - 1 / (1 - self.damping_))
        return (restored + self.mean_).astype(result_type(rows.dtype))

    def _damped(self, rows: Array, damping: Array) -> Array:
        dtype = rows.dtype.type
        removed = matmul(rows, self.components_.T, dtype) * damping.astype(dtype)
        rows -= matmul(removed, self.components_, dtype)
        return rows

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
