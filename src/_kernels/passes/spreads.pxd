from facecore._kernels.runtime.matrix cimport Matrix


cdef double peak_of(Matrix m) noexcept nogil
