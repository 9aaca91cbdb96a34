"""How the upper triangle of X Xᵀ is shared among the threads, whatever multiplies its tiles.

The columns of X are cut into slabs, and X Xᵀ is the sum of S Sᵀ over the slabs S. Each slab is
packed once, then multiplied tile by tile. The threads share the tiles of a large result. A small
one has too few, so each thread takes a part of the columns and sums into a result of its own.
"""
import numpy as np

from libc.math cimport sqrt
from libc.string cimport memset

from facecore._kernels.products.tuning cimport (
    PRIVATE_SIZE,
    PRIVATE_SLAB_BYTES,
    SHALLOWEST_PART,
    TILES_PER_WORKER,
)
from facecore._kernels.runtime.dispatch cimport FLOAT64
from facecore._kernels.runtime.matrix cimport block, dense, slot, view
from facecore._kernels.runtime.pool cimport ceil_div, even_block, workers_for

cdef enum:
    PACK_ROWS = 32


cdef inline Py_ssize_t pack_tasks(Matrix slab) noexcept nogil:
    return ceil_div(slab.columns if slab.transposed else slab.rows, PACK_ROWS)


cdef class SymmetricProduct(Job):
    cdef Py_ssize_t panel_bytes(self, Py_ssize_t depth) noexcept nogil:
        """The size of a packed slab."""

    cdef void pack(self, Matrix slab, Py_ssize_t row, Py_ssize_t rows, Py_ssize_t start,
                   Py_ssize_t depth, char* panel) noexcept nogil:
        """Pack slab[row : row + rows, start : start + depth] into its place in the panel."""

    cdef void multiply(self, Matrix slab, char* panel, Py_ssize_t row, Py_ssize_t column,
                       Matrix out, char* sums) noexcept nogil:
        """Add the tile at (row, column) of the packed slab's product to that tile, `out`."""

    cdef void pack_task(self, Matrix slab, Py_ssize_t task, char* panel) noexcept nogil:
        if slab.transposed:
            self.pack(slab, 0, slab.rows, task * PACK_ROWS, PACK_ROWS, panel)
        else:
            self.pack(slab, task * PACK_ROWS, PACK_ROWS, 0, slab.columns, panel)

    cdef void multiply_task(self, Matrix slab, Py_ssize_t task, char* panel, Matrix out,
                            int worker) noexcept nogil:
        cdef Py_ssize_t size = self.tile_size
        cdef Py_ssize_t row = task // self.tiles * size, column = task % self.tiles * size
        if row <= column:
            self.multiply(slab, panel, row, column, block(out, row, size, column, size),
                          slot(self.tile_sums, worker))

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        if self.phase == PACK:
            self.pack_task(self.slab, task, slot(self.panels, 0))
        elif self.phase == MULTIPLY:
            self.multiply_task(self.slab, task, slot(self.panels, 0), self.out, worker)
        elif self.phase == SUM_APART:
            self.sum_part(task, worker)
        else:
            self.merge_rows(task * PACK_ROWS)

    cdef void sum_part(self, Py_ssize_t index, int worker) noexcept nogil:
        cdef Py_ssize_t size = self.source.rows, start = 0, task
        cdef Matrix part = block(self.source, 0, size, index * self.part_depth, self.part_depth)
        cdef Matrix slab, out = self.out
        if index:
            out = dense(slot(self.private, index - 1), FLOAT64, size, size)
            memset(out.data, 0, self.private.size)
        while start < part.columns and not self.should_stop(worker):
            slab = block(part, 0, size, start, self.slab_depth)
            for task in range(pack_tasks(slab)):
                self.pack_task(slab, task, slot(self.panels, worker))
            for task in range(self.tiles * self.tiles):
                self.multiply_task(slab, task, slot(self.panels, worker), out, worker)
            start += self.slab_depth

    cdef void merge_rows(self, Py_ssize_t first) noexcept nogil:
        cdef Py_ssize_t size = self.source.rows, part
        for part in range(self.parts - 1):
            add_tile(<double*>slot(self.private, part) + first * (size + 1), size, True,
                     block(self.out, first, PACK_ROWS, first, size))

    cdef int cut_into_tiles(self, Py_ssize_t largest, int workers) except -1:
        self.tile_size = even_block(self.source.rows, max(largest, 1), STRIP_LANES)
        self.tiles = ceil_div(self.source.rows, self.tile_size)
        self.tile_sums = Scratch(workers, 4 * self.tile_size * self.tile_size)
        return 0

    cdef int share_depth(self, Py_ssize_t deepest, int workers) except -1:
        cdef Py_ssize_t size = self.source.rows, depth = self.source.columns
        cdef Py_ssize_t cached_depth = 1024 * PRIVATE_SLAB_BYTES // self.panel_bytes(1024)
        self.part_depth = max(ceil_div(depth, workers), min(depth, SHALLOWEST_PART))
        self.parts = ceil_div(depth, self.part_depth)
        deepest = min(deepest, max(3 * size, cached_depth))
        self.slab_depth = even_block(self.part_depth, deepest, PACK_ROWS)
        self.panels = Scratch(workers, self.panel_bytes(self.slab_depth))
        self.private = Scratch(self.parts - 1, 8 * size * size)
        self.phase = SUM_APART
        self.run(self.parts, workers, self.uses_blas)
        if self.parts > 1:
            self.phase = MERGE
            self.run(ceil_div(size, PACK_ROWS), workers_for(4.0 * self.parts * size * size))
        return 0

    cdef int share_tiles(self, Py_ssize_t deepest, int workers) except -1:
        cdef Py_ssize_t start
        self.slab_depth = even_block(self.source.columns, deepest, PACK_ROWS)
        self.panels = Scratch(1, self.panel_bytes(self.slab_depth))
        for start in range(0, self.source.columns, self.slab_depth):
            self.slab = block(self.source, 0, self.source.rows, start, self.slab_depth)
            self.phase = PACK
            self.run(pack_tasks(self.slab), workers)
            self.phase = MULTIPLY
            self.run(self.tiles * self.tiles, workers, self.uses_blas)
        return 0

    cdef int accumulate(self, out, Py_ssize_t largest_tile, Py_ssize_t deepest) except -1:
        """Add the product of `source` to `out`, in slabs of at most `deepest` columns."""
        cdef Py_ssize_t size = self.source.rows
        cdef int workers = workers_for(<double>size * max(size / 2.0, 16) * self.source.columns)
        if out.shape != (size, size) or out.dtype != np.float64:
            raise ValueError(f"Expected a float64 result of {size} x {size}.")
        self.out = view(out)
        if size <= PRIVATE_SIZE:
            # BLAS would pack each tile again, so it gets the whole result as one.
            self.cut_into_tiles(size if self.uses_blas else largest_tile, workers)
            return self.share_depth(deepest, workers)
        cdef int fewest_tiles = <int>sqrt(TILES_PER_WORKER * workers)
        self.cut_into_tiles(min(largest_tile, size // fewest_tiles), workers)
        return self.share_tiles(deepest, workers)
