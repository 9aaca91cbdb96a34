"""Kernel principal component analysis: PCA of the samples' images φ(x) in a kernel's space.

The Gram trick needs only the dot products K[i, j] = φ(x[i]).φ(x[j]), which the kernel gives. With
g the row means of K, the Gram matrix of the centred images is

    C[i, j] = K[i, j] - g[i] - g[j] + mean(g).

If C u = λ u, a sample's coordinate on that axis is the sum of (K(x, x[i]) - g[i]) u[i] / sqrt(λ).
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facecore._kernels.passes.means import column_means
from facecore._kernels.passes.signs import fix_signs
from facecore._kernels.passes.spreads import largest_magnitude
from facecore._kernels.passes.triangle import add_outer_products, mirror
from facecore._kernels.products.gram import exact_pixels
from facecore._kernels.products.projection import Projector
from facecore.core.errors import warn
from facecore.core.estimator import training_rows
from facecore.core.limits import check_matrix_fits
from facecore.core.transformer import Transformer
from facecore.core.validation import (
    LARGEST_VALUE,
    Array,
    check_finite,
    check_integer,
    is_native,
    native_blocks,
    result_type,
)
from facecore.linalg import eigenpairs
from facecore.linalg.kernel_functions import KernelBasis, KernelSpec, checked_kernel, gamma_for
from facecore.linalg.moments import checked_mean
from facecore.linalg.plan import plan_rows
from facecore.linalg.principal_axes import survives_float32
from facecore.linalg.spectrum import Request, Spectrum, rank_floor

_BLOCK_VALUES = 1 << 22  # kernel values held at a time by `transform`
# Rounding a product to float32 moves an eigenvalue of C by well under this share of max |K|.
_FLOAT32_NOISE = 1e-5


class KernelPCA(Transformer):
    """PCA in a kernel's feature space, whose axes can follow curved structure in the samples.

    The model keeps its training samples, and its fit needs an n x n matrix.

    Parameters
    ----------
    n_components : int, optional
        At most this many axes. Those whose eigenvalue is not above rounding are never kept.
    kernel : {"rbf", "poly", "sigmoid", "linear", "precomputed"}, default "rbf"
        As for `SVC`. "linear" gives the coordinates of `PCA`.
    gamma : float, "scale", "auto" or None, default "scale"
        "scale" is 1 / (d var(X)), which suits pixels of any range. "auto" and None are 1 / d.
    degree : int, default 3
        Of the "poly" kernel.
    coef0 : float, default 1
        Of the "poly" and "sigmoid" kernels.
    random_state : optional
        Taken so that programs for scikit-learn run as they are. Nothing here is random.

    Attributes
    ----------
    eigenvalues_ : ndarray of shape (k,)
        Those of the centred kernel matrix, the largest first.
    eigenvectors_ : ndarray of shape (n, k)
        Their unit vectors, as columns. Each one's entry of largest magnitude is positive.
    X_fit_ : ndarray of shape (n, d)
        The training samples; empty for the "precomputed" kernel.
    kernel_means_ : ndarray of shape (n,)
        Each one's mean kernel value with them all.
    kernel_ : tuple
        The kernel's name, gamma, coef0 and degree, as fitted.
    gamma_ : float
        The gamma that was used.
    n_components_ : int
        The number of axes, k.
    input_shape_ : tuple of int
        The shape of one sample.
    n_features_in_ : int
        Its number of values, d.

    References
    ----------
    .. [1] B. Schölkopf, A. Smola and K.-R. Müller, "Nonlinear component analysis as a kernel
       eigenvalue problem", Neural Computation 10(5), 1998.

    Examples
    --------
    >>> import facecore as fc
    >>> images = fc.make_faces(people=10, shots=4, size=(32, 24)).images
    >>> fc.KernelPCA(5).fit(images[:30]).transform(images[30:]).shape
    (10, 5)
    """

    _has_nested_axes = True
    _saved: ClassVar[Mapping[str, str]] = {
        "eigenvalues_": "float k",
        "eigenvectors_": "float n k",
        "kernel_means_": "float n",
        "X_fit_": "",
        "kernel_": "",
    }

    eigenvalues_: Array
    eigenvectors_: Array
    kernel_means_: Array
    X_fit_: Array
    kernel_: KernelSpec
    gamma_: float
    n_components_: int
    _basis: KernelBasis | None
    _projector: Projector

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: str = "rbf",
        gamma: float | str | None = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Find the axes.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Rows or images; for the "precomputed" kernel, their square matrix of kernel values.
        y : None
            Not used.

        Returns
        -------
        self
            The fitted model.
        """
        self._fit(X)
        return self

    def fit_transform(self, X: ArrayLike, y: Any = None) -> Array:
        """Fit, and give the samples' own coordinates, which cost nothing more.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            As for `fit`.
        y : None
            Not used.

        Returns
        -------
        ndarray of shape (n, n_components_)
            As `transform` would give, to rounding.
        """
        dtype = self._fit(X)
        return (self.eigenvectors_ * np.sqrt(self.eigenvalues_)).astype(dtype, order="C")

    def transform(self, X: ArrayLike) -> Array:
        """Project samples onto the axes.

        Parameters
        ----------
        X : array of shape (n, d) or (n, height, width)
            Rows or images; for the "precomputed" kernel, their kernel values with the training
            samples.

        Returns
        -------
        ndarray of shape (n, n_components_)
            Each sample's coordinates: float32 for uint8, float16 or float32 input, else
            float64.
        """
        matrix, parts = self._matrix(X), []
        size = max(256, _BLOCK_VALUES // len(self.kernel_means_)) * matrix[0].nbytes
        for rows in map(check_finite, native_blocks(matrix, size)):
            values = self._basis.against(rows) if self._basis else rows
            parts.append(self._projector(values, np.float64))
        with np.errstate(over="ignore"):
            scores = np.concatenate(parts, dtype=result_type(matrix.dtype))
        if not np.isfinite(scores).all():
            raise ValueError("The kernel overflows on X. Scale it as the training data was scaled.")
        return scores

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def _fit(self, X: ArrayLike) -> Any:
        """Returns the type of the results."""
        given, shape = training_rows(X)
        count, dtype = len(given), result_type(given.dtype)
        if self.n_components is not None:
            check_integer("n_components", self.n_components)
        if count == 1:
            raise ValueError("X has 1 sample, and so no variance; KernelPCA needs at least two.")
        check_matrix_fits(count, count, "KernelPCA", "Fit it on a part of the samples.")
        rows = exact_pixels(given, count)
        mean = column_means(rows)
        gamma = gamma_for("auto" if self.gamma is None else self.gamma, rows, mean)
        kernel = checked_kernel(self.kernel, gamma, self.coef0, self.degree)
        # The sigmoid has negative eigenvalues too, which Lanczos's stopping rule does not expect.
        solver = "dense" if self.kernel == "sigmoid" else "auto"
        request = Request(self.n_components, solver, dtype, count - 1)
        if self.kernel != "precomputed":
            spectrum, means = _of_rows(KernelBasis(kernel, rows, mean), request)
            kept = rows.copy() if rows is given else rows
        elif given.shape == (count, count):
            spectrum, means, _ = _of_matrix(given.astype(np.float64), request)
            kept = np.empty((0, 0))
        else:
            raise ValueError(f"A precomputed kernel must be square, but X has shape {given.shape}.")
        if self.kernel == "rbf" and count > 2 and count * means.max() < 1 + 1e-6:
            warn(f'gamma={gamma:g} makes no two samples alike. Try gamma="scale".', UserWarning)
        fix_signs(spectrum.vectors)
        self._adopt(
            shape,
            eigenvalues_=spectrum.values,
            eigenvectors_=np.ascontiguousarray(spectrum.vectors.T),
            kernel_means_=means,
            X_fit_=kept,
            kernel_=kernel,
        )
        return dtype

    def _count_out(self) -> int:
        return self.n_components_

    def _derive(self, fitted: dict[str, Any]) -> dict[str, Any]:
        kernel, rows = checked_kernel(*fitted["kernel_"]), fitted["X_fit_"]
        means, basis = fitted["kernel_means_"], None
        if kernel[0] != "precomputed":
            if rows.shape != (len(means), fitted["n_features_in_"]) or not is_native(rows):
                raise ValueError(f"X_fit_ is {rows.dtype} of shape {rows.shape}")
            basis = KernelBasis(kernel, rows, checked_mean(rows))
        weights = fitted["eigenvectors_"] / np.sqrt(fitted["eigenvalues_"])
        return {
            "gamma_": kernel[1],
            "n_components_": weights.shape[1],
            "_basis": basis,
            # Weights that sum to 0 ignore what is the same for all of a probe's kernel values.
            "_projector": Projector((weights - weights.mean(axis=0)).T, means),
        }


def _of_rows(basis: KernelBasis, request: Request) -> tuple[Spectrum, Array]:
    """From float32 products where PCA would use them and they prove precise enough."""
    rows = basis.rows
    if rows.dtype == plan_rows(rows.shape, rows.dtype, request).precision == np.float32:
        with suppress(ValueError), np.errstate(invalid="ignore"):
            spectrum, means, largest = _of_matrix(basis.own_matrix(np.float32), request)
            if survives_float32(spectrum) and spectrum.values[-1] > _FLOAT32_NOISE * largest:
                return spectrum, means
    return _of_matrix(basis.own_matrix(np.float64), request)[:2]


def _of_matrix(matrix: Array, request: Request) -> tuple[Spectrum, Array, float]:
    """Centre K in place and solve it. Also gives its row means and its largest magnitude."""
    mirror(matrix)
    largest, means, ones = largest_magnitude(matrix), column_means(matrix), np.ones(len(matrix))
    if not largest <= LARGEST_VALUE:
        raise ValueError("The kernel overflows. Scale X, or lower gamma or degree.")
    add_outer_products(matrix, [-means, ones], [ones, means.mean() - means])
    floor = rank_floor(len(matrix), largest)
    if np.trace(matrix) > floor:
        found = eigenpairs.of_matrix(matrix, request)
        if count := np.count_nonzero(found.values > floor):
            found = replace(found, values=found.values[:count], vectors=found.vectors[:count])
            return found, means, largest
    raise ValueError(
        "X has no variance under this kernel. Pass samples that differ, or change gamma or coef0."
    )
