"""The least of each group of columns: from distances to templates, those to people."""
import numpy as np

from libc.math cimport INFINITY

from facecore._kernels.runtime.pool cimport Job, workers_for


cdef class GroupMinima(Job):
    cdef const double[:, ::1] matrix
    cdef const Py_ssize_t[::1] groups
    cdef double[:, ::1] out

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef const double* values = &self.matrix[task, 0]
        cdef const Py_ssize_t* groups = &self.groups[0]
        cdef double* least = &self.out[task, 0]
        cdef Py_ssize_t i
        for i in range(self.out.shape[1]):
            least[i] = INFINITY
        for i in range(self.matrix.shape[1]):
            least[groups[i]] = min(values[i], least[groups[i]])


def group_minima(matrix, groups, Py_ssize_t count):
    """out[row, g] is the least of matrix[row, groups == g], for the groups 0 .. count - 1."""
    cdef GroupMinima job = GroupMinima()
    if matrix.shape[1:] != groups.shape or not 0 <= groups.min() <= groups.max() < count:
        raise ValueError(f"Expected one of {count} groups for each column.")
    job.matrix, job.groups = np.ascontiguousarray(matrix), np.ascontiguousarray(groups, np.intp)
    job.out = out = np.empty((len(matrix), count))
    job.run(len(matrix), workers_for(32.0 * matrix.size))
    return out
