from facecore._kernels.products.tile_product cimport gemm
from facecore._kernels.runtime.dispatch cimport KernelFunction, active_loops
from facecore._kernels.runtime.matrix cimport Matrix, block, stored_row, transpose


# Samples as float64 feature rows with their squared norms or, where `indices` is not NULL, as
# rows and columns of the table of kernel values in `rows`.
cdef struct Samples:
    Matrix rows
    const double* norms
    const Py_ssize_t* indices
    Py_ssize_t count


cdef class SampleSet:
    cdef readonly object rows, norms, indices
    cdef Samples samples
    cdef object rounded

    cdef Matrix in_float32(self) except *


cdef class Kernel:
    cdef KernelFunction function


cdef inline Py_ssize_t pair_index(Py_ssize_t i, Py_ssize_t j, Py_ssize_t classes) noexcept nogil:
    """The place of the classes i < j in the order (0, 1), (0, 2), ..., (1, 2), ..."""
    return i * (2 * classes - i - 1) // 2 + j - i - 1


cdef inline Samples subset(Samples samples, Py_ssize_t first, Py_ssize_t count) noexcept nogil:
    samples.count = min(count, samples.count - first)
    if samples.indices:
        samples.indices += first
    else:
        samples.rows = block(samples.rows, first, count, 0, samples.rows.columns)
        samples.norms += first
    return samples


cdef inline void kernel_block(
    const KernelFunction* function, Samples a, Samples b, Matrix out
) noexcept nogil:
    """out[i, j] = K(a[i], b[j]). A table is taken from `a`."""
    cdef Py_ssize_t i, j
    cdef const double* table_row
    if a.indices:
        for i in range(a.count):
            table_row = <double*>stored_row(a.rows, a.indices[i])
            for j in range(b.count):
                (<double*>out.data)[i * out.stride + j] = table_row[b.indices[j]]
        return
    gemm(1, a.rows, transpose(b.rows), 0, block(out, 0, a.count, 0, b.count))
    for i in range(a.count):
        active_loops().apply_kernel(
            function, <double*>stored_row(out, i), b.count, a.norms[i], b.norms
        )
