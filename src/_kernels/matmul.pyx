"""The general float product, tiled over the pool, with conversion and centring fused in."""
import numpy as np

from cython cimport floating
from libc.string cimport memcpy, memset

from facecore._kernels.blas cimport gemm, may_thread
from facecore._kernels.dispatch cimport FLOAT32, FLOAT64, ElementType, active_loops
from facecore._kernels.matrix cimport (
    Matrix,
    Scratch,
    as_type,
    block,
    dense,
    item_size,
    needs_copy,
    numpy_type,
    slot,
    stored_row,
    transpose,
    view,
)
from facecore._kernels.pool cimport Job, ceil_div, even_block, round_up, workers_for

cdef enum:
    LARGEST_TILE = 512
    THIN_SIZE = 32
    # A converted panel should still be in the level-2 cache when BLAS packs it.
    PANEL_BYTES = 400_000


cdef class Product(Job):
    """Part p of the depth goes to rows p * m .. (p + 1) * m of `out`."""
    cdef Matrix a, b, offset, out
    cdef Py_ssize_t tile_rows, tile_columns, part_depth, panel_depth
    cdef Py_ssize_t row_tiles, column_tiles, parts
    cdef bint is_thin  # then `b` is ready for `thin_product`, and is never cut
    cdef Scratch a_panels, b_panels

    cdef int plan(self, int workers, ElementType type) except -1:
        cdef Py_ssize_t m = self.a.rows, n = self.b.columns, depth = self.a.columns
        cdef Py_ssize_t wanted = 1 if workers == 1 else 2 * workers
        self.row_tiles, self.column_tiles = ceil_div(m, LARGEST_TILE), ceil_div(n, LARGEST_TILE)
        if n <= THIN_SIZE and needs_copy(self.a, type) and not self.a.transposed:
            # Reading is all the work, and it goes fastest in long runs of few rows.
            self.row_tiles = ceil_div(m, max(32, PANEL_BYTES // (16 * depth)))
        self.parts = 1
        while self.row_tiles * self.column_tiles * self.parts < wanted:
            # Cutting the longest side repeats the least packing.
            if depth // self.parts > 8 * max(m // self.row_tiles, n // self.column_tiles):
                self.parts *= 2
            elif self.is_thin or m // self.row_tiles > n // self.column_tiles:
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
        if self.is_thin:
            memset(out.data, 0, out.rows * out.columns * item_size(out.type))
        while start < a.columns and not self.should_stop(worker):
            self.add_panel(
                as_type(block(a, 0, a.rows, start, self.panel_depth), out.type,
                        slot(self.a_panels, worker)),
                as_type(block(b, start, self.panel_depth, 0, b.columns), out.type,
                        slot(self.b_panels, worker)),
                is_offset or start > 0,
                out,
            )
            start += self.panel_depth

    cdef void add_panel(self, Matrix a, Matrix b, bint keep, Matrix out) noexcept nogil:
        if not self.is_thin:
            gemm(1, a, b, keep, out)
            return
        active_loops().thin_product(
            out.type, a.data, 1 if a.transposed else a.stride, a.stride if a.transposed else 1,
            a.rows, a.columns, b.data, b.columns, out.data,
        )

    cdef multiply(self, ElementType type):
        cdef Py_ssize_t m = self.a.rows, n = self.b.columns, depth = self.a.columns
        # A thin product is bound by reading its larger operand.
        cdef int workers = workers_for(<double>max(m, 4) * max(n, 4) * depth)
        self.plan(workers, type)
        out = np.empty((self.parts * m, n), numpy_type(type))
        self.out = view(out)
        self.run(self.row_tiles * self.column_tiles * self.parts, workers,
                 not self.is_thin and may_thread(<double>m * n * depth))
        return out if self.parts == 1 else out.reshape(self.parts, m, n).sum(axis=0)


cdef thin_product(Matrix large, Matrix thin, ElementType type):
    cdef Py_ssize_t width = round_up(thin.columns, active_loops().vector_bytes // item_size(type))
    cdef Product job = Product()
    # Scratch is aligned, which matters for the operand that every tile loads.
    cdef Scratch padded = Scratch(1, thin.rows * width * item_size(type))
    cdef Scratch converted = Scratch(1, needs_copy(thin, type) * thin.rows * thin.columns * 8)
    job.a, job.b, job.is_thin = large, dense(padded.start, type, thin.rows, width), True
    thin = as_type(thin, type, converted.start)
    if type == FLOAT32:
        pad(thin, <float*>padded.start, width)
    else:
        pad(thin, <double*>padded.start, width)
    return job.multiply(type)[:, :thin.columns]


cdef void pad(Matrix source, floating* out, Py_ssize_t width) noexcept:
    cdef Py_ssize_t row_step = 1 if source.transposed else source.stride, row, column
    cdef Py_ssize_t column_step = source.stride if source.transposed else 1
    cdef const floating* values = <floating*>source.data
    memset(out, 0, source.rows * width * sizeof(floating))
    for row in range(source.rows):
        for column in range(source.columns):
            out[row * width + column] = values[row * row_step + column * column_step]


def matmul(a, b, dtype=np.float64, offset=None):
    """`a @ b + offset` in `dtype`. An operand may be of any type, transposed or `Centered`."""
    cdef Product job = Product()
    cdef ElementType type = FLOAT32 if dtype == np.float32 else FLOAT64
    job.a, job.b = view(a), view(b)
    cdef Py_ssize_t m = job.a.rows, n = job.b.columns, depth = job.a.columns
    if depth != job.b.rows:
        raise ValueError(f"Cannot multiply matrices of shapes {a.shape} and {b.shape}.")
    if not (m and n and depth):
        return np.full((m, n), 0 if offset is None else offset, dtype)
    if 1 < min(m, n) <= THIN_SIZE and min(max(m, n), depth) >= 4 * THIN_SIZE:
        if n <= m:
            product = thin_product(job.a, job.b, type)
        else:
            product = thin_product(transpose(job.b), transpose(job.a), type).T
        if offset is None:
            return np.ascontiguousarray(product)
        return np.add(product, offset, dtype=dtype, order="C")
    if offset is not None:
        offset = np.ascontiguousarray(offset, dtype).reshape(1, n)
        job.offset = view(offset)
    return job.multiply(type)
