"""The dense symmetric eigensolver, in the three stages of LAPACK's dsyevd.

    A = Q T Qᵀ        householder.pyx reduces A to a tridiagonal T
    T z = value z     tridiagonal.pyx solves that
    v = Q z           householder.pyx transforms the vectors back

Taking the stages apart lets Ctrl-C in, spends the last two on the wanted vectors only, and keeps
them on the pool. With dsyevd in its place the PCA of 200 ORL faces takes 1.6 times as long, and
with dsyevr 2.5 times. For all 2,016 axes of Yale B at 48 x 42, where the second stage is LAPACK's
anyway, they take 1.0 and 1.2 times as long (benchmarks.shortcuts).
"""
from facecore._kernels.eigen.householder import Reduction
from facecore._kernels.eigen.tridiagonal import tridiagonal_eigenpairs
from facecore._kernels.runtime.blas_threads import limit_blas

cdef Py_ssize_t LARGEST_SIZE = 32_766  # LAPACK counts its workspace in 32 bits


def dense_eigenpairs(matrix, wanted):
    """The largest eigenvalues, descending, and their vectors as rows.

    `wanted(values)` says how many to keep, given the top of the spectrum, or else guesses a larger
    number. Reads the upper triangle of `matrix`.
    """
    size = len(matrix)
    if matrix.shape != (size, size) or not 0 < size <= LARGEST_SIZE:
        raise ValueError(f"Expected a square matrix of at most {LARGEST_SIZE} rows.")
    with limit_blas(1):
        reduction = Reduction(matrix)
        values, vectors = tridiagonal_eigenpairs(reduction.diagonal, reduction.off_diagonal, wanted)
        return values, reduction.transform_back(vectors)
