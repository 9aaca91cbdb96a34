"""The dense symmetric eigensolver: LAPACK's dsyevd, taken in its stages.

That lets Ctrl-C in between the stages and spends the last one on the wanted vectors only.
"""
import numpy as np

from facecore._kernels.blas_threads import limit_blas

from facecore._kernels.blas cimport dlatrd, dormtr, dstedc, dsyr2k, dsytrd
from facecore._kernels.pool cimport check_interrupt, workers_for

cdef enum:
    PANEL = 32
    # BLAS threads spin for long after a call, which only a large problem repays.
    THREADED_SIZE = 700

LARGEST_SIZE = 32_766  # LAPACK counts its workspace in 32 bits


cdef int tridiagonalise(double[:, ::1] matrix, double[::1] diagonal, double[::1] beside,
                        double[::1] reflectors) except -1:
    cdef int size = len(matrix), rest = size, panel = PANEL, done = 0, trailing, info, i
    cdef int work_size = size * PANEL
    cdef double[::1] work = np.empty(work_size)
    cdef double minus_one = -1, one = 1
    while rest > 8 * PANEL:
        check_interrupt()
        trailing = rest - PANEL
        with nogil:
            dlatrd("L", &rest, &panel, &matrix[done, done], &size, &beside[done],
                   &reflectors[done], &work[0], &size)
            dsyr2k("L", "N", &trailing, &panel, &minus_one, &matrix[done, done + PANEL], &size,
                   &work[PANEL], &size, &one, &matrix[done + PANEL, done + PANEL], &size)
        for i in range(done, done + PANEL):
            diagonal[i] = matrix[i, i]
        done, rest = done + PANEL, trailing
    with nogil:
        dsytrd("L", &rest, &matrix[done, done], &size, &diagonal[done], &beside[done],
               &reflectors[done], &work[0], &work_size, &info)
    return 0


cdef object tridiagonal_vectors(double[::1] diagonal, double[::1] beside):
    """The eigenvectors as rows; `diagonal` becomes the eigenvalues, ascending."""
    cdef int size = len(diagonal), info
    cdef int work_size = size * size + 4 * size + 1, index_size = 5 * size + 3
    cdef double[::1] work = np.empty(work_size)
    cdef int[::1] indices = np.empty(index_size, np.intc)
    vectors = np.empty((size, size))
    cdef double[:, ::1] out = vectors
    with nogil:
        dstedc("I", &size, &diagonal[0], &beside[0], &out[0, 0], &size, &work[0], &work_size,
               &indices[0], &index_size, &info)
    if info:
        raise np.linalg.LinAlgError(f"The eigenvalues did not converge (LAPACK code {info}).")
    return vectors


cdef int back_transform(double[:, ::1] matrix, double[::1] reflectors,
                        double[:, ::1] vectors) except -1:
    cdef int size = len(matrix), batch = <int>max(64, min(size, 2e10 / size / size))
    cdef int work_size = 64 * (batch + 65), start, count, info
    cdef double[::1] work = np.empty(work_size)
    for start in range(0, len(vectors), batch):
        check_interrupt()
        count = min(batch, len(vectors) - start)
        with nogil:
            dormtr("L", "L", "N", &size, &count, &matrix[0, 0], &size, &reflectors[0],
                   &vectors[start, 0], &size, &work[0], &work_size, &info)
    return 0


def dense_eigenpairs(matrix, wanted=len):
    """The `wanted(all values)` largest eigenvalues, descending, and their vectors as rows.

    Reads the upper triangle of `matrix`, and overwrites it.
    """
    size = len(matrix)
    if matrix.shape != (size, size) or not 0 < size <= LARGEST_SIZE:
        raise ValueError(f"Expected a square matrix of at most {LARGEST_SIZE} rows.")
    diagonal, beside, reflectors = np.empty((3, size))
    with limit_blas(workers_for(float(size) ** 3) if size >= THREADED_SIZE else 1):
        tridiagonalise(matrix, diagonal, beside, reflectors)
        vectors = tridiagonal_vectors(diagonal, beside)
        values = diagonal[::-1].copy()
        count = wanted(values)
        vectors = vectors[::-1][:count].copy()
        back_transform(matrix, reflectors, vectors)
    return values[:count], vectors
