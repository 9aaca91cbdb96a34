"""Templates as int8 codes, with the terms of a rigorous lower bound on any distance to them.

A vector v, moved to the gallery's origin and unit, is step * code + e. For two such vectors

    v.w <= step_v step_w (code_v . code_w) + |e_v| (|w| + |e_w|) + |v| |e_w|,

and by Cauchy-Schwarz the error terms are at most slack_v slack_w, where
slack^2 = r (|v| + |e|)^2 + |e|^2 / r for any r > 0. That bounds the squared Euclidean distance, and
on unit vectors twice the cosine distance. Manhattan codes share one step and are clipped, which
can only shorten a distance; |a - b| = a + b - 2 min(a, b) then gives a bound of the same form.

The step is set by the largest entry, so Euclidean and cosine vectors are first turned by a rotation
that spreads a few strong dimensions over many.
"""
import numpy as np

from libc.math cimport INFINITY, sqrt
from libc.string cimport memcpy, memset

from facecore._kernels.dispatch cimport (
    COSINE,
    FLOAT64,
    GROUP_LANES,
    MANHATTAN,
    STEP_BYTES,
    Loops,
    Quantised,
    TemplateTerms,
    active_loops,
)
from facecore._kernels.matrix cimport block, copy_into, dense, slot
from facecore._kernels.pool cimport Job, ceil_div, round_up, workers_for

cdef enum:
    SAMPLE_SIZE = 64
    TEMPLATE_RANGE = 127
    ROWS_PER_TASK = 256
    MIXED = 16
    BENT_SIGNS = 0x7888  # a bit for each run

# The r above. The bound is tightest where it equals |e| / |v|.
cdef double TYPICAL_ERROR = 0.01
# Covers the bound's own float32 arithmetic, relative to the squared norms.
cdef double ROUNDING = 2e-6


cdef class Screen:
    def __init__(self, templates, Py_ssize_t capacity, Metric metric):
        self.metric, self.capacity, self.dimensions = metric, capacity, templates.shape[1]
        self.padded, self.steps = round_up(self.dimensions, 16), ceil_div(self.dimensions, 4)
        self.groups = Scratch(ceil_div(capacity, GROUP_LANES),
                              self.steps * STEP_BYTES + sizeof(TemplateTerms))
        # Any origin and unit give exact results; those of the typical rows give a tight bound.
        sample = templates[::ceil_div(len(templates), SAMPLE_SIZE)].astype(np.float64)
        if metric == COSINE:
            sample /= np.maximum(np.sqrt(np.vecdot(sample, sample)), 1e-300)[:, None]
        offsets = sample - sample.mean(axis=0)
        typical = sample[np.vecdot(offsets, offsets).argsort()[:ceil_div(3 * len(sample), 4)]]
        self.origin = origin = typical.mean(axis=0)
        self.unit = max(np.abs(typical - origin).max(), 1e-100) / TEMPLATE_RANGE

    cdef int store(self, Matrix templates, Py_ssize_t first) except -1:
        """Encode the rows from `first` on, leaving the earlier ones as they are."""
        if templates.rows > self.capacity or templates.columns != self.dimensions:
            raise ValueError("The templates do not fit this screen.")
        cdef Encoding job = Encoding()
        cdef int workers = workers_for(32.0 * (templates.rows - first) * (self.padded + 64))
        job.screen, job.templates, job.first = self, templates, first
        job.scratch = Scratch(workers, 9 * self.padded)
        return job.run(ceil_div(templates.rows, ROWS_PER_TASK) - first // ROWS_PER_TASK, workers)

    cdef Terms encode(self, Matrix row, int code_range, double* values,
                      int8_t* codes) noexcept nogil:
        """Quantise one row into `codes`. Both buffers hold `padded` entries."""
        cdef const Loops* loops = active_loops()
        cdef Matrix converted = dense(values, FLOAT64, 1, self.dimensions)
        cdef double gain
        cdef Py_ssize_t i
        if self.metric == COSINE:
            copy_into(row, converted)
            memset(values + self.dimensions, 0, 8 * (self.padded - self.dimensions))
            gain = sqrt(loops.quantise(values, self.padded, 1, code_range, codes).squared_norm)
            gain = 1 / gain if gain > 0 else 0
            for i in range(self.dimensions):
                values[i] = values[i] * gain - self.origin[i]
        else:
            row.mean = &self.origin[0]
            copy_into(row, converted)
            memset(values + self.dimensions, 0, 8 * (self.padded - self.dimensions))

        cdef Quantised q
        if self.metric == MANHATTAN:
            q = loops.quantise(values, self.padded, self.unit, TEMPLATE_RANGE, codes)
            return Terms(1, 0, q.sum - q.absolute_error / self.unit
                         - ROUNDING * TEMPLATE_RANGE * self.dimensions, 0)
        spread_out(values, self.dimensions // MIXED)
        q = loops.quantise(values, self.padded, 0, code_range, codes)
        cdef double norm = sqrt(q.squared_norm) / self.unit
        cdef double error = sqrt(q.squared_error) / self.unit
        if not norm < 1e15:  # beyond float32: never excluded
            return Terms(0, 0, -INFINITY, 0)
        return Terms(
            q.step / self.unit,
            sqrt(TYPICAL_ERROR * (norm + error) * (norm + error) + error * error / TYPICAL_ERROR),
            norm * norm * (1 - ROUNDING) - 1e-30,
            q.sum,
        )

    cdef float room(self, double distance, double floor) noexcept nogil:
        """The largest bound, less the probe's floor, that a template within `distance` can have."""
        if self.metric == COSINE:
            distance = 2 * (distance + 4e-16 * (self.dimensions + 4))
        if self.metric != MANHATTAN:
            distance /= self.unit
        return distance / self.unit * (1 + ROUNDING) - floor


cdef void spread_out(double* values, Py_ssize_t length) noexcept nogil:
    """A Hadamard transform across MIXED runs of `length` values.

    The signs are a bent function's, without which a constant vector would pile up in one run.
    """
    cdef Py_ssize_t run, i, span = 2 * length, pair
    cdef double first, second, first_sign, second_sign
    for run in range(0, 16, 2):
        first_sign = -0.25 if BENT_SIGNS >> run & 1 else 0.25
        second_sign = -0.25 if BENT_SIGNS >> run & 2 else 0.25
        for i in range(run * length, (run + 1) * length):
            first, second = first_sign * values[i], second_sign * values[i + length]
            values[i], values[i + length] = first + second, first - second
    while 0 < span < MIXED * length:
        for pair in range(MIXED * length // (2 * span)):
            for i in range(2 * pair * span, (2 * pair + 1) * span):
                first, second = values[i], values[i + span]
                values[i], values[i + span] = first + second, first - second
        span *= 2


cdef class Encoding(Job):
    cdef Screen screen
    cdef Matrix templates
    cdef Py_ssize_t first
    cdef Scratch scratch

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t start = (self.first // ROWS_PER_TASK + task) * ROWS_PER_TASK
        cdef Py_ssize_t steps = self.screen.steps, row, lane, step
        cdef double* values = <double*>slot(self.scratch, worker)
        cdef int8_t* codes = <int8_t*>(values + self.screen.padded)
        cdef char* group
        cdef TemplateTerms* stored
        cdef Terms terms
        for row in range(max(start, self.first), min(start + ROWS_PER_TASK, self.templates.rows)):
            group, lane = slot(self.screen.groups, row // GROUP_LANES), row % GROUP_LANES
            if lane == 0:
                memset(group, 0, self.screen.groups.size)
            terms = self.screen.encode(block(self.templates, row, 1, 0, self.templates.columns),
                                       TEMPLATE_RANGE, values, codes)
            for step in range(steps):
                memcpy(group + step * STEP_BYTES + 4 * lane, codes + 4 * step, 4)
            stored = <TemplateTerms*>(group + steps * STEP_BYTES)
            stored.step[lane], stored.slack[lane] = terms.step, terms.slack
            stored.floor[lane] = terms.floor
            stored.code_sum[lane] = <int>terms.code_sum
