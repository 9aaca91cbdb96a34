"""The dense symmetric eigensolver: reduce to tridiagonal form, solve that, and transform back.

These are the stages of LAPACK's dsyevd. Taking them apart lets Ctrl-C in, and spends the last two
on the wanted vectors only.
"""
import numpy as np

from facecore._kernels.eigen.householder import Reduction
from facecore._kernels.eigen.tridiagonal import tridiagonal_eigenpairs
from facecore._kernels.runtime.blas_threads import limit_blas

cdef Py_ssize_t LARGEST_SIZE = 32_766  # LAPACK counts its workspace in 32 bits


def dense_eigenpairs(matrix, wanted, dtype=np.float64):
    """The largest eigenvalues, descending, and their vectors as rows, for use in `dtype`.

    `wanted(values)` says how many to keep, given the top of the spectrum, or else guesses a larger
    number. Reads the upper triangle of `matrix`.
    """
    size = len(matrix)
    if matrix.shape != (size, size) or not 0 < size <= LARGEST_SIZE:
        raise ValueError(f"Expected a square matrix of at most {LARGEST_SIZE} rows.")
    # Work in float32 blurs a vector's small entries, which matter where features differ in scale.
    if dtype == np.float32 and matrix.diagonal().max() > 100 * matrix.diagonal().min():
        dtype = np.float64
    with limit_blas(1):
        reduction = Reduction(matrix)
        values, vectors = tridiagonal_eigenpairs(
            reduction.diagonal, reduction.beside, wanted, dtype
        )
        return values, reduction.transform_back(vectors)
