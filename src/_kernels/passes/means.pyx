"""Sums and means of a matrix's columns, groups of rows and rows."""
import numpy as np

from libc.stdint cimport uint8_t, uint64_t

from facecore._kernels.passes.tiling cimport RUN, Pass
from facecore._kernels.runtime.dispatch cimport FLOAT64, active_loops
from facecore._kernels.runtime.matrix cimport Matrix, block, copy_into, dense, stored_row


cdef class ColumnSums(Pass):
    cdef double[:, ::1] sums

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Matrix tile = self.tile(self.source, task)
        active_loops().sum_columns(
            tile.data, tile.type, tile.stride, tile.rows, tile.columns, tile.mean,
            &self.sums[task // self.column_blocks, task % self.column_blocks * self.tile_columns],
        )


def column_means(rows):
    """The float64 mean of the rows. Summing from the first row makes a constant column exact."""
    cdef ColumnSums job = ColumnSums(rows, widest=2048, fewest_rows=256)
    origin = rows[0].astype(np.float64)
    cdef const double[::1] origin_view = origin
    job.source.mean = &origin_view[0]
    job.sums = sums = np.zeros((job.row_blocks, job.source.columns))
    job.sweep()
    with np.errstate(invalid="ignore"):
        return origin + sums.sum(axis=0) / len(rows)


cdef class GroupSums(Pass):
    cdef const Py_ssize_t[::1] groups
    cdef double[:, ::1] sums

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Matrix tile = self.tile(self.source, task)
        cdef Py_ssize_t row
        cdef double[RUN] values
        cdef double* sums
        cdef int i
        for row in range(tile.rows):
            copy_into(block(tile, row, 1, 0, RUN), dense(values, FLOAT64, 1, tile.columns))
            sums = &self.sums[self.groups[row], task * self.tile_columns]
            for i in range(tile.columns):
                sums[i] += values[i]


def group_means(rows, groups):
    """The float64 mean of the rows in each of the groups 0, 1, ..., none of which is empty."""
    sizes = np.bincount(groups)
    cdef GroupSums job = GroupSums(rows, widest=RUN, fewest_rows=len(groups))
    if len(groups) != job.source.rows:
        raise ValueError(f"Expected a group for each of {job.source.rows} rows.")
    job.groups = groups
    job.sums = sums = np.zeros((len(sizes), job.source.columns))
    job.sweep()
    return sums / sizes[:, None]


cdef class RowSums(Pass):
    cdef double[::1] sums

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Matrix tile = self.tile(self.source, task)
        cdef const uint8_t* pixels
        cdef Py_ssize_t row, start, i
        cdef unsigned short partial
        cdef uint64_t total
        for row in range(tile.rows):
            pixels, total = <const uint8_t*>stored_row(tile, row), 0
            for start in range(0, tile.columns, 256):  # 16-bit sums vectorise best
                partial = 0
                for i in range(start, min(start + 256, tile.columns)):
                    partial += pixels[i]
                total += partial
            self.sums[task * self.tile_rows + row] = total


def row_sums(const uint8_t[:, :] rows):
    """The exact sum of each row of bytes, as float64."""
    cdef RowSums job = RowSums(rows.base, widest=rows.shape[1])
    job.sums = sums = np.empty(len(rows))
    job.sweep()
    return sums
