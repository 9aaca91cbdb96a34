"""The only cimports from SciPy. BLAS is column-major, so it sees our matrices transposed."""
from scipy.linalg.cython_blas cimport daxpy, ddot, dgemm, dgemv, dsyrk, sgemm, sgemv, ssyrk
from scipy.linalg.cython_lapack cimport dlarfg, dpstrf, dstedc

from facecore._kernels.runtime.blas cimport Routines
from facecore._kernels.runtime.dispatch cimport FLOAT32
from facecore._kernels.runtime.matrix cimport Matrix


cdef double dot(const double* x, const double* y, int size) noexcept nogil:
    cdef int one = 1
    return ddot(&size, <double*>x, &one, <double*>y, &one)


cdef void axpy(double alpha, const double* x, double* y, int size) noexcept nogil:
    cdef int one = 1
    daxpy(&size, &alpha, <double*>x, &one, y, &one)


cdef void gemm(double alpha, Matrix a, Matrix b, double beta, Matrix c) noexcept nogil:
    cdef int m = c.rows, n = c.columns, k = a.columns
    cdef int lda = a.stride, ldb = b.stride, ldc = c.stride
    cdef char op_a = b"T" if a.transposed else b"N", op_b = b"T" if b.transposed else b"N"
    cdef float alpha32 = alpha, beta32 = beta
    if c.type == FLOAT32:
        sgemm(&op_b, &op_a, &n, &m, &k, &alpha32, <float*>b.data, &ldb, <float*>a.data, &lda,
              &beta32, <float*>c.data, &ldc)
    else:
        dgemm(&op_b, &op_a, &n, &m, &k, &alpha, <double*>b.data, &ldb, <double*>a.data, &lda,
              &beta, <double*>c.data, &ldc)


cdef void gemv(
    double alpha, Matrix a, void* x, int x_stride, double beta, void* y, int y_stride
) noexcept nogil:
    cdef char op = b"N" if a.transposed else b"T"
    cdef int m = a.rows if a.transposed else a.columns, n = a.columns if a.transposed else a.rows
    cdef int lda = a.stride
    cdef float alpha32 = alpha, beta32 = beta
    if a.type == FLOAT32:
        sgemv(&op, &m, &n, &alpha32, <float*>a.data, &lda, <float*>x, &x_stride, &beta32,
              <float*>y, &y_stride)
    else:
        dgemv(&op, &m, &n, &alpha, <double*>a.data, &lda, <double*>x, &x_stride, &beta,
              <double*>y, &y_stride)


cdef void syrk(Matrix a, double beta, Matrix c) noexcept nogil:
    cdef char op = b"N" if a.transposed else b"T"
    cdef int n = a.rows, k = a.columns, lda = a.stride, ldc = c.stride
    cdef double one = 1
    cdef float one32 = 1, beta32 = beta
    if c.type == FLOAT32:
        ssyrk("L", &op, &n, &k, &one32, <float*>a.data, &lda, &beta32, <float*>c.data, &ldc)
    else:
        dsyrk("L", &op, &n, &k, &one, <double*>a.data, &lda, &beta, <double*>c.data, &ldc)


cdef double reflector(double* x, int size) noexcept nogil:
    cdef int one = 1
    cdef double factor
    dlarfg(&size, x, x + 1, &one, &factor)
    return factor


cdef int divide_and_conquer(int size, double* diagonal, double* off_diagonal, double* vectors,
                            double* work, int work_size, int* indices,
                            int index_size) noexcept nogil:
    cdef int info
    dstedc("I", &size, diagonal, off_diagonal, vectors, &size, work, &work_size, indices,
           &index_size, &info)
    return info


cdef int pivoted_cholesky(int size, double* matrix, double floor, int* pivots,
                          double* work) noexcept nogil:
    cdef int rank = 0, info  # which only repeats whether the rank is full
    dpstrf("L", &size, matrix, &size, pivots, &rank, &floor, work, &info)
    return rank


cdef Routines routines = Routines(
    dot, axpy, gemm, gemv, syrk, reflector, divide_and_conquer, pivoted_cholesky
)
ADDRESS = <size_t>&routines
