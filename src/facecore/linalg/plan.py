"""Which solver finds PCA's axes: a pure function of the data's shape and type, and the request.

Every solver gives the same axes, so the plan decides only time and memory. Its rules, in order:

1. The product is the smaller of the n x n Gram matrix and the d x d scatter matrix.
2. If that does not fit in memory, Lanczos works on the rows themselves, in passes.
3. It does so too where the few vectors that are wanted cost less than forming the product.
4. Otherwise the product is formed. Lanczos finds a few of its eigenpairs, the dense solver many.

How long Lanczos takes depends on the spectrum, which no plan can know. So it gets a budget, of as
many vectors as cost what the next solver would, and hands over once those look too few.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from facecore._kernels.eigen.lanczos import first_check
from facecore.core import limits
from facecore.linalg.spectrum import Request

# Lanczos on the rows: "few axes" in benchmarks.shortcuts, which takes twice as long without.
SMALLEST_FOR_PASSES = 1200
# Processor cycles for one value, by its bytes, on AVX-512: in forming the product, for each of its
# rows; in a pass over the data, for each vector; and in multiplying the product, for each vector.
PRODUCT_COST = {1: 1 / 190, 4: 1 / 56, 8: 1 / 28}
PASS_COST = {1: 0.1, 4: 0.1, 8: 0.25}
MATRIX_COST = 0.09
PASS_MARGIN = 2  # the budget must reach this many times the vectors that should be enough

# Lanczos on the product: "150 axes" there, which takes 2.3 times as long without.
SMALLEST_FOR_LANCZOS = 400  # below this the dense solver takes a few milliseconds
LANCZOS_SHARE = 0.47  # so many vectors for each row of the product cost what the dense solver does
LANCZOS_MARGIN = 1.43  # the budget must leave room to go on after the first check
SMALLEST_FOR_WIDE_BLOCKS = 1500

# Products in float32: the row pca-float, which takes 1.7 times as long in float64.
FLOAT32_OPERATIONS = 5e7  # fewer take well under a millisecond in float64

# Rows from a disk or a cluster want enough vectors a pass to hide the time spent reading them.
STREAMED_WIDTH = 32
# Each block of a Dask array returns a d x d matrix; beyond 270 MB, passes move less data.
WIDEST_SCATTER_FOR_BLOCKS = 5800

_REMEDY = 'Ask for fewer components, with solver="auto".'


@dataclass(frozen=True)
class Solver:
    """The dense solver or Lanczos on the formed product, or Lanczos in passes over the rows."""

    method: Literal["dense", "lanczos", "passes"]
    budget: int = 0  # Lanczos gives up beyond this many vectors
    width: int = 0  # vectors in one of its blocks
    optional: bool = False  # another solver follows, so it may give up sooner


@dataclass(frozen=True)
class Plan:
    product: Literal["gram", "scatter"]
    precision: Any  # in which floats are multiplied; bytes are multiplied exactly
    solvers: tuple[Solver, ...]  # each takes over if the one before runs out of its budget

    @property
    def name(self) -> str:
        """Of the solver that is expected to finish."""
        return solver_name(self.solvers[0].method, self.product)


def solver_name(method: str, product: str) -> str:
    """As `PCA.solver_` shows it."""
    return "lanczos_rows" if method == "passes" else f"{method}_{product}"


def plan_rows(
    shape: tuple[int, ...], dtype: Any, request: Request, *, allow_float32: bool = True
) -> Plan:
    """The plan for a matrix in memory or in a mapped file."""
    size, depth = sorted(shape)
    product: Literal["gram", "scatter"] = "gram" if shape[0] < shape[1] else "scatter"
    precision = np.float64
    if allow_float32 and request.dtype == np.float32:
        precision = _precision(size, depth, dtype, request)
    if not limits.fits_in_memory(size, size):
        return Plan(product, precision, (_streamed(size, request),))
    is_bytes = dtype == np.uint8 and precision == np.float32
    passes = _passes(size, depth, 1 if is_bytes else np.dtype(precision).itemsize, request)
    return Plan(product, precision, (*passes, *product_solvers(size, request)))


def plan_blocks(features: int, request: Request) -> Plan:
    """The plan for a Dask array, whose blocks never meet in a Gram matrix."""
    if features > WIDEST_SCATTER_FOR_BLOCKS:
        return Plan("scatter", np.float64, (_streamed(features, request),))
    return Plan("scatter", np.float64, product_solvers(features, request))


def product_solvers(size: int, request: Request) -> tuple[Solver, ...]:
    """The solvers for a symmetric matrix that has been formed."""
    width = 16 if size >= SMALLEST_FOR_WIDE_BLOCKS else 8
    if request.solver == "lanczos":
        return (Solver("lanczos", size, width),)
    budget = int(LANCZOS_SHARE * size)
    has_room = LANCZOS_MARGIN * first_check(request.first_guess, width) <= budget
    if request.solver == "auto" and size >= SMALLEST_FOR_LANCZOS and has_room:
        return Solver("lanczos", budget, width, optional=True), Solver("dense")
    return (Solver("dense"),)


def past_the_limit(size: int, request: Request) -> ValueError:
    """The error for when not even Lanczos's vectors fit in memory."""
    return ValueError(
        f"n_components={request.n_components} needs more than {_most_vectors(size):,} vectors of "
        f"{size:,} values, which is past the limit of {limits.WORKING_MATRIX_BYTES / 1e9:.1f} GB. "
        + _REMEDY
    )


def _precision(size: int, depth: int, dtype: Any, request: Request) -> Any:
    """The top half of a spectrum usually survives float32. If not, the fit repeats in float64."""
    is_large = size * size * depth > FLOAT32_OPERATIONS
    is_top_half = request.first_guess < size / 2
    return np.float32 if dtype == np.uint8 or (is_large and is_top_half) else np.float64


def _passes(size: int, depth: int, item_bytes: int, request: Request) -> tuple[Solver, ...]:
    """Lanczos on the rows, if that is likely to beat forming the product."""
    wanted = request.n_components
    if request.solver == "dense" or not isinstance(wanted, int) or size < SMALLEST_FOR_PASSES:
        return ()
    # A vector costs this much more in a pass than in a product with the formed matrix.
    extra_cost = max(PASS_COST[item_bytes] * depth - MATRIX_COST * size, 1e-9)
    budget = int(size * min(0.5, PRODUCT_COST[item_bytes] * depth / extra_cost))
    width = 8 if item_bytes == 8 else 16
    if PASS_MARGIN * first_check(request.first_guess, width) >= budget:
        return ()
    return (Solver("passes", budget, width, optional=True),)


def _streamed(size: int, request: Request) -> Solver:
    """For when the product cannot be formed, so that Lanczos has to finish."""
    if request.solver == "dense":
        limits.check_matrix_fits(size, size, "The dense solver", _REMEDY)
    if min(first_check(request.first_guess, STREAMED_WIDTH), size) > _most_vectors(size):
        raise past_the_limit(size, request)
    return Solver("passes", _most_vectors(size), STREAMED_WIDTH)


def _most_vectors(size: int) -> int:
    return limits.WORKING_MATRIX_BYTES // (8 * size)
