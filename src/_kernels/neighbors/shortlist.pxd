# The templates that may be among a probe's k nearest, known only by bounds on their distances.
# Any k upper bounds limit the k-th distance, so most of them leave without ever being measured.
from libc.math cimport INFINITY

from facecore._kernels.runtime.dispatch cimport active_loops


cdef struct Shortlist:
    Py_ssize_t* templates
    float* lower
    float* upper
    Py_ssize_t size, review_at
    float limit  # on the lower bounds that are still of interest


cdef inline Py_ssize_t shortlist_bytes(Py_ssize_t capacity) noexcept nogil:
    return 16 * capacity + 64  # `cut_off` writes one vector past the upper bounds


cdef inline Shortlist empty_shortlist(
    char* memory, Py_ssize_t capacity, Py_ssize_t review_at
) noexcept nogil:
    return Shortlist(<Py_ssize_t*>memory, <float*>(memory + 8 * capacity),
                     <float*>(memory + 12 * capacity), 0, review_at, INFINITY)


cdef inline void append(
    Shortlist* listed, Py_ssize_t template, float lower, float upper
) noexcept nogil:
    cdef Py_ssize_t at = listed.size
    listed.templates[at], listed.lower[at], listed.upper[at] = template, lower, upper
    listed.size = at + 1


cdef inline void drop_excluded(Shortlist* listed) noexcept nogil:
    cdef Shortlist own = listed[0]
    cdef Py_ssize_t i, kept = 0
    cdef float lower
    for i in range(own.size):
        lower = own.lower[i]
        own.templates[kept] = own.templates[i]
        own.lower[kept] = lower
        own.upper[kept] = own.upper[i]
        kept += not lower > own.limit  # with no branch to mispredict
    listed.size = kept


cdef inline void shorten(Shortlist* listed, Py_ssize_t count) noexcept nogil:
    """Lower the limit to what about `count` upper bounds allow, and drop all that lie beyond it."""
    if listed.size >= count:
        listed.limit = min(listed.limit, active_loops().cut_off(listed.upper, listed.size, count))
    drop_excluded(listed)


cdef inline Py_ssize_t put_sure_last(Shortlist* listed) noexcept nogil:
    """Put the entries with upper bounds within the limit last, and say where they begin.

    The upper bounds are not moved, and mean nothing afterwards.
    """
    cdef Shortlist own = listed[0]
    cdef Py_ssize_t i, doubtful = 0
    for i in range(own.size):
        own.templates[doubtful], own.templates[i] = own.templates[i], own.templates[doubtful]
        own.lower[doubtful], own.lower[i] = own.lower[i], own.lower[doubtful]
        doubtful += own.upper[i] > own.limit
    return doubtful
