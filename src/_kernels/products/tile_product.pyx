"""One thread's float product: by BLAS, unless it is too thin or shallow to repay BLAS's packing.

BLAS copies both operands into its own layout before it multiplies. With a few rows on the left,
that copy of the right side is most of the work, so simd/float_tile.h reads it where it lies. With a
short depth, as in a block of kernel values, the tile packs only the right side, and spares BLAS's
pass that clears the result.

On AVX-512, sgemm and dgemm take 1.6 and 3.1 times as long for a thin product, and 1.1 and 1.3 times
for a shallow one. On AVX2 those are 1.4 and 1.8, and 1.0 and 1.05 (benchmarks.shortcuts).
"""
from libc.stdint cimport int8_t, uint8_t

from facecore._kernels.products.tuning cimport FEW_VECTORS, PACKED_DEPTH, THIN_SIDE
from facecore._kernels.runtime.blas cimport blas
from facecore._kernels.runtime.dispatch cimport FETCHED_STEPS, Left, Target, active_loops
from facecore._kernels.runtime.matrix cimport block, stored_row, transpose
from facecore._kernels.runtime.pool cimport ceil_div, even_block


cdef enum:
    STRIP_BYTES = 3 * STEP_BYTES  # the widest register tile


cdef void gemm(double alpha, Matrix a, Matrix b, bint keep, Matrix c) noexcept nogil:
    """c = alpha a b, plus c if `keep`, for a `c` that is not transposed.

    The depth must not be 0.
    """
    cdef Py_ssize_t lanes = STEP_BYTES // item_size(c.type)
    cdef Py_ssize_t whole = b.columns // lanes * lanes  # the columns that fill their groups
    cdef Py_ssize_t row
    if a.rows <= FEW_VECTORS and is_contiguous_row(a) and b.transposed:
        for row in range(a.rows):
            multiply_vector(alpha, transpose(b), block(a, row, 1, 0, a.columns), keep,
                            stored_row(c, row), 1)
    elif b.columns == 1 and is_contiguous_row(transpose(b)) and not a.transposed:
        multiply_vector(alpha, a, b, keep, c.data, c.stride)
    elif a.rows <= THIN_SIDE and not b.transposed and whole:
        multiply_in_place(alpha, a, block(b, 0, b.rows, 0, whole), keep,
                          block(c, 0, c.rows, 0, whole))
        pack_and_multiply(alpha, a, block(b, 0, b.rows, whole, lanes), keep,
                          block(c, 0, c.rows, whole, lanes))
    elif may_use_blas(a.rows, b.columns) and b.rows > PACKED_DEPTH:
        blas().gemm(alpha, a, b, keep, c)
    else:
        pack_and_multiply(alpha, a, b, keep, c)


cdef inline bint is_contiguous_row(Matrix row) noexcept nogil:
    return not row.transposed or row.stride == 1


cdef inline void multiply_vector(double alpha, Matrix rows, Matrix vector, bint keep, char* out,
                                 Py_ssize_t out_stride) noexcept nogil:
    cdef Target target = Target(out, out_stride, 1, alpha, keep)
    active_loops().multiply_vector(rows.type, rows.data, rows.stride, rows.rows, rows.columns,
                                   vector.data, &target)


cdef void multiply_in_place(double alpha, Matrix a, Matrix b, bint keep, Matrix c) noexcept nogil:
    """A few rows of `b` at a time, while the tile fetches the next few."""
    cdef Py_ssize_t item = item_size(c.type), start = 0, column
    cdef Py_ssize_t strip = STRIP_BYTES // item if a.rows > 2 else b.columns
    cdef Right right = Right(NULL, 0, STEP_BYTES, b.stride * item)
    cdef Matrix left, out
    while start < b.rows:
        left, column = block(a, 0, a.rows, start, FETCHED_STEPS), 0
        while column < b.columns:
            out = block(c, 0, c.rows, column, strip)
            right.words = <int8_t*>stored_row(b, start) + column * item
            right.groups = groups_for(out.columns, item)
            multiply_packed(alpha, left, right, keep or start > 0, out)
            column += strip
        start += FETCHED_STEPS


cdef void pack_and_multiply(double alpha, Matrix a, Matrix b, bint keep, Matrix c) noexcept nogil:
    """For shallow products, odd columns and single vectors: one strip of columns at a time."""
    cdef char[(PACKED_DEPTH + 2) * STRIP_BYTES] memory
    cdef char* panel = memory + (-<size_t>&memory[0] & 63)
    cdef Py_ssize_t lanes = STRIP_BYTES // item_size(c.type)
    cdef Py_ssize_t depth = even_block(b.rows, PACKED_DEPTH, 1)
    cdef Py_ssize_t strip, part
    cdef Right packed
    for strip in range(ceil_div(b.columns, lanes)):
        for part in range(ceil_div(b.rows, depth)):
            packed = pack_right(block(b, part * depth, depth, strip * lanes, lanes), panel)
            multiply_packed(alpha, block(a, 0, a.rows, part * depth, depth), packed,
                            keep or part > 0, block(c, 0, c.rows, strip * lanes, lanes))


cdef Right pack_right(Matrix b, char* memory) noexcept nogil:
    pack_lanes(transpose(b), memory, group_bytes(b.rows))
    return Right(<int8_t*>memory, groups_for(b.columns, item_size(b.type)), group_bytes(b.rows),
                 STEP_BYTES)


cdef void multiply_packed(double alpha, Matrix a, Right b, bint keep, Matrix c) noexcept nogil:
    cdef Py_ssize_t item = item_size(c.type)
    cdef Py_ssize_t lane_stride = item if a.transposed else a.stride * item
    cdef Left left = Left(<uint8_t*>a.data, a.rows, STEP_BYTES // item * lane_stride, lane_stride,
                          a.stride * item if a.transposed else item)
    cdef Target target = Target(c.data, c.stride, c.columns, alpha, keep)
    active_loops().multiply_floats(c.type, &left, &b, a.columns, &target)
