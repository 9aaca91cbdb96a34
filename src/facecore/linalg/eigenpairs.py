"""Runs the solvers of a plan on a symmetric, positive semi-definite matrix or operator."""

from collections.abc import Callable
from functools import partial

import numpy as np

from facecore._kernels.eigen.dense import dense_eigenpairs
from facecore._kernels.eigen.lanczos import lanczos_eigenpairs
from facecore._kernels.passes.triangle import mirror
from facecore._kernels.products.matmul import matmul
from facecore.core.validation import Array
from facecore.linalg.plan import Solver, product_solvers
from facecore.linalg.spectrum import Request, Spectrum, check_variance

# Lanczos stops when each residual is under this share of its eigenvalue.
_FLOAT32_TOLERANCE = 1e-6
_FLOAT64_TOLERANCE = 1e-10


def of_matrix(matrix: Array, request: Request) -> Spectrum:
    """The wanted eigenpairs, in float64. Reads the upper triangle, and may mirror it."""
    size, trace = len(matrix), check_variance(float(np.trace(matrix)))
    solver = product_solvers(size, request)[0]
    if solver.method == "lanczos":
        mirror(matrix)
        found = of_operator(lambda block: matmul(block, matrix.T), size, trace, request, solver)
        if found is not None:
            return found
    wanted = partial(request.count, trace=trace, size=size)
    return Spectrum(*dense_eigenpairs(matrix, wanted), trace)


def of_operator(
    apply: Callable[[Array], Array], size: int, trace: float, request: Request, solver: Solver
) -> Spectrum | None:
    """By Lanczos, where `apply(V)` is V times the matrix; or None, past the solver's budget."""
    wanted = partial(request.count, trace=check_variance(trace), size=size)
    tolerance = _FLOAT32_TOLERANCE if request.dtype == np.float32 else _FLOAT64_TOLERANCE
    found = lanczos_eigenpairs(
        apply, size, wanted, tolerance, solver.budget, solver.width, solver.optional
    )
    return None if found is None else Spectrum(*found, trace, solver.method)
