from facecore._kernels.runtime.dispatch cimport FLOAT32, UINT8, ElementType, active_loops


# A view of row-major storage, or of its transpose. `mean`, unless NULL, is to be subtracted from
# every stored row.
cdef struct Matrix:
    char* data
    ElementType type
    Py_ssize_t rows, columns, stride
    bint transposed
    const double* mean


cdef class Centered:
    cdef object array, mean
    cdef Matrix matrix


cdef Matrix view(object operand) except *
cdef object numpy_type(ElementType type)


cdef class Scratch:
    cdef object allocation
    cdef char* start
    cdef Py_ssize_t size


cdef inline char* slot(Scratch scratch, Py_ssize_t index) noexcept nogil:
    """One block of the scratch memory; usually `index` is the worker that may write to it."""
    return scratch.start + index * scratch.size


cdef inline Py_ssize_t item_size(ElementType type) noexcept nogil:
    return 1 if type == UINT8 else 4 if type == FLOAT32 else 8


cdef inline Matrix dense(
    const void* data, ElementType type, Py_ssize_t rows, Py_ssize_t columns
) noexcept nogil:
    return Matrix(<char*>data, type, rows, columns, max(columns, 1), False, NULL)


cdef inline Matrix transpose(Matrix m) noexcept nogil:
    return Matrix(m.data, m.type, m.columns, m.rows, m.stride, not m.transposed, m.mean)


cdef inline char* stored_row(Matrix m, Py_ssize_t row) noexcept nogil:
    return m.data + row * m.stride * item_size(m.type)


cdef inline Matrix block(
    Matrix m, Py_ssize_t row, Py_ssize_t rows, Py_ssize_t column, Py_ssize_t columns
) noexcept nogil:
    """m[row : row + rows, column : column + columns], cut short at the edges as a slice is."""
    m.rows, m.columns = max(0, min(rows, m.rows - row)), max(0, min(columns, m.columns - column))
    if m.transposed:
        row, column = column, row
    m.data = stored_row(m, row) + column * item_size(m.type)
    if m.mean:
        m.mean += column
    return m


cdef inline void copy_into(Matrix source, Matrix target) noexcept nogil:
    """Convert and centre `source` into a target of the same shape and orientation."""
    if source.transposed:
        source = transpose(source)
    active_loops().center(
        source.data, source.type, source.stride, source.rows, source.columns, source.mean,
        target.data, target.type, target.stride,
    )


cdef inline Matrix laid_out_like(Matrix m, void* data, ElementType type) noexcept nogil:
    if m.transposed:
        return transpose(dense(data, type, m.columns, m.rows))
    return dense(data, type, m.rows, m.columns)


cdef inline bint needs_copy(Matrix m, ElementType type) noexcept nogil:
    return m.type != type or m.mean != NULL


cdef inline Matrix as_type(Matrix m, ElementType type, void* scratch) noexcept nogil:
    """`m` as BLAS can read it: itself, or a converted and centred copy in `scratch`."""
    if not needs_copy(m, type):
        return m
    cdef Matrix copy = laid_out_like(m, scratch, type)
    copy_into(m, copy)
    return copy
