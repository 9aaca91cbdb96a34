from libc.stdint cimport int32_t

from facecore._kernels.runtime.matrix cimport Matrix, Scratch, stored_row
from facecore._kernels.runtime.pool cimport Job

cdef enum:
    STRIP_LANES = 48  # three groups, the widest register tile

cdef enum Phase:
    PACK
    MULTIPLY
    SUM_APART
    MERGE

ctypedef fused partial:
    int32_t
    float
    double


cdef class SymmetricProduct(Job):
    cdef Matrix source, slab, out
    cdef Py_ssize_t tile_size, tiles, slab_depth, part_depth, parts
    cdef bint uses_blas
    cdef Phase phase
    cdef Scratch panels, tile_sums, private

    cdef Py_ssize_t panel_bytes(self, Py_ssize_t depth) noexcept nogil
    cdef void pack(self, Matrix slab, Py_ssize_t row, Py_ssize_t rows, Py_ssize_t start,
                   Py_ssize_t depth, char* panel) noexcept nogil
    cdef void multiply(self, Matrix slab, char* panel, Py_ssize_t row, Py_ssize_t column,
                       Matrix out, char* sums) noexcept nogil
    cdef void pack_task(self, Matrix slab, Py_ssize_t task, char* panel) noexcept nogil
    cdef void multiply_task(self, Matrix slab, Py_ssize_t task, char* panel, Matrix out,
                            int worker) noexcept nogil
    cdef void sum_part(self, Py_ssize_t index, int worker) noexcept nogil
    cdef void merge_rows(self, Py_ssize_t first) noexcept nogil
    cdef int cut_into_tiles(self, Py_ssize_t largest, int workers) except -1
    cdef int share_depth(self, Py_ssize_t deepest, int workers) except -1
    cdef int share_tiles(self, Py_ssize_t deepest, int workers) except -1
    cdef int accumulate(self, out, Py_ssize_t largest_tile, Py_ssize_t deepest) except -1


cdef inline void add_tile(
    const partial* sums, Py_ssize_t stride, bint diagonal, Matrix out
) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef double* target
    for i in range(out.rows):
        target = <double*>stored_row(out, i)
        for j in range(i if diagonal else 0, out.columns):
            target[j] += sums[i * stride + j]
