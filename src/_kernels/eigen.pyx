"""The dense symmetric eigensolver: reduce to tridiagonal form, solve that, and transform back.

These are the stages of LAPACK's dsyevd. Taking them apart lets Ctrl-C in between, and spends the
last two on the wanted vectors only.
"""
import numpy as np

from facecore._kernels.blas_threads import limit_blas
from facecore._kernels.tridiagonal import tridiagonal_eigenpairs

from libc.string cimport memcpy, memset

from facecore._kernels.blas cimport ddot, dlarfg, dlatrd, dormtr, dsyr2k
from facecore._kernels.dispatch cimport EIGEN_PADDING, active_loops
from facecore._kernels.matrix cimport Scratch, slot
from facecore._kernels.pool cimport Job, ceil_div, check_interrupt, round_up, workers_for

cdef enum:
    PANEL = 32
    LARGEST_BATCH = 192
    # Up to this size the matrix stays in cache, and blocking only adds work. Sharing a step
    # between threads costs more in cache traffic than it saves.
    UNBLOCKED_SIZE = 800
    # BLAS threads spin for long after a call, which only a large problem repays.
    THREADED_SIZE = 1200

LARGEST_SIZE = 32_766  # LAPACK counts its workspace in 32 bits


cdef int tridiagonalise(double[:, ::1] matrix, double[::1] diagonal, double[::1] beside,
                        double[::1] factors) except -1:
    """As dsytrd: row i is left holding Householder vector i, whose factor is factors[i]."""
    cdef int size = len(matrix), rest = size, panel = PANEL, done = 0, trailing, i
    cdef double[::1] work = np.empty(size * PANEL)
    cdef double minus_one = -1, one = 1
    while rest > UNBLOCKED_SIZE:
        check_interrupt()
        trailing = rest - PANEL
        with nogil:
            dlatrd("L", &rest, &panel, &matrix[done, done], &size, &beside[done], &factors[done],
                   &work[0], &size)
            dsyr2k("L", "N", &trailing, &panel, &minus_one, &matrix[done, done + PANEL], &size,
                   &work[PANEL], &size, &one, &matrix[done + PANEL, done + PANEL], &size)
        for i in range(done, done + PANEL):
            diagonal[i] = matrix[i, i]
        done, rest = done + PANEL, trailing
    cdef Py_ssize_t padded = round_up(rest, EIGEN_PADDING)
    cdef Scratch scratch = Scratch(padded + 4, 8 * (padded + EIGEN_PADDING))
    with nogil:
        reduce_unblocked(&matrix[done, done], size, rest, <double*>scratch.start, &diagonal[done],
                         &beside[done], &factors[done])
    return 0


cdef void reduce_unblocked(double* matrix, Py_ssize_t stride, int size, double* work,
                           double* diagonal, double* beside, double* factors) noexcept nogil:
    """Each step's update, A -= v wᵀ + w vᵀ, is put off until the next step's pass over A."""
    cdef Py_ssize_t padded = round_up(size, EIGEN_PADDING), step = padded + EIGEN_PADDING, i, j
    cdef double* v = work + padded * step
    cdef double* w = v + step
    cdef double* u = w + step
    cdef double* y = u + step
    cdef double* row
    cdef double correction
    cdef int length, one = 1
    memset(work, 0, 8 * (padded + 4) * step)
    for i in range(size):
        memcpy(work + i * step + i, matrix + i * stride + i, 8 * (size - i))
        for j in range(i - i % EIGEN_PADDING, i):
            work[i * step + j] = matrix[j * stride + i]
    for i in range(size):
        row, length = matrix + i * stride, size - i - 1
        for j in range(i, size):
            row[j] = work[i * step + j] - v[i] * w[j] - w[i] * v[j]
        diagonal[i] = row[i]
        if not length:
            return
        dlarfg(&length, row + i + 1, row + min(i + 2, size - 1), &one, factors + i)
        memset(u, 0, 8 * (i + 1))
        memcpy(u + i + 1, row + i + 1, 8 * length)
        beside[i], u[i + 1] = row[i + 1], 1
        memset(y, 0, 8 * padded)
        active_loops().update_and_multiply(work, padded, i + 1, v, w, u, y)
        correction = factors[i] / 2 * ddot(&length, y + i + 1, &one, u + i + 1, &one)
        memset(y, 0, 8 * (i + 1))
        for j in range(i + 1, size):
            y[j] = factors[i] * (y[j] - correction * u[j])
        v, w, u, y = u, y, v, w


cdef class BackTransform(Job):
    """Applies the Householder reflections to a batch of vectors a task."""
    cdef double[:, ::1] matrix, vectors
    cdef double[::1] factors
    cdef int batch
    cdef Scratch work

    cdef int apply(self) except -1:
        cdef Py_ssize_t size = len(self.matrix), count = len(self.vectors)
        # On a small matrix dormtr takes an unblocked path, which writes to the matrix.
        cdef int workers = workers_for(0.1 * count * size * size) if size > 4 * PANEL else 1
        cdef Py_ssize_t batches = round_up(ceil_div(count, LARGEST_BATCH), workers)
        self.batch = max(PANEL, ceil_div(count, max(batches, 1)))
        self.work = Scratch(workers, 8 * 64 * (self.batch + 65))
        return self.run(ceil_div(count, self.batch), workers, True)

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef int size = self.matrix.shape[0], work_size = self.work.size // 8, info
        cdef int count = min(self.batch, self.vectors.shape[0] - task * self.batch)
        dormtr("L", "L", "N", &size, &count, &self.matrix[0, 0], &size, &self.factors[0],
               &self.vectors[task * self.batch, 0], &size, <double*>slot(self.work, worker),
               &work_size, &info)


def dense_eigenpairs(matrix, wanted):
    """The largest eigenvalues, descending, and their vectors as rows.

    `wanted(values)` says how many to keep, given the top of the spectrum, or else guesses a larger
    number. Reads the upper triangle of `matrix`, and overwrites it.
    """
    size = len(matrix)
    if matrix.shape != (size, size) or not 0 < size <= LARGEST_SIZE:
        raise ValueError(f"Expected a square matrix of at most {LARGEST_SIZE} rows.")
    diagonal, beside, factors = np.empty((3, size))
    with limit_blas(workers_for(float(size) ** 3) if size >= THREADED_SIZE else 1):
        tridiagonalise(matrix, diagonal, beside, factors)
        values, vectors = tridiagonal_eigenpairs(diagonal, beside[:size - 1], wanted)
    cdef BackTransform job = BackTransform()
    job.matrix, job.factors, job.vectors = matrix, factors, vectors
    job.apply()
    return values, vectors
