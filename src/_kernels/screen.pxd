from libc.stdint cimport int8_t

from facecore._kernels.dispatch cimport Metric
from facecore._kernels.matrix cimport Matrix, Scratch


cdef struct Terms:
    double step, slack, floor, code_sum


cdef class Screen:
    cdef Metric metric
    cdef Py_ssize_t dimensions, padded, steps, capacity
    cdef const double[::1] origin
    cdef double unit
    cdef Scratch groups

    cdef int store(self, Matrix templates, Py_ssize_t first) except -1
    cdef Terms encode(self, Matrix row, int code_range, double* values,
                      int8_t* codes) noexcept nogil
    cdef float room(self, double distance, double floor) noexcept nogil
