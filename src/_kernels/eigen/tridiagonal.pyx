"""The largest eigenpairs of a symmetric tridiagonal matrix T.

T - x I has as many negative pivots as T has eigenvalues below x, so bisection on x finds any
eigenvalue by its rank, and one vector register does that for many at a time. Each eigenvector then
comes from a twisted factorisation of T - value I (Parlett and Dhillon, 1997). For two such unit
vectors, with residuals r = |T z - value z|,

    |z1 . z2| <= (r1 + r2) / |value1 - value2|,

so only near neighbours need orthogonalising. Where values are too crowded for that, or are not
positive, LAPACK's divide and conquer finds them all.
"""
import numpy as np

from libc.math cimport fabs, sqrt

from facecore._kernels.eigen.tuning cimport SMALLEST_TO_BISECT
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
cdef double LARGEST_OVERLAP = 2e-12  # that is left between two vectors
# Removing a larger squared overlap from a vector would spoil its residual.
cdef double LARGEST_CORRECTION = 1e-4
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
    cdef Py_ssize_t[::1] firsts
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
        cdef const double* off_diagonal = self.matrix.off_diagonal
        cdef Py_ssize_t last = self.matrix.size - 1, i
        work[0] = (diagonal[0] - value) * vector[0] + off_diagonal[1] * vector[1]
        for i in range(1, last):
            work[i] = ((diagonal[i] - value) * vector[i] + off_diagonal[i] * vector[i - 1]
                       + off_diagonal[i + 1] * vector[i + 1])
        work[last] = (diagonal[last] - value) * vector[last] + off_diagonal[last] * vector[last - 1]
        return sqrt(blas().dot(work, work, last + 1))

    cdef bint find_neighbours(self, Py_ssize_t count) noexcept nogil:
        """The first vector that each may overlap. Says whether they are good, and those few."""
        cdef Py_ssize_t size = self.matrix.size, index, other
        cdef Py_ssize_t pairs_left = size * (size // 16 + 16)  # as dear as divide and conquer
        cdef double worst = 0, gap
        for index in range(count):
            self.firsts[index], worst = index, max(worst, self.residuals[index])
            for other in range(index - 1, -1, -1):
                gap = LARGEST_OVERLAP * (self.values[other] - self.values[index])
                if gap > 2 * worst:
                    break
                if gap <= self.residuals[other] + self.residuals[index]:
                    self.firsts[index] = other
            pairs_left -= index - self.firsts[index]
            if pairs_left < 0 or not self.residuals[index] <= LARGEST_RESIDUAL:
                return False
        return True

    cdef bint orthogonalise(self, Py_ssize_t count) noexcept nogil:
        """Gram-Schmidt on each vector's neighbours. Says whether the vectors are then good."""
        cdef Py_ssize_t size = self.matrix.size, index, first
        cdef double* overlaps = <double*>self.work.start
        cdef Matrix neighbours
        for index in range(count):
            first = self.firsts[index]
            if first == index:
                continue
            if self.should_stop(0):
                return False
            neighbours = dense(&self.rows[first, 0], FLOAT64, index - first, size)
            blas().gemv(1, neighbours, &self.rows[index, 0], 1, 0, overlaps, 1)
            if not blas().dot(overlaps, overlaps, index - first) < LARGEST_CORRECTION:
                return False
            blas().gemv(-1, transpose(neighbours), overlaps, 1, 1, &self.rows[index, 0], 1)
            normalise(&self.rows[index, 0], size)
        return True


cdef void normalise(double* vector, Py_ssize_t size) noexcept nogil:
    cdef double gain = 1 / sqrt(blas().dot(vector, vector, size))
    cdef double floor = NEGLIGIBLE / gain
    cdef Py_ssize_t i
    for i in range(size):
        vector[i] = 0 if fabs(vector[i]) < floor else vector[i] * gain


cdef by_bisection(const double[::1] diagonal, const double[::1] off_diagonal, wanted):
    """The pairs, or None if they did not come out well enough."""
    cdef Py_ssize_t size = len(diagonal), i
    cdef Py_ssize_t count = min(wanted(np.empty(0)), size)
    cdef double scale = 1e-300, left = 0  # the largest row sum, which bounds every eigenvalue
    for i in range(size):
        scale = max(scale, fabs(diagonal[i]) + fabs(off_diagonal[i]) + left)
        left = fabs(off_diagonal[i])
    cdef double[:, ::1] scaled = np.zeros((3, size + 1))  # the three arrays of a Tridiagonal
    for i in range(size):
        scaled[0, i] = diagonal[i] / scale
        scaled[1, i + 1] = off_diagonal[i] / scale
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
    job.residuals, job.firsts = np.empty(len(rows)), np.empty(len(rows), np.intp)
    job.work = Scratch(workers, 2 * 8 * EIGEN_PADDING * size)
    job.run(len(rows) // EIGEN_PADDING, workers)
    with nogil:
        is_good = job.find_neighbours(count) and job.orthogonalise(count)
    job.end()
    return (scale * values[:count], rows[:count]) if is_good else None


cdef by_divide_and_conquer(diagonal, off_diagonal, wanted):
    cdef int size = len(diagonal), info
    cdef int work_size = size * size + 4 * size + 1, index_size = 5 * size + 3
    cdef double[::1] values = diagonal.copy(), spare = off_diagonal.copy()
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


def tridiagonal_eigenpairs(diagonal, off_diagonal, wanted):
    """As `dense_eigenpairs`. off_diagonal[i] joins rows i and i + 1, and the last is 0."""
    load_blas()
    found = None
    if len(diagonal) >= SMALLEST_TO_BISECT:
        found = by_bisection(diagonal, off_diagonal, wanted)
    return found or by_divide_and_conquer(diagonal, off_diagonal, wanted)
