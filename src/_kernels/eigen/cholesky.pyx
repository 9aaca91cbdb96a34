"""Cholesky factorisation with pivoting, which reveals the rank: LAPACK's dpstrf.

For a positive semi-definite A, each step takes the largest remaining diagonal entry as its pivot.
After r steps, A in the order of the pivots is Rᵀ R plus a remainder that is no larger than the next
pivot, where R is upper triangular with r rows.

A factorisation of our own on the pool does not pay: at 2,016 rows it took twice as long as dpstrf.
"""
import numpy as np

from facecore._kernels.runtime.blas_threads import limit_blas
from facecore._kernels.runtime.pool import get_thread_count

from libc.string cimport memcpy

from facecore._kernels.eigen.tuning cimport SMALLEST_TO_THREAD
from facecore._kernels.runtime.blas cimport blas, load_blas


def pivoted_cholesky(double[:, ::1] matrix, double floor, Py_ssize_t max_rank):
    """`factor` and `pivots`, with matrix = factorᵀ factor and factor[:, pivots] upper triangular.

    Stops where the pivots fall to `floor`. Reads the upper triangle of `matrix`, whose first rows
    become the factor.
    """
    cdef Py_ssize_t size = len(matrix), rank = 0, row, i
    if matrix.shape[1] != size or floor < 0:
        raise ValueError("Expected a square matrix, and a floor that is not negative.")
    cdef int[::1] order = np.empty(size, np.intc)
    cdef double[::1] work = np.empty(2 * size)
    array = np.asarray(matrix)
    if array.diagonal().max(initial=0) > floor:  # dpstrf takes its first pivot unchecked
        load_blas()
        with limit_blas(get_thread_count() if size >= SMALLEST_TO_THREAD else 1):
            with nogil:
                rank = blas().pivoted_cholesky(size, &matrix[0, 0], floor, &order[0], &work[0])
    rank = min(rank, max_rank)
    with nogil:  # put the columns of R back in their own order
        for row in range(rank):
            for i in range(size):
                work[order[i] - 1] = matrix[row, i] if i >= row else 0
            memcpy(&matrix[row, 0], &work[0], size * sizeof(double))
    return array[:rank], np.asarray(order)[:rank].astype(np.intp) - 1
