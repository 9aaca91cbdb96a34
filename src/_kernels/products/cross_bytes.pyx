"""X (Z - 128)ᵀ for two matrices of bytes, exactly, by the integer tile of simd/tile.h.

gram_bytes.pyx says why one side has 128 taken off. Z is packed once, and X a panel at a time.
"""
import numpy as np

from libc.stdint cimport int8_t, int32_t, uint8_t
from libc.string cimport memset

from facecore._kernels.products.gram_schedule cimport add_tile
from facecore._kernels.products.tile_product cimport group_bytes
from facecore._kernels.products.tuning cimport BYTE_TILE, STRIP_STEPS
from facecore._kernels.runtime.dispatch cimport (
    GROUP_LANES,
    STEP_BYTES,
    UINT8,
    Left,
    Loops,
    Right,
    active_loops,
)
from facecore._kernels.runtime.matrix cimport Matrix, Scratch, block, slot, view
from facecore._kernels.runtime.pool cimport Job, ceil_div, even_block, workers_for


cdef class CrossProduct(Job):
    cdef const Loops* loops
    cdef Matrix x, z, out
    cdef Py_ssize_t tile_rows, column_tiles
    cdef bint is_packed
    cdef Scratch groups, panels, sums  # of Z; and of X and the result, for each thread

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        if self.is_packed:
            self.multiply(task // self.column_tiles * self.tile_rows,
                          task % self.column_tiles * BYTE_TILE, worker)
        else:
            self.pack(block(self.z, task * GROUP_LANES, GROUP_LANES, 0, self.z.columns),
                      slot(self.panels, worker), slot(self.groups, task), 0)

    cdef void pack(self, Matrix rows, char* plain, char* less_128,
                   Py_ssize_t stride) noexcept nogil:
        self.loops.pack(<uint8_t*>rows.data, rows.stride, 1, rows.rows, rows.columns,
                        <uint8_t*>plain, <int8_t*>less_128, stride)

    cdef void multiply(self, Py_ssize_t row, Py_ssize_t column, int worker) noexcept nogil:
        cdef Matrix out = block(self.out, row, self.tile_rows, column, BYTE_TILE), panel
        cdef Py_ssize_t word = self.loops.values_per_word, start = 0
        cdef int32_t* sums = <int32_t*>slot(self.sums, worker)
        cdef Right right = Right(NULL, ceil_div(out.columns, GROUP_LANES), self.groups.size,
                                 STEP_BYTES)
        cdef Py_ssize_t width = right.groups * GROUP_LANES
        cdef Left left
        while start < self.x.columns:
            panel = block(self.x, row, out.rows, start, STRIP_STEPS * word)
            left = self.stage(panel, slot(self.panels, worker))
            right.words = (<int8_t*>slot(self.groups, column // GROUP_LANES)
                           + start // word * STEP_BYTES)
            memset(sums, 0, 4 * out.rows * width)
            self.loops.multiply(&left, &right, ceil_div(panel.columns, word), sums, width)
            add_tile(sums, width, False, out)
            start += panel.columns

    cdef Left stage(self, Matrix panel, char* memory) noexcept nogil:
        """Whole words of four bytes are read where they lie."""
        cdef Py_ssize_t stride = group_bytes(STRIP_STEPS)
        if self.loops.values_per_word == 4 and panel.columns % 4 == 0:
            return Left(<uint8_t*>panel.data, panel.rows, GROUP_LANES * panel.stride,
                        panel.stride, 4)
        self.pack(panel, memory, NULL, stride)
        return Left(<uint8_t*>memory, panel.rows, stride, 4, STEP_BYTES)


def cross_product(x, z):
    """`x @ (z - 128).T` in float64, where `gram_bytes.has_byte_product()`."""
    cdef CrossProduct job = CrossProduct()
    job.x, job.z, job.loops = view(x), view(z), active_loops()
    if job.x.type != UINT8 or job.z.type != UINT8 or not job.loops.values_per_word:
        raise TypeError("Expected uint8, and an instruction set that multiplies it.")
    if job.x.transposed or job.z.transposed or job.x.columns != job.z.columns:
        raise ValueError("Expected contiguous rows of one length.")
    cdef int workers = workers_for(0.25 * x.size * max(len(z), GROUP_LANES))
    cdef Py_ssize_t groups = ceil_div(len(z), GROUP_LANES)
    out = np.zeros((len(x), len(z)))
    job.out, job.column_tiles = view(out), ceil_div(len(z), BYTE_TILE)
    job.tile_rows = even_block(len(x), min(BYTE_TILE // 2, ceil_div(len(x), workers)), GROUP_LANES)
    job.groups = Scratch(groups, group_bytes(ceil_div(job.z.columns, job.loops.values_per_word)))
    job.panels = Scratch(
        workers, max(job.groups.size, job.tile_rows // GROUP_LANES * group_bytes(STRIP_STEPS))
    )
    job.sums = Scratch(workers, 4 * job.tile_rows * BYTE_TILE)
    job.run(groups, workers)
    job.is_packed = True
    job.run(ceil_div(len(x), job.tile_rows) * job.column_tiles, workers)
    return out
