from libc.string cimport memset

from facecore._kernels.runtime.dispatch cimport Dual
from facecore._kernels.runtime.pool cimport Job

ctypedef void (*FillRow)(void* source, Py_ssize_t index, double* row) noexcept nogil


# Kernel rows, made on first use. Once every slot is taken, the oldest is reused.
cdef struct RowCache:
    FillRow fill
    void* source
    double* storage
    Py_ssize_t slots, filled
    int* slot_of  # for each sample, or -1
    int* held_by  # for each slot
    # With the sigmoid kernel there are many local optima, and near-ties pick among them. Rounding
    # its rows to float32, as LIBSVM does, takes LIBSVM's turns. Its values are bounded, so that
    # moves a curvature by 2e-7 at most.
    bint rounds


cdef struct Outcome:
    Py_ssize_t iterations
    bint converged


cdef Outcome optimise(Dual* dual, RowCache* rows, double tolerance, Py_ssize_t max_iterations,
                      Job job, int worker) noexcept nogil
cdef Outcome optimise_shrinking(Dual* dual, RowCache* rows, double tolerance,
                                Py_ssize_t max_iterations, char* memory, Job job,
                                int worker) noexcept nogil
cdef Py_ssize_t shrinking_bytes(Py_ssize_t size) noexcept nogil
cdef double intercept_of(const Dual* dual) noexcept nogil
cdef bint is_resolved(const Dual* dual, double tolerance) noexcept nogil


cdef inline Py_ssize_t problem_bytes(Py_ssize_t size) noexcept nogil:
    """Of an `empty_dual`, and after it an `empty_cache` with a slot for every row."""
    return 8 * size * (5 + 1 + size)


cdef inline Dual empty_dual(double* memory, Py_ssize_t size) noexcept nogil:
    memset(memory, 0, 5 * 8 * size)
    return Dual(memory, memory + size, memory + 2 * size, memory + 3 * size, memory + 4 * size,
                size)


cdef inline RowCache empty_cache(FillRow fill, void* source, double* memory, Py_ssize_t size,
                                 bint rounds) noexcept nogil:
    memset(memory, 0xFF, sizeof(int) * size)
    return RowCache(fill, source, memory + size, size, 0, <int*>memory, <int*>memory + size, rounds)
