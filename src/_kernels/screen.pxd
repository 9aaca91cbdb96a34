from libc.math cimport INFINITY
from libc.stdint cimport int8_t, uint8_t

from facecore._kernels.dispatch cimport GROUP_LANES, MANHATTAN, STEP_BYTES, Metric, TemplateTerms
from facecore._kernels.matrix cimport Matrix, Scratch, slot


cdef struct Terms:
    float step, slack, floor, code_sum


cdef class Screen:
    cdef object sample
    cdef Metric metric
    cdef Py_ssize_t dimensions, padded, steps, capacity, batch, work_bytes
    cdef const double[::1] origin, scales
    cdef const float[::1] weights
    cdef const uint8_t[::1] weight_codes
    cdef double gain, margin
    cdef float rounding
    cdef Scratch groups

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


cdef inline float upper_bound(Screen screen, float lower, float probe_slack,
                              Py_ssize_t template) noexcept nogil:
    """No template that is as near as this one can have a lower bound above the result."""
    cdef float slack = group_terms(screen, template).slack[<size_t>template % GROUP_LANES]
    cdef float upper = lower + <float>2 * <float>screen.margin
    if screen.metric == MANHATTAN:
        upper += probe_slack + slack
    else:  # a slack is at least a tenth of the norm, to which the rounding is relative
        upper += <float>4 * probe_slack * slack + <float>300 * screen.rounding * (
            probe_slack * probe_slack + slack * slack
        )
    return upper if upper >= 0 else <float>INFINITY
