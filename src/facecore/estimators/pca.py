"""Principal component analysis."""

from collections.abc import Mapping
from numbers import Integral
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore._kernels.passes.signs import fix_signs
from facecore._kernels.products.matmul import matmul
from facecore._kernels.runtime.matrix import Centered
from facecore.core.limits import check_matrix_fits
from facecore.core.validation import (
    Array,
    as_matrix,
    as_numbers,
    check_choice,
    check_finite,
    check_integer,
    check_number,
    check_result,
    check_shape,
    native,
    native_blocks,
    result_type,
)
from facecore.linalg import distributed, principal_axes
from facecore.linalg.moments import Stream
from facecore.linalg.principal_axes import PrincipalAxes
from facecore.linalg.projection import Projection, projector
from facecore.linalg.spectrum import Request

_SOLVED = (
    "mean_",
    "components_",
    "explained_variance_",
    "explained_variance_ratio_",
    "n_samples_",
    "whiten_",
    "n_components_",
    "_projector",
    "_gains",
)


class PCA(Projection):
    """The orthogonal axes of greatest variance, found exactly.

    Parameters
    ----------
    n_components
        An integer keeps that many axes. A fraction in (0, 1) keeps the fewest whose share of the
        variance exceeds it. None and 1.0 keep them all. Axes beyond the numerical rank are never
        kept, so `n_components_` can be smaller than asked.
    whiten
        Scale each projection to unit variance.
    solver
        "auto", or "dense" or "lanczos" to force one. All give the same axes.
    """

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

    def __init__(
        self, n_components: float | None = None, *, whiten: bool = False, solver: str = "auto"
    ) -> None:
        self.n_components = n_components
        self.whiten = whiten
        self.solver = solver

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Find the axes of rows or images, in memory, memory-mapped or in a Dask array."""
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
        """Add rows. The axes equal those of `fit` on all of them, solved when first read."""
        array = as_numbers(X)
        if not self.__sklearn_is_fitted__():
            shape, rows = array.shape[1:], as_matrix(array)
        else:
            shape, rows = self.input_shape_, self._matrix(X)
            if self._stream is None:
                raise ValueError(
                    "This PCA came from a file, or a fit too large to keep its scatter matrix. "
                    "Give every chunk to partial_fit of a new PCA."
                )
        size = rows.shape[1]
        check_matrix_fits(size, size, "partial_fit", "Use fit, which can stream a mapped file.")
        self._wanted()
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
        """The rows that projections onto the first `X.shape[1]` axes stand for."""
        self._check_fitted()
        scores = native(as_matrix(X))
        count, dtype = scores.shape[1], result_type(scores.dtype)
        if count > self.n_components_:
            raise ValueError(f"X has {count} columns, but this PCA has {self.n_components_} axes.")
        if self._gains is not None:
            scores = (scores / self._gains[:count]).astype(dtype)
        return matmul(check_finite(scores), self.components_[:count], dtype, self.mean_)

    def reconstruction_error(self, X: ArrayLike, n_components: int | None = None) -> Array:
        """The Euclidean distance of each sample from its rebuilding on the first axes."""
        matrix = self._matrix(X)
        if n_components is not None:
            check_integer("n_components", n_components, 0, self.n_components_)
        axes = self.components_[:n_components]
        errors = []
        for rows in native_blocks(matrix, 8 << 20):
            residual = matmul(
                matmul(Centered(rows, self.mean_), axes.T), axes, np.float64, self.mean_
            )
            residual -= rows
            errors.append(check_result(np.sqrt(np.vecdot(residual, residual))[None], rows)[0])
        return np.concatenate(errors).astype(result_type(matrix.dtype))

    def count_for(self, n_components: float | None) -> int:
        """How many of these axes a fit with another `n_components` would have kept."""
        self._check_fitted()
        request = Request(PCA(n_components)._wanted(), self.solver, None, self.n_components_)
        return request.count(self.explained_variance_ratio_, 1.0, 1)

    def _wanted(self) -> int | float | None:
        check_choice("solver", self.solver, ("auto", "dense", "lanczos"))
        if self.n_components is None:
            return None
        if isinstance(self.n_components, Integral):
            return check_integer("n_components", self.n_components)
        if self.n_components == 1:
            return None
        return check_number("n_components, unless an integer or None,", self.n_components, 0, 1)

    def _request(self, dtype: Any, shape: tuple[int, ...]) -> Request:
        request = Request(self._wanted(), self.solver, dtype, min(shape[0] - 1, shape[1]))
        if shape[0] == 1:
            raise ValueError("X has 1 sample, and so no variance; PCA needs at least two.")
        return request

    def _derive(self, fitted: dict[str, Any]) -> dict[str, Any]:
        return {
            "n_components_": len(fitted["components_"]),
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
    components = spectrum.vectors.astype(request.dtype, copy=False)
    fix_signs(components)
    return {
        "mean_": axes.mean,
        "components_": components,
        "explained_variance_": spectrum.values / (axes.count - 1),
        "explained_variance_ratio_": spectrum.values / spectrum.trace,
        "n_samples_": axes.count,
    }
