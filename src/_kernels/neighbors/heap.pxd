# The k best (distance, index) pairs so far; at equal distances the lower index is better.
from libc.math cimport sqrt


cdef struct Heap:  # the worst entry is first
    double* distances
    Py_ssize_t* indices
    Py_ssize_t size


cdef inline bint precedes(
    double distance, Py_ssize_t index, Heap heap, Py_ssize_t at
) noexcept nogil:
    return (distance < heap.distances[at]) | (
        (distance == heap.distances[at]) & (index < heap.indices[at])
    )


cdef inline void replace_worst(Heap heap, double distance, Py_ssize_t index) noexcept nogil:
    cdef Py_ssize_t at = 0, child = 1
    while child < heap.size:
        if child + 1 < heap.size:
            child += precedes(heap.distances[child], heap.indices[child], heap, child + 1)
        if not precedes(distance, index, heap, child):
            break
        heap.distances[at], heap.indices[at] = heap.distances[child], heap.indices[child]
        at, child = child, 2 * child + 1
    heap.distances[at], heap.indices[at] = distance, index


cdef inline bint offer(Heap heap, double distance, Py_ssize_t index) noexcept nogil:
    if not precedes(distance, index, heap, 0):
        return False
    replace_worst(heap, distance, index)
    return True


cdef inline void sort(Heap heap, bint take_roots) noexcept nogil:
    cdef double distance
    cdef Py_ssize_t index
    while heap.size:
        heap.size -= 1
        distance, index = heap.distances[0], heap.indices[0]
        replace_worst(heap, heap.distances[heap.size], heap.indices[heap.size])
        heap.distances[heap.size] = sqrt(distance) if take_roots else distance
        heap.indices[heap.size] = index
