"""From rows to principal axes, by the plan that plan.py makes.

With the centred rows as A (n x d), the axes are the eigenvectors of the scatter matrix Aᵀ A, which
is d x d. Faces have far more pixels than there are faces, and then the Gram trick applies (Sirovich
and Kirby, 1987; Turk and Pentland, 1991). Solve the n x n Gram matrix instead:

    A Aᵀ u = λ u   gives   Aᵀ A (Aᵀ u) = λ (Aᵀ u),   with   |Aᵀ u|² = λ.

So the eigenvalues are the same, and the axis is v = Aᵀ u / sqrt(λ): a combination of the rows.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from facecore._kernels.products.gram import exact_pixels, gram_matrix
from facecore._kernels.products.projection import Projector, combine_rows
from facecore.core.validation import Array, native, native_blocks
from facecore.linalg import eigenpairs
from facecore.linalg.moments import Moments, Spread, checked_mean
from facecore.linalg.plan import Plan, past_the_limit, plan_rows, solver_name
from facecore.linalg.spectrum import Request, Spectrum, TooLargeError

KEPT_FEATURES = 512  # a scatter matrix up to this side, 2 MB, is kept for partial_fit
_CACHED_BYTES = 8 << 20  # rows that a second product still finds in the cache

# Rounding a product to float32 moves each eigenvalue by about 1e-7 of the mean one. A wanted value
# has to reach these shares of the mean and of the largest, and the mean square must not underflow.
_SHARE_OF_MEAN = 1e-2
_SHARE_OF_LARGEST = 1e-6
_SMALLEST_SQUARE = 1e-25
# Weaker axes are combined in float64, since the rows that make them up all but cancel.
_WEAKEST_IN_FLOAT32 = 1e-7


class _TooCoarseError(Exception):
    """Rounding to float32 has disturbed the smallest of the wanted eigenvalues."""


@dataclass(frozen=True)
class PrincipalAxes:
    count: int
    mean: Array
    spectrum: Spectrum  # of the scatter matrix
    solver: str  # the one that finished
    moments: Moments | None = None  # where they are small and exact, so that partial_fit can go on

    def above_rounding(self) -> Spectrum:
        """Without the last axes if they hold only the noise of storing offset values in float32."""
        values, vectors = self.spectrum.values, self.spectrum.vectors
        # An n x d matrix of unit noise has no eigenvalue much above (sqrt(n) + sqrt(d))².
        edge = (np.sqrt(self.count) + np.sqrt(len(self.mean))) ** 2
        noise = edge * np.square(float(np.finfo(np.float32).eps) * self.mean) / 8
        count, loudest = len(values), noise.max()
        while count > 1 and loudest > values[count - 1] < np.square(vectors[count - 1]) @ noise:
            count -= 1
        return replace(self.spectrum, values=values[:count], vectors=vectors[:count])


def from_rows(matrix: Array, request: Request) -> PrincipalAxes:
    """In float32 where the plan says so and that proves precise enough, otherwise in float64."""
    plan = plan_rows(matrix.shape, matrix.dtype, request)
    if plan.precision == np.float32:
        with suppress(TooLargeError, _TooCoarseError), np.errstate(invalid="ignore"):
            return _follow(plan, matrix, request)
        plan = plan_rows(matrix.shape, matrix.dtype, request, allow_float32=False)
    return _follow(plan, matrix, request)


def from_moments(moments: Moments, request: Request) -> PrincipalAxes:
    spectrum = eigenpairs.of_matrix(moments.scatter, request)
    solver = solver_name(spectrum.method, "scatter")
    kept = moments if len(moments.mean) <= KEPT_FEATURES else None
    return PrincipalAxes(moments.count, moments.mean, spectrum, solver, kept)


def gram_trick(rows: Array, mean: Array, of_gram: Spectrum, dtype: Any) -> Spectrum:
    """The eigenpairs of the scatter matrix from those of the Gram matrix: v = Aᵀ u / sqrt(λ).

    This overwrites the vectors u.
    """
    weights = of_gram.vectors
    weights *= 1 / np.sqrt(of_gram.values)[:, None]
    strong = np.count_nonzero(of_gram.values >= _WEAKEST_IN_FLOAT32 * of_gram.values[0])
    if dtype == np.float64 or strong == len(weights):
        return replace(of_gram, vectors=combine_rows(weights, rows, mean, dtype))
    parts = (weights[:strong], dtype), (weights[strong:], np.float64)
    vectors = [combine_rows(part, rows, mean, precision) for part, precision in parts]
    return replace(of_gram, vectors=np.concatenate(vectors, dtype=dtype))


def scatter_times(matrix: Array, spread: Spread, dtype: Any, block: Array) -> Array:
    """V Aᵀ A for the vectors V of `block`, in one pass over the rows."""
    project = Projector(block.astype(dtype), spread.mean, spread.variance)
    total = np.zeros(block.shape)
    for rows in native_blocks(matrix, _CACHED_BYTES):
        total += combine_rows(project(rows, dtype).T, rows, project.mean, dtype, spread.variance)
    return total


def _gram_times(rows: Array, spread: Spread, dtype: Any, block: Array) -> Array:
    """V A Aᵀ for the vectors V of `block`, in two passes over the rows."""
    combined = combine_rows(block, rows, spread.mean, dtype, spread.variance)
    project = Projector(combined, spread.mean, spread.variance)
    return project(rows, dtype).T.astype(np.float64, order="C")


def _follow(plan: Plan, matrix: Array, request: Request) -> PrincipalAxes:
    if plan.product == "scatter":
        return _by_passes(plan, matrix, request) or _by_scatter(plan, matrix, request)
    rows = native(matrix)
    found = _by_passes(plan, rows, request) or _by_gram(plan, rows, request)
    return replace(found, spectrum=gram_trick(rows, found.mean, found.spectrum, request.dtype))


def _by_passes(plan: Plan, matrix: Array, request: Request) -> PrincipalAxes | None:
    """None if the plan does not start with passes, or hands over from them."""
    solver, size = plan.solvers[0], min(matrix.shape)
    if solver.method != "passes":
        return None
    spread = Spread.of(matrix)
    times = _gram_times if plan.product == "gram" else scatter_times
    apply = partial(times, matrix, spread, plan.precision)
    spectrum = eigenpairs.of_operator(apply, size, spread.trace, request, solver)
    if spectrum is None:
        if not solver.optional:
            raise past_the_limit(size, request)
        return None
    if plan.precision == np.float32:
        _check_precision(spectrum)
    return PrincipalAxes(spread.count, spread.mean, spectrum, plan.name)


def _by_gram(plan: Plan, rows: Array, request: Request) -> PrincipalAxes:
    mean = checked_mean(rows)
    gram = gram_matrix(exact_pixels(rows, len(rows)), mean, plan.precision)
    spectrum = _solve_product(gram, plan, rows, request)
    return PrincipalAxes(len(rows), mean, spectrum, solver_name(spectrum.method, "gram"))


def _by_scatter(plan: Plan, matrix: Array, request: Request) -> PrincipalAxes:
    moments = Moments.of(matrix, plan.precision)
    spectrum = _solve_product(moments.scatter, plan, matrix, request)
    solver = solver_name(spectrum.method, "scatter")
    is_kept = matrix.shape[1] <= KEPT_FEATURES and not _rounds_product(plan, matrix)
    return PrincipalAxes(len(matrix), moments.mean, spectrum, solver, moments if is_kept else None)


def _solve_product(product: Array, plan: Plan, matrix: Array, request: Request) -> Spectrum:
    if not _rounds_product(plan, matrix):
        return eigenpairs.of_matrix(product, request)
    if np.trace(product) < _SMALLEST_SQUARE * matrix.size:
        raise _TooCoarseError
    return _check_precision(eigenpairs.of_matrix(product, request))


def _rounds_product(plan: Plan, matrix: Array) -> bool:
    return plan.precision == np.float32 and matrix.dtype != np.uint8


def survives_float32(spectrum: Spectrum) -> bool:
    """Whether these eigenvalues are large enough to be found from products in float32."""
    mean, largest = spectrum.trace / spectrum.vectors.shape[1], spectrum.values[0]
    return bool(spectrum.values[-1] > max(_SHARE_OF_MEAN * mean, _SHARE_OF_LARGEST * largest))


def _check_precision(spectrum: Spectrum) -> Spectrum:
    if not survives_float32(spectrum):
        raise _TooCoarseError
    return spectrum
