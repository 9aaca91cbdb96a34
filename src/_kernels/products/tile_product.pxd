from facecore._kernels.runtime.dispatch cimport STEP_BYTES, Right, active_loops
from facecore._kernels.runtime.matrix cimport Matrix, item_size
from facecore._kernels.runtime.pool cimport ceil_div


cdef void gemm(double alpha, Matrix a, Matrix b, bint keep, Matrix c) noexcept nogil
cdef Right pack_right(Matrix b, char* memory) noexcept nogil
cdef void multiply_packed(double alpha, Matrix a, Right b, bint keep, Matrix c) noexcept nogil


cdef inline void pack_lanes(Matrix m, char* groups, Py_ssize_t group_stride) noexcept nogil:
    """A lane for each row of `m`."""
    active_loops().pack_floats(
        m.type, m.data, 1 if m.transposed else m.stride, m.stride if m.transposed else 1, m.rows,
        m.columns, groups, group_stride,
    )


cdef inline bint may_use_blas(Py_ssize_t rows, Py_ssize_t columns) noexcept nogil:
    """Whether `gemm` may, for a result of this shape or a part of it."""
    return min(rows, columns) > 1


cdef inline Py_ssize_t group_bytes(Py_ssize_t depth) noexcept nogil:
    """An odd count of steps keeps groups from mapping to the same cache sets."""
    return (depth | 1) * STEP_BYTES


cdef inline Py_ssize_t groups_for(Py_ssize_t lanes, Py_ssize_t item) noexcept nogil:
    return ceil_div(lanes * item, STEP_BYTES)
