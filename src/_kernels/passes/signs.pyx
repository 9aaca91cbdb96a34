"""An eigenvector's sign is arbitrary; this fixes it, so that every solver gives the same axes."""
import numpy as np

from cython cimport floating

from facecore._kernels.passes.spreads cimport peak_of
from facecore._kernels.passes.tiling cimport Pass
from facecore._kernels.runtime.dispatch cimport FLOAT64, UINT8
from facecore._kernels.runtime.matrix cimport Matrix, block, stored_row


cdef class Orient(Pass):
    cdef double[::1] signs

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Matrix tile = self.tile(self.source, task)
        cdef Py_ssize_t row
        cdef double peak
        for row in range(tile.rows):
            peak = peak_of(block(tile, row, 1, 0, tile.columns))
            self.signs[task * self.tile_rows + row] = (
                orient(<double*>stored_row(tile, row), tile.columns, peak) if tile.type == FLOAT64
                else orient(<float*>stored_row(tile, row), tile.columns, <float>peak)
            )


cdef int orient(floating* values, Py_ssize_t size, floating peak) noexcept nogil:
    cdef Py_ssize_t i
    cdef int reached = 0
    for i in range(size):
        reached |= values[i] == peak
    if reached:
        return 1
    for i in range(size):
        values[i] = -values[i]
    return -1


def fix_signs(axes):
    """Flip, in place, each axis whose entry of largest magnitude is negative. Returns the signs."""
    cdef Orient job = Orient(axes, widest=axes.shape[1])
    if job.source.type == UINT8 or not axes.flags.writeable:
        raise TypeError("Expected writeable floats.")
    job.signs = signs = np.empty(len(axes))
    job.sweep()
    return signs
