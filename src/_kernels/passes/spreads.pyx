"""How far a matrix's values reach: each column's squares and range, and the largest of all."""
import numpy as np

from facecore._kernels.passes.tiling cimport RUN, TILE_SIZE, Pass
from facecore._kernels.runtime.dispatch cimport FLOAT64, UINT8, active_loops
from facecore._kernels.runtime.matrix cimport block, copy_into, dense, stored_row, view


cdef class ColumnSpread(Pass):
    cdef double[:, :, ::1] statistics

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Matrix tile = self.tile(self.source, task)
        cdef Py_ssize_t part = task // self.column_blocks, row, i
        cdef Py_ssize_t first = task % self.column_blocks * self.tile_columns
        cdef double[RUN] values
        cdef double[RUN] squares
        cdef double[RUN] lowest
        cdef double[RUN] highest
        for i in range(tile.columns):
            squares[i], lowest[i], highest[i] = 0, 0, 0
        for row in range(tile.rows):
            copy_into(block(tile, row, 1, 0, RUN), dense(values, FLOAT64, 1, tile.columns))
            for i in range(tile.columns):
                squares[i] += values[i] * values[i]
                lowest[i], highest[i] = min(lowest[i], values[i]), max(highest[i], values[i])
        for i in range(tile.columns):
            self.statistics[0, part, first + i] = squares[i]
            self.statistics[1, part, first + i] = lowest[i]
            self.statistics[2, part, first + i] = highest[i]


def column_spread(centered):
    """The sum of squares, the minimum and the maximum of each centred column."""
    cdef ColumnSpread job = ColumnSpread(centered, widest=RUN, fewest_rows=256)
    job.statistics = statistics = np.empty((3, job.row_blocks, job.source.columns))
    job.sweep()
    return statistics[0].sum(axis=0), statistics[1].min(axis=0), statistics[2].max(axis=0)


cdef class Peak(Pass):
    cdef double[::1] peaks

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        self.peaks[task] = peak_of(self.tile(self.source, task))


cdef double peak_of(Matrix m) noexcept nogil:
    cdef double largest = 0, value
    cdef Py_ssize_t row
    if m.stride == m.columns:
        return active_loops().peak(m.data, m.type, m.rows * m.columns)
    for row in range(m.rows):
        value = active_loops().peak(stored_row(m, row), m.type, m.columns)
        if value != value:
            return value
        largest = max(largest, value)
    return largest


def largest_magnitude(rows):
    """max |rows| of a float matrix, or NaN if it holds one."""
    cdef Matrix m = view(rows)
    if m.type == UINT8:
        raise TypeError("Expected floats.")
    if m.rows * m.columns <= TILE_SIZE and not m.transposed:
        return peak_of(m)
    cdef Peak job = Peak(rows)
    job.peaks = peaks = np.empty(job.row_blocks * job.column_blocks)
    job.sweep()
    return peaks.max()
