from facecore._kernels.runtime.matrix cimport Matrix


# Callers pass blocks whose sizes fit an int, and `view` has checked the strides.
cdef struct Routines:
    double (*dot)(const double* x, const double* y, int size) noexcept nogil
    void (*axpy)(double alpha, const double* x, double* y, int size) noexcept nogil
    # c = alpha a b + beta c, for a `c` that is not transposed.
    void (*gemm)(double alpha, Matrix a, Matrix b, double beta, Matrix c) noexcept nogil
    # y = alpha a x + beta y.
    void (*gemv)(double alpha, Matrix a, void* x, int x_stride, double beta, void* y,
                 int y_stride) noexcept nogil
    # The upper triangle of c = a aᵀ + beta c.
    void (*syrk)(Matrix a, double beta, Matrix c) noexcept nogil
    # dlarfg: leaves the reflected x[0], then the Householder vector after its leading 1.
    double (*reflector)(double* x, int size) noexcept nogil
    # dstedc, and its error code.
    int (*divide_and_conquer)(int size, double* diagonal, double* off_diagonal, double* vectors,
                              double* work, int work_size, int* indices,
                              int index_size) noexcept nogil
    # dpstrf on the upper triangle, and the rank. The pivots count from 1; `work` is 2 `size` long.
    int (*pivoted_cholesky)(int size, double* matrix, double floor, int* pivots,
                            double* work) noexcept nogil


cdef int load_blas() except -1
cdef const Routines* blas() noexcept nogil


cdef inline bint may_thread(double multiply_adds) noexcept:
    """OpenBLAS starts no threads for a smaller product, so it need not be held back."""
    return multiply_adds > 200_000
