"""The upper triangle of X (X - 128)ᵀ for bytes, exactly, by the integer tile of simd/tile.h.

Processors multiply an unsigned byte by a signed one, which is why one side has 128 taken off.
gram.pyx corrects for that as it centres the result.
"""
from libc.stdint cimport int8_t, int32_t, uint8_t
from libc.string cimport memset

from facecore._kernels.products.gram_schedule cimport STRIP_LANES, SymmetricProduct, add_tile
from facecore._kernels.products.tile_product cimport group_bytes
from facecore._kernels.products.tuning cimport BYTE_SLAB_STEPS, BYTE_TILE, STRIP_STEPS
from facecore._kernels.runtime.dispatch cimport (
    GROUP_LANES,
    STEP_BYTES,
    UINT8,
    Left,
    Loops,
    Right,
    active_loops,
)
from facecore._kernels.runtime.matrix cimport Matrix, block, view
from facecore._kernels.runtime.pool cimport ceil_div


cdef class ByteProduct(SymmetricProduct):
    """The panel holds every group twice: as it is, then less 128."""
    cdef const Loops* loops

    cdef Py_ssize_t group_stride(self, Py_ssize_t depth) noexcept nogil:
        return group_bytes(ceil_div(depth, self.loops.values_per_word))

    cdef Py_ssize_t panel_bytes(self, Py_ssize_t depth) noexcept nogil:
        return 2 * ceil_div(self.source.rows, GROUP_LANES) * self.group_stride(depth)

    cdef void pack(self, Matrix slab, Py_ssize_t row, Py_ssize_t rows, Py_ssize_t start,
                   Py_ssize_t depth, char* panel) noexcept nogil:
        cdef Matrix part = block(slab, row, rows, start, depth)
        cdef Py_ssize_t stride = self.group_stride(slab.columns)
        panel += row // GROUP_LANES * stride + start // self.loops.values_per_word * STEP_BYTES
        self.loops.pack(
            <uint8_t*>part.data,
            1 if part.transposed else part.stride, part.stride if part.transposed else 1,
            part.rows, part.columns,
            <uint8_t*>panel, <int8_t*>panel + self.panel_bytes(slab.columns) // 2, stride,
        )

    cdef void multiply(self, Matrix slab, char* panel, Py_ssize_t row, Py_ssize_t column,
                       Matrix out, char* sums) noexcept nogil:
        cdef Py_ssize_t stride = self.group_stride(slab.columns), step = 0, strip
        cdef Py_ssize_t steps = ceil_div(slab.columns, self.loops.values_per_word)
        cdef char* signed_half = panel + self.panel_bytes(slab.columns) // 2
        cdef Left left = Left(NULL, out.rows, stride, 4, STEP_BYTES)
        cdef Right right = Right(NULL, 0, stride, STEP_BYTES)
        memset(sums, 0, 4 * out.rows * self.tile_size)
        while step < steps:
            left.words = <uint8_t*>panel + row // GROUP_LANES * stride + step * STEP_BYTES
            strip = 0
            while strip < out.columns:
                right.words = (<int8_t*>signed_half + (column + strip) // GROUP_LANES * stride
                               + step * STEP_BYTES)
                right.groups = ceil_div(min(STRIP_LANES, out.columns - strip), GROUP_LANES)
                if row == column:
                    left.rows = min(out.rows, strip + STRIP_LANES)
                self.loops.multiply(&left, &right, min(STRIP_STEPS, steps - step),
                                    <int32_t*>sums + strip, self.tile_size)
                strip += STRIP_LANES
            step += STRIP_STEPS
        add_tile(<int32_t*>sums, self.tile_size, row == column, out)


def has_byte_product():
    """Whether this instruction set multiplies integers faster than BLAS does floats."""
    return active_loops().values_per_word > 0


def add_byte_product(out, rows):
    """Add `rows @ (rows - 128).T` to the upper triangle of `out`, exactly."""
    cdef ByteProduct job = ByteProduct()
    job.source, job.loops = view(rows), active_loops()
    if job.source.type != UINT8 or not job.loops.values_per_word:
        raise TypeError("Expected uint8, and an instruction set that multiplies it.")
    job.accumulate(out, BYTE_TILE, BYTE_SLAB_STEPS * job.loops.values_per_word)
