"""The upper triangle of X Xᵀ for floats, by the register tile or by BLAS."""
import numpy as np

from libc.stdint cimport int8_t, uint8_t

from facecore._kernels.products.gram_schedule cimport STRIP_STEPS, SymmetricProduct, add_tile
from facecore._kernels.products.tile_product cimport (
    group_bytes,
    groups_for,
    pack_lanes,
    prefers_tile,
)
from facecore._kernels.runtime.blas cimport blas
from facecore._kernels.runtime.dispatch cimport (
    FLOAT32,
    FLOAT64,
    STEP_BYTES,
    ElementType,
    Left,
    Right,
    Target,
    active_loops,
)
from facecore._kernels.runtime.matrix cimport (
    Matrix,
    as_type,
    block,
    copy_into,
    dense,
    item_size,
    laid_out_like,
    transpose,
    view,
)
from facecore._kernels.runtime.pool cimport ceil_div

cdef enum:
    PIECE = 2048  # values converted at a time


cdef class FloatProduct(SymmetricProduct):
    cdef ElementType type


cdef class TileProduct(FloatProduct):
    """The panel is the slab, converted, centred and packed once for both sides of the tile."""

    cdef Py_ssize_t panel_bytes(self, Py_ssize_t depth) noexcept nogil:
        return groups_for(self.source.rows, item_size(self.type)) * group_bytes(depth)

    cdef char* place(self, char* panel, Py_ssize_t stride, Py_ssize_t lane,
                     Py_ssize_t step) noexcept nogil:
        return panel + lane * item_size(self.type) // STEP_BYTES * stride + step * STEP_BYTES

    cdef void pack(self, Matrix slab, Py_ssize_t row, Py_ssize_t rows, Py_ssize_t start,
                   Py_ssize_t depth, char* panel) noexcept nogil:
        cdef Matrix whole = block(slab, row, rows, start, depth), part
        cdef Py_ssize_t stride = group_bytes(slab.columns), i, j
        cdef Py_ssize_t lanes = PIECE // 4 if slab.transposed else 16, steps = PIECE // lanes
        cdef double[PIECE] converted
        if slab.transposed and whole.rows < lanes:
            steps = PIECE // whole.rows
        for i in range(ceil_div(whole.rows, lanes)):
            for j in range(ceil_div(whole.columns, steps)):
                part = block(whole, i * lanes, lanes, j * steps, steps)
                pack_lanes(as_type(part, self.type, converted),
                           self.place(panel, stride, row + i * lanes, start + j * steps), stride)

    cdef void multiply(self, Matrix slab, char* panel, Py_ssize_t row, Py_ssize_t column,
                       Matrix out, char* sums) noexcept nogil:
        cdef Py_ssize_t stride = group_bytes(slab.columns), item = item_size(self.type)
        cdef Py_ssize_t width = 3 * STEP_BYTES // item, step = 0, strip
        cdef Left left = Left(NULL, out.rows, stride, item, STEP_BYTES)
        cdef Right right = Right(NULL, 0, stride, STEP_BYTES)
        cdef bint in_place = self.type == FLOAT64 and row != column
        cdef Target target = Target(NULL, self.tile_size, 0, 1, in_place)
        if in_place:
            sums, target.stride = out.data, out.stride
        while step < slab.columns:
            left.words, strip = <uint8_t*>self.place(panel, stride, row, step), 0
            while strip < out.columns:
                target.values, target.columns = sums + strip * item, min(width, out.columns - strip)
                right.words = <int8_t*>self.place(panel, stride, column + strip, step)
                right.groups = groups_for(target.columns, item)
                if row == column:
                    left.rows = min(out.rows, strip + width)
                active_loops().multiply_floats(self.type, &left, &right,
                                               min(STRIP_STEPS, slab.columns - step), &target)
                strip += width
            step, target.keep = step + STRIP_STEPS, True
        if self.type == FLOAT32:
            add_tile(<float*>sums, self.tile_size, row == column, out)
        elif not in_place:
            add_tile(<double*>sums, self.tile_size, row == column, out)


cdef class BlasProduct(FloatProduct):
    """The panel is the slab, converted and centred."""

    cdef Py_ssize_t panel_bytes(self, Py_ssize_t depth) noexcept nogil:
        return self.source.rows * depth * item_size(self.type)

    cdef void pack(self, Matrix slab, Py_ssize_t row, Py_ssize_t rows, Py_ssize_t start,
                   Py_ssize_t depth, char* panel) noexcept nogil:
        copy_into(block(slab, row, rows, start, depth),
                  block(laid_out_like(slab, panel, self.type), row, rows, start, depth))

    cdef void multiply(self, Matrix slab, char* panel, Py_ssize_t row, Py_ssize_t column,
                       Matrix out, char* sums) noexcept nogil:
        cdef Matrix packed = laid_out_like(slab, panel, self.type)
        cdef Matrix left = block(packed, row, out.rows, 0, slab.columns)
        cdef Matrix right = transpose(block(packed, column, out.columns, 0, slab.columns))
        # float32 sums last for one slab only; across slabs they are kept in float64.
        cdef bint in_place = self.type == FLOAT64
        cdef Matrix target = out if in_place else dense(sums, FLOAT32, out.rows, out.columns)
        if row == column:
            blas().syrk(left, in_place, target)
        else:
            blas().gemm(1, left, right, in_place, target)
        if not in_place:
            add_tile(<float*>sums, out.columns, row == column, out)


def add_float_product(out, rows, dtype, Py_ssize_t deepest=4096):
    """Add `rows @ rows.T`, computed in `dtype`, to the upper triangle of `out`."""
    cdef bint by_tile = prefers_tile()
    cdef FloatProduct job = TileProduct() if by_tile else BlasProduct()
    job.source, job.type = view(rows), FLOAT32 if dtype == np.float32 else FLOAT64
    if by_tile:
        job.accumulate(out, 288, min(deepest, 1024), False)
    else:
        job.accumulate(out, 576, deepest * 4 // item_size(job.type), True)
