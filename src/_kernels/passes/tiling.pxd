from facecore._kernels.runtime.matrix cimport Matrix
from facecore._kernels.runtime.pool cimport Job

cdef enum:
    TILE_SIZE = 1 << 17  # values, which stay in the level-2 cache
    RUN = 512  # values converted to float64 on the stack at a time


cdef class Pass(Job):
    cdef Matrix source
    cdef Py_ssize_t tile_rows, tile_columns, row_blocks, column_blocks

    cdef int sweep(self) except -1
    cdef Matrix tile(self, Matrix whole, Py_ssize_t task) noexcept nogil
