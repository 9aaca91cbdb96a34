"""Copies of a matrix in another type: centred and scaled floats, or bytes where that is exact."""
import numpy as np

from cython cimport floating
from libc.stdint cimport uint8_t

from facecore._kernels.passes.tiling cimport RUN, Pass
from facecore._kernels.runtime.dispatch cimport FLOAT64, UINT8, active_loops
from facecore._kernels.runtime.matrix cimport Matrix, block, copy_into, dense, stored_row, view
from facecore._kernels.runtime.pool cimport ceil_div


cdef class Copy(Pass):
    cdef Matrix target, factors

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Matrix target = self.tile(self.target, task)
        copy_into(self.tile(self.source, task), target)
        if self.factors.data == NULL:
            return
        cdef char* factors = self.tile(self.factors, task % self.column_blocks).data
        if target.type == FLOAT64:
            scale_columns(target, <double*>factors)
        else:
            scale_columns(target, <float*>factors)


cdef void scale_columns(Matrix m, const floating* factors) noexcept nogil:
    cdef Py_ssize_t row, i
    cdef floating* values
    for row in range(m.rows):
        values = <floating*>stored_row(m, row)
        for i in range(m.columns):
            values[i] *= factors[i]


def copy_rows(source, out, factors=None):
    """Write an array or a `Centered`, each column times its factor, into the float array `out`."""
    cdef Copy job = Copy(source)
    job.target = view(out)
    if tuple(source.shape) != out.shape or job.target.transposed or job.target.type == UINT8:
        raise ValueError(f"Expected contiguous float rows of shape {source.shape}.")
    if factors is not None:
        factors = np.ascontiguousarray(factors, out.dtype).reshape(1, job.target.columns)
        job.factors = view(factors)
    job.sweep()
    return out


cdef class Narrow(Pass):
    cdef Matrix target
    cdef bint failed

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Matrix source = self.tile(self.source, task), target = self.tile(self.target, task)
        cdef Matrix run
        cdef double[RUN] values
        cdef Py_ssize_t row, piece, start
        for row in range(source.rows):
            for piece in range(ceil_div(source.columns, RUN)):
                start = piece * RUN
                run = block(source, row, 1, start, RUN)
                copy_into(run, dense(values, FLOAT64, 1, run.columns))
                if self.failed or not narrow(values, run.columns, stored_row(target, row) + start):
                    self.failed = True
                    return


cdef inline bint narrow(const double* values, Py_ssize_t size, char* out) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint8_t byte
    cdef bint differs = False
    if not active_loops().peak(values, FLOAT64, size) <= 255:
        return False
    for i in range(size):
        byte = <uint8_t><int>values[i]
        out[i] = byte
        differs |= byte != values[i]
    return not differs


def as_bytes(rows):
    """Floats as uint8 if they are all whole numbers from 0 to 255, otherwise None."""
    cdef Narrow job = Narrow(rows)
    pixels = np.empty(rows.shape, np.uint8)
    job.target = view(pixels)
    job.sweep()
    return None if job.failed else pixels
