"""Principal component analysis.

linalg/plan.py chooses the solver, and linalg/principal_axes.py runs it: the Gram trick is there.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore._kernels.passes.signs import fix_signs
from facecore._kernels.products.matmul import matmul
from facecore.core.limits import check_matrix_fits
from facecore.core.validation import (
    Array,
    as_matrix,
    as_numbers,
    check_choice,
    check_finite,
    check_integer,
    check_shape,
    native,
    native_blocks,
    result_type,
)
from facecore.linalg import distributed, face_space, principal_axes
from facecore.linalg.moments import Stream
from facecore.linalg.principal_axes import PrincipalAxes
from facecore.linalg.projection import Projection, project, projector
from facecore.linalg.spectrum import Request, check_count_or_share, rank_floor

_SKLEARN_SOLVERS = ("auto", "full", "covariance_eigh", "arpack", "randomized")
# What `partial_fit` leaves to be solved when it is first read.
_SOLVED = (
    "mean_",
    "components_",
    "explained_variance_",
    "explained_variance_ratio_",
    "n_samples_",
    "whiten_",
    "solver_",
    "n_components_",
    "_projector",
    "_gains",
)


class PCA(Projection):
    """Principal component analysis: the orthogonal axes of greatest variance, found exactly.

    On images of faces the axes are the eigenfaces. Each is an eigenvector of the covariance matrix,
    and its eigenvalue is the variance along it.

    Parameters
    ----------
    n_components : int, float or None, default None
        An integer keeps that many axes. A fraction in (0, 1) keeps the fewest whose share
        of the variance exceeds it. None and 1.0 keep them all. Axes beyond the numerical
        rank are never kept, so `n_components_` can be smaller than asked.
    whiten : bool, default False
        Scale each projection to unit variance.
    solver : {"auto", "dense", "lanczos"}, default "auto"
        Forces a kind of eigensolver. All give the same axes.
    drop_first : int, default 0
        Leave out this many of the strongest axes, which in faces mostly follow the lighting.
        `n_components` and the shares of variance then refer to what is left.
    svd_solver, random_state
        Taken so that programs for scikit-learn run as they are. They change nothing: the axes are
        always exact, and always the same.

    Attributes
    ----------
    components_ : ndarray of shape (k, d)
        The axes as unit rows, the strongest first. Each one's entry of largest magnitude is
        positive.
    mean_ : ndarray of shape (d,)
        The mean sample.
    explained_variance_ : ndarray of shape (k,)
        The variance along each axis, dividing by n - 1.
    explained_variance_ratio_ : ndarray of shape (k,)
        The same as a share of the total variance.
    singular_values_ : ndarray of shape (k,)
        Those of the centred samples.
    noise_variance_ : float
        The mean variance along the other min(n, d) - k axes.
    n_components_ : int
        The number of axes, k.
    n_samples_ : int
        The number of samples, n.
    solver_ : str or None
        What found the axes. "dense_gram" and "lanczos_gram" solve the n x n Gram matrix,
        "dense_scatter" and "lanczos_scatter" the d x d scatter matrix, and "lanczos_rows"
        forms neither. None for a model that came from a file.
    whiten_ : bool
        `whiten`, as it was at the fit.
    input_shape_ : tuple of int
        The shape of one sample.
    n_features_in_ : int
        Its number of values, d.

    References
    ----------
    .. [1] M. Turk and A. Pentland, "Eigenfaces for recognition", Journal of Cognitive
       Neuroscience 3(1), 1991.

    Examples
    --------
    >>> import facecore as fc
    >>> images = fc.make_faces(people=10, shots=4, size=(32, 24)).images
    >>> pca = fc.PCA(5).fit(images)
    >>> pca.transform(images).shape
    (40, 5)
    >>> pca.solver_
    'dense_gram'
    >>> eigenfaces = pca.components_.reshape(5, 32, 24)
    """

    _has_nested_axes = True
    _saved: ClassVar[Mapping[str, str]] = {
        "mean_": "float d",
        "components_": "float k d",
        "explained_variance_": "float k",
        "explained_variance_ratio_": "float k",
        "n_samples_": "",
        "whiten_": "",
    }
    _stream: Stream | None = None

    components_: Array
    explained_variance_: Array
    explained_variance_ratio_: Array
    n_samples_: int
    whiten_: bool
    n_components_: int
    solver_: str | None

    def __init__(
        self,
        n_components: float | None = None,
        *,
        whiten: bool = False,
        solver: str = "auto",
        drop_first: int = 0,
        svd_solver: str = "auto",
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.solver = solver
        self.drop_first = drop_first
        self.svd_solver = svd_solver
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Find the axes.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Rows or images: in memory, memory-mapped or in a Dask array.
        y : None
            Not used.

        Returns
        -------
        self
            The fitted model.
        """
        if distributed.is_dask(X):
            array: Any = distributed.known_rows(X)
            solve = distributed.principal_axes
        else:
            array, solve = as_numbers(X), principal_axes.from_rows
        check_shape(array.shape)
        matrix = array.reshape(len(array), -1)
        request = self._request(result_type(array.dtype), matrix.shape)
        axes = solve(matrix, request)
        stream = axes.moments and Stream(request.dtype, axes.moments)
        return self._adopt(
            array.shape[1:], _stream=stream, whiten_=bool(self.whiten), **_fitted(axes, request)
        )

    def partial_fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Add samples. The axes equal those of `fit` on all of them, solved when first read.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            The next chunk, of any size.
        y : None
            Not used.

        Returns
        -------
        self
            The model.

        Examples
        --------
        >>> import facecore as fc
        >>> pca = fc.PCA(1).partial_fit([[0, 0], [3, 4]]).partial_fit([[6, 8]])
        >>> pca.components_
        array([[0.6, 0.8]])
        """
        array = as_numbers(X)
        if not self.__sklearn_is_fitted__():
            shape, rows = array.shape[1:], as_matrix(array)
        else:
            shape, rows = self.input_shape_, self._matrix(X)
            if self._stream is None:
                raise ValueError(
                    "partial_fit goes on from a scatter matrix, and this PCA has none: a file "
                    "holds none, and fit keeps one only for at least as many samples as features, "
                    f"up to {principal_axes.KEPT_FEATURES} features and not large float32 data. "
                    "Give every chunk to partial_fit of a new PCA."
                )
        size = rows.shape[1]
        check_matrix_fits(size, size, "partial_fit", "Use fit, which can stream a mapped file.")
        self._wanted()
        check_integer("drop_first", self.drop_first, 0)
        stream = self._stream or Stream(result_type(rows.dtype))
        for block in native_blocks(rows):
            stream = stream.extended(check_finite(block))
        unsolved = {name: value for name, value in vars(self).items() if name not in _SOLVED}
        self.__dict__ = unsolved | {
            "_stream": stream,
            "input_shape_": shape,
            "n_features_in_": size,
        }
        return self

    def inverse_transform(self, X: ArrayLike) -> Array:
        """Rebuild samples from their coordinates.

        Parameters
        ----------
        X : array of shape (n, j)
            Coordinates on the first j axes, as `transform` gives them.

        Returns
        -------
        ndarray of shape (n, d)
            The mean plus each coordinate times its axis.

        Examples
        --------
        >>> import facecore as fc
        >>> fc.PCA(1).fit([[0, 0], [3, 4], [6, 8]]).inverse_transform([[10]])
        array([[ 9., 12.]])
        """
        self._check_fitted()
        scores = native(as_matrix(X))
        count, dtype = scores.shape[1], result_type(scores.dtype)
        if count > self.n_components_:
            raise ValueError(f"X has {count} columns, but this PCA has {self.n_components_} axes.")
        if self._gains is not None:
            scores = (scores / self._gains[:count]).astype(dtype)
        return matmul(check_finite(scores), self.components_[:count], dtype, self.mean_)

    def reconstruction_error(self, X: ArrayLike, n_components: int | None = None) -> Array:
        """Measure how far each sample lies from its rebuilding on the first axes.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Rows, or images, which are flattened.
        n_components : int, optional
            How many axes to use; all by default, and 0 for the mean alone.

        Returns
        -------
        ndarray of shape (n,)
            Euclidean distances: the "distance from face space".

        Examples
        --------
        >>> import facecore as fc
        >>> fc.PCA(1).fit([[0, 0], [3, 4], [6, 8]]).reconstruction_error([[4, -3]])
        array([5.])
        """
        matrix = self._matrix(X)
        if n_components is not None:
            check_integer("n_components", n_components, 0, self.n_components_)
        errors = face_space.distances_from(matrix, self.mean_, self.components_[:n_components])
        return errors.astype(result_type(matrix.dtype))

    def score_samples(self, X: ArrayLike) -> Array:
        """Give each sample's log-likelihood under probabilistic PCA (Tipping and Bishop, 1999).

        That is a Gaussian with `explained_variance_` along the axes and `noise_variance_` in
        every other direction.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Rows, or images, which are flattened.

        Returns
        -------
        ndarray of shape (n,)
            Logarithms of densities. They are -inf if the axes leave other directions but no
            variance for them.
        """
        matrix = self._matrix(X)
        gaussian = self.mean_, self.components_, self.explained_variance_, self.noise_variance_
        return face_space.log_likelihoods(matrix, project(self._projector, matrix), *gaussian)

    def score(self, X: ArrayLike, y: Any = None) -> float:
        """Average `score_samples`, by which cross-validation can choose `n_components`.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Rows, or images, which are flattened.
        y : None
            Not used.

        Returns
        -------
        float
            The mean log-likelihood.

        Examples
        --------
        >>> import facecore as fc
        >>> X = [[-3, 0], [3, 0], [0, -1], [0, 1]]
        >>> round(fc.PCA(1).fit(X).score(X), 3)
        -3.281
        """
        return float(self.score_samples(X).mean())

    @property
    def singular_values_(self) -> Array:
        """Those of the centred samples, one an axis."""
        return np.sqrt(self.explained_variance_ * (self.n_samples_ - 1))

    @property
    def noise_variance_(self) -> float:
        """The mean variance along the other min(n, d) - k axes."""
        count, shares = self.n_components_, self.explained_variance_ratio_
        size = min(self.n_samples_, self.n_features_in_)
        if count >= min(size, self.n_samples_ - 1) or 1 - shares.sum() <= rank_floor(size, 1):
            return 0.0
        return float(self.explained_variance_[0] / shares[0] * (1 - shares.sum()) / (size - count))

    def count_for(self, n_components: float | None) -> int:
        """Count how many of these axes a fit with another `n_components` would have kept.

        Parameters
        ----------
        n_components : int, float or None
            As for the constructor.

        Returns
        -------
        int
            At most `n_components_`.

        Examples
        --------
        >>> import facecore as fc
        >>> fc.PCA().fit([[-3, 0], [3, 0], [0, -1], [0, 1]]).count_for(0.8)
        1
        """
        self._check_fitted()
        request = Request(PCA(n_components)._wanted(), self.solver, None, self.n_components_)
        return request.count(self.explained_variance_ratio_, 1.0, 1)

    @property
    def _only_rotates(self) -> bool:
        return self.get_params() == PCA().get_params()

    def _wanted(self) -> int | float | None:
        check_choice("solver", self.solver, ("auto", "dense", "lanczos"))
        check_choice("svd_solver", self.svd_solver, _SKLEARN_SOLVERS)
        return check_count_or_share(self.n_components)

    def _request(self, dtype: Any, shape: tuple[int, ...]) -> Request:
        rank, dropped = min(shape[0] - 1, shape[1]), check_integer("drop_first", self.drop_first, 0)
        request = Request(self._wanted(), self.solver, dtype, rank, dropped)
        if shape[0] == 1:
            raise ValueError("X has 1 sample, and so no variance; PCA needs at least two.")
        return request

    def _derive(self, fitted: dict[str, Any]) -> dict[str, Any]:
        return {
            "n_components_": len(fitted["components_"]),
            "solver_": fitted.get("solver_"),
            "_projector": projector(
                fitted["components_"], fitted["mean_"], fitted["explained_variance_"].sum()
            ),
            "_gains": fitted["explained_variance_"] ** -0.5 if fitted["whiten_"] else None,
        }

    def _solve_stream(self, stream: Stream) -> None:
        if stream.moments is None:
            rows = stream.waiting_rows()
            request = self._request(stream.dtype, rows.shape)
            axes = principal_axes.from_rows(rows, request)
        else:
            moments = stream.total()
            request = self._request(stream.dtype, (moments.count, self.n_features_in_))
            axes = principal_axes.from_moments(moments, request)
        self._adopt(self.input_shape_, whiten_=bool(self.whiten), **_fitted(axes, request))

    if not TYPE_CHECKING:  # which would otherwise accept any attribute

        def __getattr__(self, name: str) -> Any:
            if name not in _SOLVED or self._stream is None:
                raise AttributeError(f"'PCA' object has no attribute {name!r}")
            self._solve_stream(self._stream)
            return vars(self)[name]


def _fitted(axes: PrincipalAxes, request: Request) -> dict[str, Any]:
    spectrum = axes.above_rounding() if request.dtype == np.float32 else axes.spectrum
    if request.dropped >= len(spectrum.values):
        raise ValueError(
            f"drop_first={request.dropped} leaves none of the {len(spectrum.values)} axes that X "
            "has. Drop fewer, or give more samples."
        )
    values = spectrum.values[request.dropped :]
    left = spectrum.trace - spectrum.values[: request.dropped].sum()
    components = spectrum.vectors[request.dropped :].astype(request.dtype, copy=False)
    fix_signs(components)
    return {
        "mean_": axes.mean,
        "components_": components,
        "explained_variance_": values / (axes.count - 1),
        "explained_variance_ratio_": values / left,
        "n_samples_": axes.count,
        "solver_": axes.solver,
    }
