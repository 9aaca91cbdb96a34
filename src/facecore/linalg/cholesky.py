"""A positive definite matrix as Rᵀ R, for an upper triangle R, and what that solves."""

from dataclasses import dataclass

from facecore._kernels.passes.triangle import mirror
from facecore._kernels.runtime.blas_threads import limit_blas
from facecore.core.threads import get_num_threads
from facecore.core.validation import Array

# Multiply-adds. BLAS threads spin on after a call, which only a long one repays.
_LEAST_TO_THREAD = 6e8


@dataclass(frozen=True)
class Cholesky:
    lower: Array  # Rᵀ, in Fortran's order

    @classmethod
    def of(cls, matrix: Array, remedy: str) -> "Cholesky":
        """From the upper triangle, which this overwrites."""
        with limit_blas(threads_for(len(matrix) ** 3 / 6)):
            from scipy.linalg.lapack import dpotrf  # loaded with BLAS, at first use

            lower, failed = dpotrf(matrix.T, lower=True, clean=False, overwrite_a=True)
        if failed:
            raise ValueError(f"The samples are too nearly dependent to solve for. {remedy}")
        return cls(lower)

    def solve(self, columns: Array, *, transposed: bool = False) -> Array:
        """R⁻¹ columns, or R⁻ᵀ columns."""
        with limit_blas(threads_for(len(self.lower) * columns.size / 2)):
            from scipy.linalg.lapack import dtrtrs

            return dtrtrs(self.lower, columns, lower=True, trans=0 if transposed else 1)[0]

    def inverse(self) -> Array:
        """Of the whole matrix. This uses up the factor."""
        with limit_blas(threads_for(len(self.lower) ** 3 / 3)):
            from scipy.linalg.lapack import dpotri

            inverse = dpotri(self.lower, lower=True, overwrite_c=True)[0].T
        mirror(inverse)
        return inverse


def threads_for(operations: float) -> int:
    return get_num_threads() if operations >= _LEAST_TO_THREAD else 1
