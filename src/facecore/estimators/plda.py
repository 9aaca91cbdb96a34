"""Probabilistic linear discriminant analysis, in its two-covariance form.

An image is x = mean + p + e. The person p ~ N(0, B) is shared by all that person's images, and
e ~ N(0, W) is drawn anew for each. On the axes that solve B v = b W v, W is the identity and B is
diagonal, so each axis is a model of its own with between-person variance b.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore._kernels.passes.signs import fix_signs
from facecore._kernels.passes.triangle import mirror
from facecore._kernels.products.matmul import matmul
from facecore.core.estimator import training_rows
from facecore.core.labels import as_labels, encode_several
from facecore.core.validation import Array, check_choice, check_integer, check_number
from facecore.linalg.discriminants import ClassScatter
from facecore.linalg.projection import Projection, project, projector


class PLDA(Projection):
    """Learns from some people how people differ, in order to compare others.

    `transform` weights each axis by sqrt(b / (2b + 1)), so that the dot product of two results is
    the part of their log-likelihood ratio that depends on both. Cosine distance suits it.

    Parameters
    ----------
    n_components
        At most this many axes; there are never more than one less than the people.
    shrinkage
        How far, from 0 to 1, to move the within-person covariance towards a sphere. "auto" goes
        from 0.5, where the features far outnumber the repeated images, to next to none.

    Attributes
    ----------
    mean_
        The mean of the training images.
    components_
        The axes as rows, each with unit within-person variance.
    between_variance_
        The variance b between people on each axis, largest first.
    shrinkage_
        The shrinkage that was used.

    References
    ----------
    Ioffe, "Probabilistic linear discriminant analysis", 2006. The same model is Chen et al.'s
    Joint Bayesian, 2012.

    Examples
    --------
    >>> import facecore as fc
    >>> faces = fc.make_faces(20, 5)
    >>> plda = fc.PLDA().fit(faces.images[:90], faces.labels[:90])
    >>> same, other = plda.log_likelihood_ratio(faces.images[[90, 90]], faces.images[[91, 95]])
    >>> bool(same > other)
    True
    """

    _saved: ClassVar[Mapping[str, str]] = {
        "mean_": "float d",
        "components_": "float k d",
        "between_variance_": "float k",
        "shrinkage_": "",
    }

    components_: Array
    between_variance_: Array
    shrinkage_: float
    n_components_: int

    def __init__(self, n_components: int | None = None, *, shrinkage: float | str = "auto") -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Estimate both covariances by their moments. Wide rows form no d x d matrix.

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
        codes = encode_several(as_labels(y, len(rows)), "PLDA")[1]
        if self.n_components is not None:
            check_integer("n_components", self.n_components)
        scatter = ClassScatter.of(rows, codes, "PLDA")
        shrinkage, sizes = self._shrinkage(scatter.rank, scatter.freedom), scatter.sizes
        # The mean of many images is surer than that of one, but it is still only one person.
        shares = sizes / (sizes + 3)
        shares /= shares.sum()
        between = scatter.means - matmul(shares[None], scatter.means)
        between *= np.sqrt(shares)[:, None]
        unshrunk = scatter.within[0].copy()
        mirror(unshrunk)
        found = scatter.discriminants(between, shrinkage, self.n_components)

        # Along each axis, the mean of n images varies by B + W / n.
        axes = found.vectors
        within = np.maximum(np.vecdot(matmul(axes, unshrunk), axes), 0) / scatter.freedom
        of_means = found.values * scatter.freedom / (1 - np.square(shares).sum())
        variances = np.maximum(of_means - within * (shares / sizes).sum(), 0)
        order = np.argsort(-variances, kind="stable")
        components = scatter.lift(axes[order])
        fix_signs(components)
        return self._adopt(
            shape,
            mean_=scatter.mean,
            components_=components,
            between_variance_=variances[order],
            shrinkage_=shrinkage,
        )

    def log_likelihood_ratio(self, A: ArrayLike, B: ArrayLike) -> Array:
        """ln p(a, b | one person) - ln p(a, b | two people), for pairs of samples.

        Parameters
        ----------
        A, B : arrays of shape (n, d) or (n, height, width)
            The first and the second sample of each pair.

        Returns
        -------
        ndarray of shape (n,)
            Above 0 where one person is the likelier.
        """
        first, second = (project(self._projector, self._matrix(each)) for each in (A, B))
        if len(first) != len(second):
            raise ValueError(
                f"A has {len(first)} samples and B has {len(second)}; give one of each for a pair."
            )
        b = self.between_variance_
        cross = b / (2 * b + 1)
        own = cross * b / (2 * b + 2)
        level = np.sum(np.log1p(b) - np.log1p(2 * b) / 2)
        return (first * second) @ cross - (first**2 + second**2) @ own + level

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    def _shrinkage(self, rank: int, freedom: int) -> float:
        if not isinstance(self.shrinkage, str):
            return check_number("shrinkage", self.shrinkage, 0, 1, closed=True)
        check_choice("shrinkage, unless a number,", self.shrinkage, ("auto",))
        return 0.5 * rank / (rank + freedom)

    def _derive(self, fitted: dict[str, Any]) -> dict[str, Any]:
        b = fitted["between_variance_"]
        if (b < 0).any():
            raise ValueError("between_variance_ is negative")
        return {
            "n_components_": len(b),
            "_projector": projector(fitted["components_"], fitted["mean_"]),
            "_gains": np.sqrt(b / (2 * b + 1)),
        }
