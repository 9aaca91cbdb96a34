"""The general float product, tiled over the pool, with conversion and centring fused in."""
import numpy as np

from libc.string cimport memcpy

from facecore._kernels.blas cimport gemm, may_thread
from facecore._kernels.dispatch cimport FLOAT32, FLOAT64, ElementType
from facecore._kernels.matrix cimport (
    Matrix,
    Scratch,
    as_type,
    block,
    item_size,
    needs_copy,
    slot,
    stored_row,
    view,
)
from facecore._kernels.pool cimport Job, ceil_div, even_block, workers_for

cdef enum:
    LARGEST_TILE = 512
    # A converted panel should still be in the level-2 cache when BLAS packs it.
    PANEL_BYTES = 400_000


cdef class Product(Job):
    """Part p of the depth goes to rows p * m .. (p + 1) * m of `out`."""
    cdef Matrix a, b, offset, out
    cdef Py_ssize_t tile_rows, tile_columns, part_depth, panel_depth
    cdef Py_ssize_t row_tiles, column_tiles, parts
    cdef Scratch a_panels, b_panels

    cdef int plan(self, int workers, ElementType type) except -1:
        cdef Py_ssize_t m = self.a.rows, n = self.b.columns, depth = self.a.columns
        cdef Py_ssize_t wanted = 1 if workers == 1 else 2 * workers
        self.row_tiles, self.column_tiles = ceil_div(m, LARGEST_TILE), ceil_div(n, LARGEST_TILE)
        self.parts = 1
        while self.row_tiles * self.column_tiles * self.parts < wanted:
            # Cutting the longest side repeats the least packing.
            if depth // self.parts > 8 * max(m // self.row_tiles, n // self.column_tiles):
                self.parts *= 2
            elif m // self.row_tiles > n // self.column_tiles:
                self.row_tiles *= 2
            else:
                self.column_tiles *= 2
        self.tile_rows = min(m, even_block(m, ceil_div(m, self.row_tiles), 8))
        self.tile_columns = min(n, even_block(n, ceil_div(n, self.column_tiles), 16))
        self.row_tiles = ceil_div(m, self.tile_rows)
        self.column_tiles = ceil_div(n, self.tile_columns)
        self.part_depth = ceil_div(depth, self.parts)
        self.parts = ceil_div(depth, self.part_depth)

        cdef Py_ssize_t a_lanes = self.tile_rows * needs_copy(self.a, type) * item_size(type)
        cdef Py_ssize_t b_lanes = self.tile_columns * needs_copy(self.b, type) * item_size(type)
        self.panel_depth = even_block(
            self.part_depth, max(256, PANEL_BYTES // max(a_lanes + b_lanes, 64)), 16
        )
        self.a_panels = Scratch(workers, a_lanes * self.panel_depth)
        self.b_panels = Scratch(workers, b_lanes * self.panel_depth)
        return 0

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t column = task % self.column_tiles * self.tile_columns
        cdef Py_ssize_t row = task // self.column_tiles % self.row_tiles * self.tile_rows
        cdef Py_ssize_t part = task // (self.column_tiles * self.row_tiles), start = 0
        cdef Matrix a = block(self.a, row, self.tile_rows, part * self.part_depth, self.part_depth)
        cdef Matrix b = block(self.b, part * self.part_depth, a.columns, column, self.tile_columns)
        cdef Matrix out = block(self.out, part * self.a.rows + row, a.rows, column, b.columns)
        cdef bint is_offset = self.offset.data != NULL and part == 0
        cdef Py_ssize_t i
        for i in range(out.rows if is_offset else 0):
            memcpy(stored_row(out, i), block(self.offset, 0, 1, column, out.columns).data,
                   out.columns * item_size(out.type))
        while start < a.columns and not self.should_stop(worker):
            gemm(
                1,
                as_type(block(a, 0, a.rows, start, self.panel_depth), out.type,
                        slot(self.a_panels, worker)),
                as_type(block(b, start, self.panel_depth, 0, b.columns), out.type,
                        slot(self.b_panels, worker)),
                is_offset or start > 0,
                out,
            )
            start += self.panel_depth


def matmul(a, b, dtype=np.float64, offset=None):
    """`a @ b + offset` in `dtype`. An operand may be of any type, transposed or `Centered`."""
    cdef Product job = Product()
    job.a, job.b = view(a), view(b)
    cdef Py_ssize_t m = job.a.rows, n = job.b.columns, depth = job.a.columns
    if depth != job.b.rows:
        raise ValueError(f"Cannot multiply matrices of shapes {a.shape} and {b.shape}.")
    if not (m and n and depth):
        return np.full((m, n), 0 if offset is None else offset, dtype)
    if offset is not None:
        offset = np.ascontiguousarray(offset, dtype).reshape(1, n)
        job.offset = view(offset)
    # A thin product is bound by reading its larger operand.
    cdef int workers = workers_for(<double>max(m, 4) * max(n, 4) * depth)
    job.plan(workers, FLOAT32 if dtype == np.float32 else FLOAT64)
    out = np.empty((job.parts * m, n), dtype)
    job.out = view(out)
    job.run(job.row_tiles * job.column_tiles * job.parts, workers, may_thread(<double>m * n * depth))
    return out if job.parts == 1 else out.reshape(job.parts, m, n).sum(axis=0)
