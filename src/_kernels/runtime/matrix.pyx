"""How arrays and scratch memory reach the kernels."""
import numpy as np

cimport cython
from cpython.buffer cimport PyBUF_RECORDS_RO, PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from libc.limits cimport INT_MAX

from facecore._kernels.runtime.dispatch cimport FLOAT64

# Freed pages go back to the system, and touching new ones made the row pca-orl take 1.5 times as
# long in a new process. So some scratch memory is kept between calls.
cdef enum:
    SMALLEST_SPARE = 1 << 17
    SPARE_BYTES = 1 << 24

cdef list spares = []  # of scratch memory, the oldest first


cdef class Centered:
    """`array - mean`, never formed: kernels subtract panel by panel as they read."""

    def __init__(self, array, const double[::1] mean):
        self.matrix = view(array)
        if self.matrix.transposed or len(mean) != self.matrix.columns:
            raise ValueError(f"Expected contiguous rows of {len(mean)} values.")
        self.array, self.mean = array, mean
        self.matrix.mean = &mean[0]

    @property
    def T(self):
        cdef Centered flipped = Centered.__new__(Centered)
        flipped.array, flipped.mean, flipped.matrix = self.array, self.mean, transpose(self.matrix)
        return flipped

    @property
    def shape(self):
        return self.matrix.rows, self.matrix.columns


cdef Matrix view(object operand) except *:
    """View a `Centered` or a 2-D array with one contiguous axis, which the caller keeps alive."""
    if type(operand) is Centered:
        return (<Centered>operand).matrix
    cdef Py_buffer buffer
    cdef Matrix m
    PyObject_GetBuffer(operand, &buffer, PyBUF_RECORDS_RO)
    try:
        if buffer.ndim != 2 or buffer.format[0] not in b"Bfd":
            raise TypeError("Expected a matrix of native uint8, float32 or float64.")
        m.data, m.mean = <char*>buffer.buf, NULL
        m.type = UINT8 if buffer.itemsize == 1 else FLOAT32 if buffer.itemsize == 4 else FLOAT64
        m.rows, m.columns = buffer.shape[0], buffer.shape[1]
        m.stride, m.transposed = row_stride(&buffer, 0), False
        if m.stride < 0:
            m.stride, m.transposed = row_stride(&buffer, 1), True
    finally:
        PyBuffer_Release(&buffer)
    if m.stride < 0:
        raise ValueError("Expected a matrix with one contiguous axis.")
    if m.stride > INT_MAX:
        raise ValueError(f"Rows of {m.stride} values are more than BLAS can address ({INT_MAX}).")
    return m


cdef Py_ssize_t row_stride(Py_buffer* buffer, int axis) noexcept:
    """The stride along `axis` in elements if the other axis is contiguous, otherwise -1."""
    cdef Py_ssize_t rows = buffer.shape[axis], columns = buffer.shape[1 - axis]
    if rows and columns > 1 and buffer.strides[1 - axis] != buffer.itemsize:
        return -1
    if rows <= 1 or columns == 0:
        return max(columns, 1)
    cdef Py_ssize_t stride = buffer.strides[axis] // buffer.itemsize
    return stride if stride >= columns else -1


cdef object numpy_type(ElementType type):
    return np.uint8 if type == UINT8 else np.float32 if type == FLOAT32 else np.float64


@cython.no_gc
cdef class Scratch:
    """`slots` uninitialised blocks of `size` bytes, each on cache lines of its own."""

    def __cinit__(self, Py_ssize_t slots, Py_ssize_t size):
        self.size = (size + 63) & ~63
        self.allocation = allocate(slots * self.size + 64)
        cdef Py_buffer buffer
        PyObject_GetBuffer(self.allocation, &buffer, PyBUF_SIMPLE)
        self.start = <char*>buffer.buf + (-<size_t>buffer.buf & 63)
        PyBuffer_Release(&buffer)

    def __dealloc__(self):
        if self.allocation is not None:
            keep_spare(self.allocation)


cdef allocate(Py_ssize_t size):
    cdef Py_ssize_t index
    if size >= SMALLEST_SPARE:
        for index in reversed(range(len(spares))):
            if size <= len(spares[index]) <= 2 * size:
                return spares.pop(index)
    # NumPy asks for huge pages, which halves the cost of first touching a large block.
    return np.empty(size, np.uint8)


cdef keep_spare(allocation):
    if SMALLEST_SPARE <= len(allocation) <= SPARE_BYTES // 2:
        spares.append(allocation)
        while sum([len(spare) for spare in spares]) > SPARE_BYTES:
            del spares[0]
