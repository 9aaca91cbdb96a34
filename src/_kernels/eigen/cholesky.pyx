"""Cholesky factorisation with pivoting, which reveals the rank.

LAPACK's dpstrf does the same in one call that cannot be interrupted; this updates on the pool.
"""
import numpy as np

from facecore._kernels.products.gram_floats import add_float_product

from libc.math cimport sqrt

from facecore._kernels.runtime.blas cimport blas, load_blas
from facecore._kernels.runtime.matrix cimport Matrix, block, transpose, view
from facecore._kernels.runtime.pool cimport Job

cdef enum:
    PANEL = 96


cdef class Panel(Job):
    """Extends the factor by up to PANEL rows."""
    cdef double[:, ::1] negated, factor  # `negated` is minus what remains of the matrix
    cdef double[::1] diagonal
    cdef Py_ssize_t[::1] pivots
    cdef Matrix factor_view
    cdef Py_ssize_t rank
    cdef double floor

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t size = self.diagonal.shape[0], first = self.rank, pivot, i
        cdef double* diagonal = &self.diagonal[0]
        cdef double* row
        cdef double gain
        cdef Matrix earlier
        while self.rank < min(first + PANEL, self.factor.shape[0]):
            pivot = 0
            for i in range(size):
                if diagonal[i] > diagonal[pivot]:
                    pivot = i
            if not diagonal[pivot] > self.floor:
                return
            row, gain = &self.factor[self.rank, 0], -1 / sqrt(diagonal[pivot])
            for i in range(pivot):
                row[i] = self.negated[i, pivot]
            for i in range(pivot, size):
                row[i] = self.negated[pivot, i]
            if self.rank > first:
                earlier = block(self.factor_view, first, self.rank - first, 0, size)
                blas().gemv(1, transpose(earlier), &self.factor[first, pivot], size, 1, row, 1)
            for i in range(self.rank):
                row[self.pivots[i]] = 0
            row[pivot] = -diagonal[pivot]
            for i in range(size):
                row[i] *= gain
                diagonal[i] -= row[i] * row[i]
            diagonal[pivot], self.pivots[self.rank] = 0, pivot
            self.rank += 1


def pivoted_cholesky(matrix, double floor, Py_ssize_t max_rank):
    """`factor` and `pivots`, with matrix = factorᵀ factor and factor[:, pivots] upper triangular.

    Stops where the pivots fall to `floor`. Reads the upper triangle of `matrix`, and overwrites it.
    """
    cdef Panel job = Panel()
    cdef Py_ssize_t size = len(matrix), first
    if matrix.shape != (size, size):
        raise ValueError("Expected a square matrix.")
    job.diagonal, job.floor = matrix.diagonal().copy(), floor
    job.negated = np.negative(matrix, out=matrix)
    job.factor = factor = np.empty((min(size, max_rank), size))
    job.pivots = pivots = np.empty(len(factor), np.intp)
    job.factor_view = view(factor)
    load_blas()
    while True:
        first = job.rank
        job.run(1, 1, size > 2000)
        if job.rank < first + PANEL or job.rank == len(factor):
            return factor[:job.rank], pivots[:job.rank]
        add_float_product(matrix, factor[first:job.rank].T, np.float64)
