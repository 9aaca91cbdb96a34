"""The routes from rows to principal axes.

The n x n Gram matrix and the d x d scatter matrix share their eigenvalues, so the smaller one is
solved. Where even that costs more to form than a few hundred products with the data, or would not
fit in memory, Lanczos works on the rows themselves.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from facecore._kernels.eigen.cholesky import pivoted_cholesky
from facecore._kernels.passes.spreads import column_spread
from facecore._kernels.products.gram import exact_pixels, gram_matrix
from facecore._kernels.products.projection import Projector, combine_rows
from facecore._kernels.runtime.matrix import Centered
from facecore.core.limits import WORKING_MATRIX_BYTES, check_matrix_fits, fits_in_memory
from facecore.core.validation import LARGEST_VALUE, Array, native, native_blocks
from facecore.linalg.moments import Moments, checked_mean, join_means
from facecore.linalg.spectrum import FLOAT32_SHARE, Request, Spectrum, check_variance

# Processor cycles for one value: in the product, for each of its rows; in a pass over the data,
# for each vector; and in a product with the formed matrix, for each vector. Measured on AVX-512.
_PRODUCT_COST = {1: 1 / 190, 4: 1 / 56, 8: 1 / 28}  # by bytes a value
_PASS_COST = {1: 0.1, 4: 0.1, 8: 0.25}
_MATRIX_COST = 0.09
# Rows from a disk or a cluster want enough vectors a pass to hide the time spent reading them.
_STREAMED_WIDTH = 32
_SMALLEST_FOR_PASSES = 1200
_CACHED_BYTES = 8 << 20  # rows that a second product still finds in the cache
KEPT_FEATURES = 512
# Smaller products take well under a millisecond in float64.
_FLOAT32_OPERATIONS = 5e7
_ROWS_FOR_A_PILOT = 24  # for each feature


@dataclass(frozen=True)
class PrincipalAxes:
    count: int
    mean: Array
    spectrum: Spectrum  # of the scatter matrix
    moments: Moments | None = None  # where they are small, so that partial_fit can go on

    def above_rounding(self) -> Spectrum:
        """Without the last axes if they hold only the noise of storing offset values in float32."""
        values, vectors = self.spectrum.values, self.spectrum.vectors
        # The largest eigenvalue of that noise, were every feature's like this one's.
        spread = (np.sqrt(self.count) + np.sqrt(len(self.mean))) ** 2
        noise = spread * np.square(float(np.finfo(np.float32).eps) * self.mean) / 8
        count, loudest = len(values), noise.max()
        while count > 1 and loudest > values[count - 1] < np.square(vectors[count - 1]) @ noise:
            count -= 1
        return Spectrum(values[:count], vectors[:count], self.spectrum.trace)


@dataclass(frozen=True)
class Spread:
    """Count, mean and the trace of the scatter: `Moments` without the d x d matrix."""

    count: int
    mean: Array
    trace: float

    @classmethod
    def of(cls, matrix: Array) -> "Spread":
        def of_block(block: Array) -> Spread:
            mean = checked_mean(block)
            return cls(len(block), mean, float(column_spread(Centered(block, mean))[0].sum()))

        return reduce(cls.merge, map(of_block, native_blocks(matrix)))

    @property
    def variance(self) -> float:
        return self.trace / self.count

    def merge(self, other: "Spread") -> "Spread":
        count, mean, gap = join_means(self.count, self.mean, other.count, other.mean)
        return Spread(count, mean, self.trace + other.trace + float(np.square(gap).sum()))


def from_rows(matrix: Array, request: Request) -> PrincipalAxes:
    """In float32 where that is faster and proves precise enough, and otherwise in float64."""
    if request.dtype == np.float32 and (
        matrix.dtype == np.uint8 or _suits_float32(matrix, request)
    ):
        with suppress(OverflowError, _TooCoarse), np.errstate(invalid="ignore"):
            return _from_rows(matrix, request, np.float32)
    try:
        return _from_rows(matrix, request, np.float64)
    except OverflowError:
        raise ValueError(f"X is too large; rescale it to within {LARGEST_VALUE:g}.") from None


def _suits_float32(matrix: Array, request: Request) -> bool:
    """A guess at whether the wanted eigenvalues will survive; a wrong one only costs time."""
    size, wanted = min(matrix.shape), request.n_components or request.max_rank
    if size * matrix.size <= _FLOAT32_OPERATIONS:
        return False
    if wanted < size / 8 or len(matrix) < _ROWS_FOR_A_PILOT * size:
        return wanted < size / 2
    # The pivots of a few rows' scatter fall much as the eigenvalues of all the rows do.
    with np.errstate(all="ignore"):
        pilot = Moments.of(matrix[:: len(matrix) // (2 * size)]).scatter
        floor, count = 2 * FLOAT32_SHARE * np.trace(pilot) / size, int(min(wanted, size))
        return len(pivoted_cholesky(pilot, floor, count)[1]) == count


class _TooCoarse(Exception):
    """Rounding to float32 has disturbed the smallest of the wanted eigenvalues."""


def _from_rows(matrix: Array, request: Request, dtype: Any) -> PrincipalAxes:
    wide = len(matrix) < matrix.shape[1]
    if wide:
        matrix = native(matrix)
    axes = _by_passes(matrix, request, dtype)
    is_exact = axes is None and matrix.dtype == np.uint8
    if axes is None and wide:
        mean, pixels = checked_mean(matrix), exact_pixels(matrix, len(matrix))
        gram = gram_matrix(pixels, mean, dtype)
        if dtype == np.float32 and np.trace(gram) < 1e-25 * matrix.size:  # underflow
            raise _TooCoarse
        axes = PrincipalAxes(len(matrix), mean, request.of_matrix(gram))
    elif axes is None:
        moments = Moments.of(matrix, dtype)
        if dtype == np.float32 and np.trace(moments.scatter) < 1e-25 * matrix.size:
            raise _TooCoarse
        axes = from_moments(moments, request)
        if dtype == np.float32 and not is_exact:
            axes = replace(axes, moments=None)
    spectrum = axes.spectrum
    if dtype == np.float32 and not is_exact and not spectrum.survives_float32():
        raise _TooCoarse
    if not wide:
        return axes
    # An axis is the combination of the rows that its Gram eigenvector gives, at unit length.
    weights = spectrum.vectors / np.sqrt(spectrum.values)[:, None]
    is_graded = spectrum.values[-1] < 1e-7 * spectrum.values[0]
    vectors = combine_rows(weights, matrix, axes.mean, np.float64 if is_graded else request.dtype)
    return PrincipalAxes(axes.count, axes.mean, Spectrum(spectrum.values, vectors, spectrum.trace))


def from_moments(moments: Moments, request: Request) -> PrincipalAxes:
    spectrum = request.of_matrix(moments.scatter, request.dtype)
    kept = moments if len(moments.mean) <= KEPT_FEATURES else None
    return PrincipalAxes(moments.count, moments.mean, spectrum, kept)


def _by_passes(matrix: Array, request: Request, dtype: Any) -> PrincipalAxes | None:
    """Lanczos on the rows, or None where forming the product is the better way."""
    size, depth = sorted(matrix.shape)
    must = not fits_in_memory(size, size)
    # As many vectors as cost what the product would have.
    item = 1 if matrix.dtype == np.uint8 and dtype == np.float32 else np.dtype(dtype).itemsize
    extra = _PASS_COST[item] * depth - _MATRIX_COST * size
    budget = int(size * min(0.5, _PRODUCT_COST[item] * depth / max(extra, 1e-9)))
    width, wanted = 8 if item == 8 else 16, request.n_components
    is_few = isinstance(wanted, int) and 4 * wanted + 16 * width < budget
    if not must and (request.solver == "dense" or not is_few or size < _SMALLEST_FOR_PASSES):
        return None
    spread = Spread.of(matrix)

    def apply(block: Array) -> Array:
        if len(matrix) >= matrix.shape[1]:
            return scatter_times(matrix, spread, block, dtype)
        combined = combine_rows(block, matrix, spread.mean, dtype, spread.variance)
        project = Projector(combined, spread.mean, spread.variance)
        return project(matrix, dtype).T.astype(np.float64, order="C")

    if must:
        spectrum = solve_by_passes(apply, size, spread, request)
        return PrincipalAxes(spread.count, spread.mean, spectrum)
    found = request.of_operator(
        apply, size, check_variance(spread.trace), budget, width, optional=True
    )
    return None if found is None else PrincipalAxes(spread.count, spread.mean, found)


def scatter_times(matrix: Array, spread: Spread, block: Array, dtype: Any) -> Array:
    """`block` times the scatter of the rows about the mean of `spread`, in one pass over them."""
    project = Projector(block.astype(dtype), spread.mean, spread.variance)
    total = np.zeros(block.shape)
    for rows in native_blocks(matrix, _CACHED_BYTES):
        total += combine_rows(project(rows, dtype).T, rows, project.mean, dtype, spread.variance)
    return total


def solve_by_passes(
    apply: Callable[[Array], Array], size: int, spread: Spread, request: Request
) -> Spectrum:
    """For when the product cannot be formed, so that Lanczos has to finish."""
    remedy = 'Ask for fewer components, with solver="auto".'
    if request.solver == "dense":
        check_matrix_fits(size, size, "The dense solver", remedy)
    budget = WORKING_MATRIX_BYTES // (8 * size)
    spectrum = request.of_operator(
        apply, size, check_variance(spread.trace), budget, _STREAMED_WIDTH
    )
    if spectrum is None:
        raise ValueError(
            f"n_components={request.n_components} needs more than {budget:,} vectors of {size:,} "
            f"values, which is past the limit of {WORKING_MATRIX_BYTES / 1e9:.1f} GB. {remedy}"
        )
    return spectrum
