from libc.string cimport memset

from facecore._kernels.runtime.dispatch cimport FLOAT32, PLANE_PADDING, Band, active_loops
from facecore._kernels.runtime.matrix cimport Matrix, Scratch, copy_into, dense, slot, stored_row
from facecore._kernels.runtime.pool cimport Job, round_up


# A float32 image whose rows are padded with zeros to a whole number of vectors.
cdef struct Plane:
    float* data
    Py_ssize_t rows, columns, stride


cdef class Filter:
    cdef Band band
    cdef Py_ssize_t inputs
    cdef object weights, starts


cdef class ImageJob(Job):
    cdef Matrix images, out
    cdef Py_ssize_t height, width, plane_size, batch
    cdef Scratch planes

    cdef map(self, shape, Py_ssize_t planes, double cost_per_pixel, dtype=*)
    cdef void process(self, Py_ssize_t index, int worker) noexcept nogil
    cdef Plane load(self, Py_ssize_t index, float* memory) noexcept nogil


cdef inline Plane plane(float* data, Py_ssize_t rows, Py_ssize_t columns) noexcept nogil:
    return Plane(data, rows, columns, round_up(columns, PLANE_PADDING))


cdef inline Matrix as_matrix(Plane p) noexcept nogil:
    return Matrix(<char*>p.data, FLOAT32, p.rows, p.columns, p.stride, False, NULL)


cdef inline void clear_padding(Plane p) noexcept nogil:
    cdef Py_ssize_t row
    for row in range(p.rows):
        memset(p.data + (row + 1) * p.stride - PLANE_PADDING, 0, 4 * PLANE_PADDING)


cdef inline Plane filtered(const Band* band, Plane source, float* memory) noexcept nogil:
    """`source` filtered down its columns."""
    active_loops().filter_rows(band, source.data, source.stride, memory)
    return plane(memory, band.rows, source.columns)


cdef Plane transposed(Plane source, float* memory) noexcept nogil
cdef Plane filtered_across(const Band* down, const Band* across, Plane source, float* spare,
                           float* memory) noexcept nogil
cdef double capped_sum(Plane source, float cap) noexcept nogil


cdef inline void store(Plane source, float* out) noexcept nogil:
    copy_into(as_matrix(source), dense(out, FLOAT32, source.rows, source.columns))
