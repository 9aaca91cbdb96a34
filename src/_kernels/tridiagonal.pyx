"""The largest eigenpairs of a symmetric tridiagonal matrix.

A few are found by bisection, many at a time, each with its vector from a twisted factorisation
(Parlett and Dhillon, 1997). The vectors are then checked. If eigenvalues lie too close for that to
work, or if most of them are wanted, LAPACK's divide and conquer finds them all.
"""
import numpy as np

from facecore._kernels.matmul import matmul

from libc.math cimport INFINITY, fabs, sqrt

from facecore._kernels.blas cimport dstedc
from facecore._kernels.dispatch cimport BISECTION_BATCH, active_loops
from facecore._kernels.matrix cimport Scratch, slot
from facecore._kernels.pool cimport Job, ceil_div, workers_for

# The matrix is scaled to a norm of at most 1, so these are relative.
cdef double TINY = 1e-100
cdef double LARGEST_RESIDUAL = 1e-13
cdef double LARGEST_OVERLAP = 1e-7  # one Newton step squares it


cdef class Bisection(Job):
    """beside[i] joins rows i - 1 and i."""
    cdef double[::1] diagonal, beside, squares, values
    cdef double[:, ::1] vectors
    cdef Py_ssize_t first_batch
    cdef Scratch pivots
    cdef bint failed

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t first = (self.first_batch + task) * BISECTION_BATCH, index
        active_loops().bisect(&self.diagonal[0], &self.squares[0], self.diagonal.shape[0], first,
                              &self.values[first])
        for index in range(first, min(first + BISECTION_BATCH, self.vectors.shape[0])):
            self.find_vector(self.values[index], <double*>slot(self.pivots, worker),
                             &self.vectors[index, 0])

    cdef void find_vector(self, double value, double* down, double* vector) noexcept nogil:
        """Eliminate from both ends, and solve outwards from where the two meet most singularly."""
        cdef Py_ssize_t size = self.diagonal.shape[0], twist = 0, i, j
        cdef const double* diagonal = &self.diagonal[0]
        cdef const double* beside = &self.beside[0]
        cdef const double* squares = &self.squares[0]
        cdef double* up = down + size
        cdef double from_top = INFINITY, from_bottom = INFINITY, least = INFINITY, norm = 1, gap
        for i in range(size):
            j = size - 1 - i
            from_top = diagonal[i] - value - squares[i] / from_top
            from_bottom = diagonal[j] - value - squares[j + 1] / from_bottom
            down[i] = from_top = from_top if from_top else TINY
            up[j] = from_bottom = from_bottom if from_bottom else TINY
        for i in range(size):
            gap = fabs(down[i] + up[i] - (diagonal[i] - value))
            if gap < least:
                least, twist = gap, i
        vector[twist] = 1
        for i in range(twist - 1, -1, -1):
            vector[i] = -beside[i + 1] / down[i] * vector[i + 1]
        for i in range(twist + 1, size):
            vector[i] = -beside[i] / up[i] * vector[i - 1]
        norm = 0
        for i in range(size):
            norm += vector[i] * vector[i]
        norm = 1 / sqrt(norm)
        for i in range(size):  # far tails would turn subnormal, and slow every later product
            vector[i] = vector[i] * norm if fabs(vector[i]) > TINY else 0
        if not least * norm <= LARGEST_RESIDUAL:
            self.failed = True


cdef by_bisection(diagonal, beside, wanted):
    cdef Bisection job = Bisection()
    cdef Py_ssize_t size = len(diagonal), count = wanted(diagonal[:0]), batches
    if 2 * count > size:
        return None
    cdef double scale = max(np.abs(diagonal).max() + 2 * np.abs(beside).max(), 1e-300)
    job.diagonal, job.beside = diagonal / scale, np.concatenate([[0], beside / scale, [0]])
    job.squares = np.square(job.beside) + TINY * TINY
    job.values = values = np.empty(size + BISECTION_BATCH)
    job.vectors = vectors = np.empty((size // 2, size))
    while count > job.first_batch * BISECTION_BATCH:
        if 2 * count > size:
            return None
        batches = ceil_div(count, BISECTION_BATCH) - job.first_batch
        job.pivots = Scratch(workers_for(3e4 * size * batches), 16 * size)
        job.run(batches, workers_for(3e4 * size * batches))
        job.first_batch += batches
        count = wanted(scale * values[:min(job.first_batch * BISECTION_BATCH, size)])
    if 2 * count > size or job.failed:
        return None
    vectors = vectors[:count]
    overlaps = matmul(vectors, vectors.T)
    overlaps.flat[::count + 1] -= 1
    if not np.abs(overlaps).max(initial=0) <= LARGEST_OVERLAP:
        return None
    return scale * values[:count], vectors - matmul(overlaps / 2, vectors)


cdef by_divide_and_conquer(diagonal, beside, wanted):
    cdef int size = len(diagonal), info
    cdef int work_size = size * size + 4 * size + 1, index_size = 5 * size + 3
    cdef double[::1] values = diagonal.copy(), spare = np.append(beside, 0.0)
    cdef double[::1] work = np.empty(work_size)
    cdef int[::1] indices = np.empty(index_size, np.intc)
    cdef double[:, ::1] vectors = np.empty((size, size))
    with nogil:
        dstedc("I", &size, &values[0], &spare[0], &vectors[0, 0], &size, &work[0], &work_size,
               &indices[0], &index_size, &info)
    if info:
        raise np.linalg.LinAlgError(f"The eigenvalues did not converge (LAPACK code {info}).")
    descending = values.base[::-1].copy()
    count = wanted(descending)
    return descending[:count], vectors.base[::-1][:count].copy()


def tridiagonal_eigenpairs(diagonal, beside, wanted):
    """Values, descending, and vectors as rows. `wanted` is as for `dense_eigenpairs`."""
    found = by_bisection(diagonal, beside, wanted) if len(diagonal) > 32 else None
    return found or by_divide_and_conquer(diagonal, beside, wanted)
