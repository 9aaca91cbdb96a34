"""BLAS, loaded when first needed: importing SciPy takes longer than naming a face does."""
from facecore._kernels.runtime.blas_threads import blas_libraries

cdef const Routines* routines = NULL


cdef int load_blas() except -1:
    global routines
    if routines == NULL:
        blas_libraries()
        from facecore._kernels.runtime.scipy_blas import ADDRESS
        routines = <const Routines*><size_t>ADDRESS
    return 0


cdef const Routines* blas() noexcept nogil:
    """NULL before `load_blas`."""
    return routines
