"""The general float product, shared among the threads, with conversion and centring fused in.

The result is cut into tiles, and a long depth into parts whose results are added at the end. A
task converts and centres its operands a panel at a time, so no float copy of the data is made.
"""
import numpy as np

from libc.string cimport memcpy

from facecore._kernels.products.tile_product cimport (
    gemm,
    group_bytes,
    groups_for,
    may_use_blas,
    multiply_packed,
    pack_right,
)
from facecore._kernels.products.tuning cimport (
    CONVERTED_BYTES,
    DEPTH_RATIO,
    LARGEST_TILE,
    SHALLOWEST_PANEL,
    THIN_LENGTH,
    THIN_SIDE,
)
from facecore._kernels.runtime.blas cimport load_blas, may_thread
from facecore._kernels.runtime.dispatch cimport FLOAT32, FLOAT64, STEP_BYTES, ElementType, Right
from facecore._kernels.runtime.matrix cimport (
    Matrix,
    Scratch,
    as_type,
    block,
    item_size,
    needs_copy,
    numpy_type,
    slot,
    stored_row,
    view,
)
from facecore._kernels.runtime.pool cimport Job, ceil_div, even_block, workers_for


cdef class Product(Job):
    """Part p of the depth goes to rows p * m .. (p + 1) * m of `out`."""
    cdef Matrix a, b, offset, out
    cdef Py_ssize_t tile_rows, tile_columns, part_depth, panel_depth
    cdef Py_ssize_t row_tiles, column_tiles, parts
    cdef bint is_thin  # then `b` is packed once, and is never cut
    cdef Right packed
    cdef Scratch a_panels, b_panels

    cdef void cut_into_tasks(self, int workers, ElementType type) noexcept:
        cdef Py_ssize_t m = self.a.rows, n = self.b.columns, depth = self.a.columns
        cdef Py_ssize_t fewest_tasks = 1 if workers == 1 else 2 * workers
        cdef Py_ssize_t height, width
        self.row_tiles = ceil_div(m, LARGEST_TILE)
        self.column_tiles = ceil_div(n, LARGEST_TILE)
        self.parts = 1
        if n <= THIN_SIDE and needs_copy(self.a, type) and not self.a.transposed:
            # Reading is all the work, and it goes fastest in long runs of few rows.
            self.row_tiles = ceil_div(m, max(THIN_SIDE, CONVERTED_BYTES // (16 * depth)))
        while self.row_tiles * self.column_tiles * self.parts < fewest_tasks:
            # Cutting the longest side repeats the least packing.
            height, width = m // self.row_tiles, n // self.column_tiles
            if depth // self.parts > DEPTH_RATIO * max(height, width):
                self.parts *= 2
            elif self.is_thin or height > width:
                self.row_tiles *= 2
            else:
                self.column_tiles *= 2
        self.tile_rows = min(m, even_block(m, ceil_div(m, self.row_tiles), 8))
        self.tile_columns = min(n, even_block(n, ceil_div(n, self.column_tiles), 16))
        self.part_depth = ceil_div(depth, self.parts)
        self.row_tiles = ceil_div(m, self.tile_rows)
        self.column_tiles = ceil_div(n, self.tile_columns)
        self.parts = ceil_div(depth, self.part_depth)

    cdef int allocate_panels(self, int workers, ElementType type) except -1:
        cdef Py_ssize_t a_bytes = 0, b_bytes = 0  # for each step of the depth
        if needs_copy(self.a, type):
            a_bytes = self.tile_rows * item_size(type)
        if needs_copy(self.b, type) and not self.is_thin:
            b_bytes = self.tile_columns * item_size(type)
        cdef Py_ssize_t deepest = CONVERTED_BYTES // max(a_bytes + b_bytes, 64)
        self.panel_depth = even_block(self.part_depth, max(SHALLOWEST_PANEL, deepest), 16)
        self.a_panels = Scratch(workers, a_bytes * self.panel_depth)
        self.b_panels = Scratch(workers, b_bytes * self.panel_depth)
        return 0

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t column = task % self.column_tiles * self.tile_columns
        cdef Py_ssize_t row = task // self.column_tiles % self.row_tiles * self.tile_rows
        cdef Py_ssize_t part = task // (self.column_tiles * self.row_tiles)
        cdef Matrix a = block(self.a, row, self.tile_rows, part * self.part_depth, self.part_depth)
        cdef Matrix b = block(self.b, part * self.part_depth, a.columns, column, self.tile_columns)
        cdef Matrix out = block(self.out, part * self.a.rows + row, a.rows, column, b.columns)
        cdef bint keep = self.offset.data != NULL and part == 0
        cdef Py_ssize_t i, start = 0
        if keep:
            for i in range(out.rows):
                memcpy(stored_row(out, i), block(self.offset, 0, 1, column, out.columns).data,
                       out.columns * item_size(out.type))
        cdef Matrix left, right
        cdef Right packed = self.packed
        while start < a.columns and not self.should_stop(worker):
            left = block(a, 0, a.rows, start, self.panel_depth)
            left = as_type(left, out.type, slot(self.a_panels, worker))
            if self.is_thin:
                packed.words = self.packed.words + (part * self.part_depth + start) * STEP_BYTES
                multiply_packed(1, left, packed, keep, out)
            else:
                right = block(b, start, self.panel_depth, 0, b.columns)
                right = as_type(right, out.type, slot(self.b_panels, worker))
                gemm(1, left, right, keep, out)
            start += self.panel_depth
            keep = True

    cdef multiply(self, ElementType type):
        cdef Py_ssize_t m = self.a.rows, n = self.b.columns, depth = self.a.columns
        # A thin product is bound by reading its larger operand.
        cdef int workers = workers_for(<double>max(m, 4) * max(n, 4) * depth)
        self.cut_into_tasks(workers, type)
        self.allocate_panels(workers, type)
        out = np.empty((self.parts * m, n), numpy_type(type))
        self.out = view(out)
        cdef bint uses_blas = not self.is_thin and may_use_blas(m, n)
        if uses_blas:
            load_blas()
        self.run(self.row_tiles * self.column_tiles * self.parts, workers,
                 uses_blas and may_thread(<double>m * n * depth))
        return out if self.parts == 1 else out.reshape(self.parts, m, n).sum(axis=0)


cdef thin_product(Product job, ElementType type):
    """BLAS would spend longer packing the large left side than multiplying it."""
    cdef Matrix b = job.b
    cdef Scratch packed = Scratch(groups_for(b.columns, item_size(type)), group_bytes(b.rows))
    cdef Scratch converted = Scratch(needs_copy(b, type), b.rows * b.columns * item_size(type))
    job.is_thin = True
    job.packed = pack_right(as_type(b, type, converted.start), packed.start)
    return job.multiply(type)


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
    cdef bint is_thin = 1 < min(m, n) <= THIN_SIDE and min(max(m, n), depth) >= THIN_LENGTH
    if is_thin and (job.b.transposed if m < n else job.a.transposed and n < m):
        # The large operand is read fastest as it is stored.
        product = np.ascontiguousarray(matmul(b.T, a.T, dtype).T)
        return product if offset is None else np.add(product, offset, out=product)
    if offset is not None:
        offset = np.ascontiguousarray(offset, dtype).reshape(1, n)
        job.offset = view(offset)
    return thin_product(job, type) if is_thin and n <= m else job.multiply(type)
