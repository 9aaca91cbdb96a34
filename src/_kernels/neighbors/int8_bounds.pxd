from libc.math cimport INFINITY
from libc.stdint cimport int8_t, uint8_t

from facecore._kernels.runtime.dispatch cimport GROUP_LANES, STEP_BYTES, Metric, TemplateTerms
from facecore._kernels.runtime.matrix cimport Matrix, Scratch, slot


# One vector's part in the bounds; int8_bounds.pyx derives them.
cdef struct Terms:
    float step, slack, floor, code_sum


# The gap between the two bounds, as factors on 1 and on the slacks' sum, its square and product.
cdef struct Widening:
    float constant, sum, square, product


cdef class Screen:
    cdef Metric metric
    cdef Py_ssize_t dimensions, padded, steps, capacity, batch, work_bytes
    cdef const double[::1] origin, scales
    cdef const float[::1] weights
    cdef const uint8_t[::1] weight_codes
    cdef double gain  # from a distance to the unit of the bounds
    cdef double margin  # the absolute error of a bound
    cdef float rounding  # its relative error
    cdef Widening widening
    cdef Scratch groups  # each is the packed codes of 16 templates, then their TemplateTerms

    cdef scale_all_alike(self, peaks)
    cdef scale_each_dimension(self, peaks, mean_offsets)
    cdef int store(self, Matrix templates, Py_ssize_t first) except -1
    cdef void encode(self, Matrix rows, int code_range, char* work, int8_t* codes,
                     Terms* terms) noexcept nogil
    cdef void encode_batch(self, Matrix rows, int code_range, float* work, int8_t* codes,
                           Terms* terms) noexcept nogil


cdef Py_ssize_t leading_dimensions(templates, Metric metric) except -1


cdef inline TemplateTerms* group_terms(Screen screen, Py_ssize_t template) noexcept nogil:
    return <TemplateTerms*>(
        slot(screen.groups, <size_t>template // GROUP_LANES) + screen.steps * STEP_BYTES
    )


cdef inline float limit_of(Screen screen, double distance) noexcept nogil:
    """The largest lower bound that a template within `distance` can have."""
    return distance * screen.gain * (1 + screen.rounding) + screen.margin


cdef inline float upper_bound(Widening by, float lower, float probe_slack,
                              float slack) noexcept nogil:
    """No template that is as near as this one can have a lower bound above the result."""
    cdef float both = probe_slack + slack
    cdef float upper = lower + (by.constant + by.product * probe_slack * slack
                                + (by.sum + by.square * both) * both)
    return upper if upper >= 0 else <float>INFINITY
