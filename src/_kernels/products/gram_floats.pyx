"""The upper triangle of X Xᵀ for floats: BLAS's syrk on the diagonal, and gemm above it."""
import numpy as np

from facecore._kernels.products.gram_schedule cimport SymmetricProduct, add_tile
from facecore._kernels.products.tuning cimport FLOAT_TILE
from facecore._kernels.runtime.blas cimport blas
from facecore._kernels.runtime.dispatch cimport FLOAT32, FLOAT64, ElementType
from facecore._kernels.runtime.matrix cimport (
    Matrix,
    block,
    copy_into,
    dense,
    item_size,
    laid_out_like,
    transpose,
    view,
)


cdef class FloatProduct(SymmetricProduct):
    """The panel is the slab, converted and centred."""
    cdef ElementType type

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
    """Add `rows @ rows.T`, computed in `dtype`, to the upper triangle of `out`.

    A float32 sum runs over at most `deepest` columns before it is added in float64.
    """
    cdef FloatProduct job = FloatProduct()
    job.source = view(rows)
    job.type = FLOAT32 if dtype == np.float32 else FLOAT64
    job.uses_blas = True
    job.accumulate(out, FLOAT_TILE, deepest * 4 // item_size(job.type))
