"""The largest eigenpairs of a symmetric tridiagonal matrix.

The values are found by bisection, many at a time, and each vector from a twisted factorisation
(Parlett and Dhillon, 1997). Two vectors overlap by at most the sum of their residuals over the gap
between their values, so only near neighbours need orthogonalising. Where values are too crowded
for that, or are not positive, LAPACK's divide and conquer finds them all.
"""
import numpy as np

from libc.math cimport fabs, sqrt

from facecore._kernels.runtime.blas cimport blas, load_blas
from facecore._kernels.runtime.dispatch cimport (
    BISECTION_BATCH,
    EIGEN_PADDING,
    FLOAT64,
    Tridiagonal,
    active_loops,
)
from facecore._kernels.runtime.matrix cimport Matrix, Scratch, dense, slot, transpose
from facecore._kernels.runtime.pool cimport Job, ceil_div, round_up, workers_for

# The matrix is scaled to a norm of at most 1, so this is relative.
cdef double LARGEST_RESIDUAL = 1e-13
cdef double NEGLIGIBLE = 1e-20  # in a unit vector; its square is still a normal float32


cdef class Bisection(Job):
    cdef Tridiagonal matrix
    cdef double[::1] values
    cdef Py_ssize_t found

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t first = self.found + task * BISECTION_BATCH
        active_loops().bisect(&self.matrix, first, &self.values[first])

    cdef int extend_to(self, Py_ssize_t count) except -1:
        cdef Py_ssize_t batches = ceil_div(count - self.found, BISECTION_BATCH)
        self.run(batches, workers_for(1e4 * self.matrix.size * batches))
        self.found += batches * BISECTION_BATCH
        return 0


cdef class Vectors(Job):
    cdef Tridiagonal matrix
    cdef double[::1] values, residuals
    cdef double[:, ::1] rows
    cdef Scratch work

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t first = task * EIGEN_PADDING, index
        cdef double* work = <double*>slot(self.work, worker)
        active_loops().twisted_vectors(&self.matrix, &self.values[first], work,
                                       &self.rows[first, 0])
        for index in range(first, first + EIGEN_PADDING):
            normalise(&self.rows[index, 0], self.matrix.size)
            self.residuals[index] = self.residual(self.values[index], &self.rows[index, 0], work)

    cdef double residual(self, double value, const double* vector, double* work) noexcept nogil:
        cdef const double* diagonal = self.matrix.diagonal
        cdef const double* beside = self.matrix.beside
        cdef Py_ssize_t last = self.matrix.size - 1, i
        work[0] = (diagonal[0] - value) * vector[0] + beside[1] * vector[1]
        for i in range(1, last):
            work[i] = ((diagonal[i] - value) * vector[i] + beside[i] * vector[i - 1]
                       + beside[i + 1] * vector[i + 1])
        work[last] = (diagonal[last] - value) * vector[last] + beside[last] * vector[last - 1]
        return sqrt(blas().dot(work, work, last + 1))

    cdef bint orthogonalise(self, Py_ssize_t count, double tolerance) noexcept nogil:
        """Gram-Schmidt on each vector's neighbours. Says whether the vectors are then good."""
        cdef Py_ssize_t size = self.matrix.size, index, other, first
        cdef Py_ssize_t pairs_left = size * (size // 16 + 16)  # as dear as divide and conquer
        cdef const double* values = &self.values[0]
        cdef const double* residuals = &self.residuals[0]
        cdef double* overlaps = <double*>self.work.start
        cdef double worst = 0, gap
        cdef Matrix neighbours
        for index in range(count):
            if not residuals[index] <= LARGEST_RESIDUAL:
                return False
            first, worst = index, max(worst, residuals[index])
            for other in range(index - 1, -1, -1):
                gap = tolerance * (values[other] - values[index])
                if gap > 2 * worst:
                    break
                if gap <= residuals[other] + residuals[index]:
                    first = other
            if first == index:
                continue
            pairs_left -= index - first
            if pairs_left < 0 or self.should_stop(0):
                return False
            neighbours = dense(&self.rows[first, 0], FLOAT64, index - first, size)
            blas().gemv(1, neighbours, &self.rows[index, 0], 1, 0, overlaps, 1)
            if not blas().dot(overlaps, overlaps, index - first) < 1e-4:
                return False
            blas().gemv(-1, transpose(neighbours), overlaps, 1, 1, &self.rows[index, 0], 1)
            normalise(&self.rows[index, 0], size)
        return True


cdef void normalise(double* vector, Py_ssize_t size) noexcept nogil:
    cdef double gain = 1 / sqrt(blas().dot(vector, vector, size)), floor = NEGLIGIBLE / gain
    cdef Py_ssize_t i
    for i in range(size):
        vector[i] = 0 if fabs(vector[i]) < floor else vector[i] * gain


cdef by_bisection(const double[::1] diagonal, const double[::1] beside, wanted, double tolerance):
    cdef Py_ssize_t size = len(diagonal), count = min(wanted(np.empty(0)), size), i
    cdef double scale = 1e-300
    for i in range(size):
        scale = max(scale, fabs(diagonal[i]) + fabs(beside[i]) + (fabs(beside[i - 1]) if i else 0))
    cdef double[:, ::1] scaled = np.zeros((3, size + 1))
    for i in range(size):
        scaled[0, i], scaled[1, i + 1] = diagonal[i] / scale, beside[i] / scale
        scaled[2, i + 1] = scaled[1, i + 1] * scaled[1, i + 1] + 1e-200

    cdef Bisection search = Bisection()
    search.matrix = Tridiagonal(&scaled[0, 0], &scaled[1, 0], &scaled[2, 0], size)
    search.values = values = np.empty(size + BISECTION_BATCH)
    while count > search.found:
        search.extend_to(count)
        count = min(wanted(scale * values[:min(search.found, size)]), size)

    cdef Vectors job = Vectors()
    cdef int workers = workers_for(100.0 * size * count)
    cdef bint is_good
    job.matrix, job.values = search.matrix, search.values
    job.rows = rows = np.empty((round_up(count, EIGEN_PADDING), size))
    job.residuals, job.work = np.empty(len(rows)), Scratch(workers, 2 * 8 * EIGEN_PADDING * size)
    job.run(len(rows) // EIGEN_PADDING, workers)
    with nogil:
        is_good = job.orthogonalise(count, tolerance)
    job.end()
    return (scale * values[:count], rows[:count]) if is_good else None


cdef by_divide_and_conquer(diagonal, beside, wanted):
    cdef int size = len(diagonal), info
    cdef int work_size = size * size + 4 * size + 1, index_size = 5 * size + 3
    cdef double[::1] values = diagonal.copy(), spare = beside.copy()
    cdef double[::1] work = np.empty(work_size)
    cdef int[::1] indices = np.empty(index_size, np.intc)
    cdef double[:, ::1] vectors = np.empty((size, size))
    with nogil:
        info = blas().divide_and_conquer(size, &values[0], &spare[0], &vectors[0, 0], &work[0],
                                         work_size, &indices[0], index_size)
    if info:
        raise np.linalg.LinAlgError(f"The eigenvalues did not converge (LAPACK code {info}).")
    descending = values.base[::-1].copy()
    count = wanted(descending)
    return descending[:count], vectors.base[::-1][:count].copy()


def tridiagonal_eigenpairs(diagonal, beside, wanted, dtype):
    """As `dense_eigenpairs`. beside[i] joins rows i and i + 1, and the last is 0."""
    load_blas()
    largest_overlap = 1e-9 if dtype == np.float32 else 2e-12
    found = by_bisection(diagonal, beside, wanted, largest_overlap) if len(diagonal) > 16 else None
    values, vectors = found or by_divide_and_conquer(diagonal, beside, wanted)
    return values, vectors.astype(dtype, copy=False)
