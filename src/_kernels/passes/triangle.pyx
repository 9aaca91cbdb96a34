"""Passes over a symmetric float64 matrix of which the upper triangle is kept."""
import numpy as np

from facecore._kernels.runtime.dispatch cimport FLOAT64
from facecore._kernels.runtime.matrix cimport Matrix, view
from facecore._kernels.runtime.pool cimport Job, ceil_div, workers_for

cdef enum:
    BAND_ROWS = 64
    LINE = 8  # values in a cache line; more rows than that at once can evict each other


cdef class OuterProducts(Job):
    cdef double[:, ::1] out
    cdef const double[:, ::1] left, right

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t size = self.out.shape[0], i, j, term
        cdef double* out
        cdef const double* right
        cdef double factor
        for i in range(task * BAND_ROWS, min((task + 1) * BAND_ROWS, size)):
            for term in range(self.left.shape[0]):
                out, factor, right = &self.out[i, 0], self.left[term, i], &self.right[term, 0]
                for j in range(i, size):
                    out[j] += factor * right[j]


def add_outer_products(out, left, right):
    """Add each left[t] ⊗ right[t] in turn to the upper triangle of `out`."""
    cdef OuterProducts job = OuterProducts()
    size = len(out)
    job.out = out
    job.left = np.array(left, np.float64).reshape(len(left), size)
    job.right = np.array(right, np.float64).reshape(len(left), size)
    job.run(ceil_div(size, BAND_ROWS), workers_for(4.0 * size * size))


cdef class Mirror(Job):
    cdef Matrix matrix

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef double* values = <double*>self.matrix.data
        cdef Py_ssize_t stride = self.matrix.stride, first = task * BAND_ROWS, i, j, left = 0
        cdef Py_ssize_t stop = min(first + BAND_ROWS, self.matrix.rows)
        while left < stop:
            for i in range(max(first, left), stop):
                for j in range(left, min(left + LINE, i)):
                    values[i * stride + j] = values[j * stride + i]
            left += LINE


def mirror(matrix):
    """Copy the upper triangle of a float64 matrix to the lower."""
    cdef Mirror job = Mirror()
    job.matrix = view(matrix)
    if job.matrix.type != FLOAT64 or job.matrix.transposed or len(matrix) != job.matrix.columns:
        raise ValueError("Expected a square float64 matrix.")
    job.run(ceil_div(len(matrix), BAND_ROWS), workers_for(8.0 * matrix.size))
