"""Templates as int8 codes, with the terms of rigorous bounds on any distance to them.

A vector v, moved to the gallery's origin and unit, is step * code + e. For two such vectors

    |v.w - step_v step_w (code_v . code_w)| <= |e_v| (|w| + |e_w|) + |v| |e_w|,

and by Cauchy-Schwarz the right side is at most slack_v slack_w, where
slack^2 = r (|v| + |e|)^2 + |e|^2 / r for any r > 0. That bounds the squared Euclidean distance, and
on unit vectors twice the cosine distance. The step is set by the largest entry, so the vectors are
first turned by a rotation that spreads a few strong dimensions over many.

A rotation would change Manhattan distances. There each dimension has a step of its own, a whole
weight times the unit, and |a - b| = a + b - 2 min(a, b) gives a bound of the same form. Clipping
can only shorten a distance, so it enters the slack alone, which is the gap between the bounds.
"""
import numpy as np

from libc.math cimport sqrt, sqrtf
from libc.string cimport memcpy, memset

from facecore._kernels.runtime.dispatch cimport (
    COSINE,
    MANHATTAN,
    Clipped,
    Loops,
    Quantised,
    active_loops,
)
from facecore._kernels.runtime.matrix cimport block, stored_row
from facecore._kernels.runtime.pool cimport Job, ceil_div, round_up, workers_for

cdef enum:
    SAMPLE_SIZE = 64
    TEMPLATE_RANGE = 127
    LARGEST_WEIGHT = 127
    ROWS_PER_TASK = 256
    BATCH_VALUES = 2048

# The r above. The bound is tightest where it equals |e| / |v|.
cdef float TYPICAL_ERROR = 0.01
# A normal sample peaks at 3 mean offsets. Far above that, it says little of each dimension's range.
cdef double HEAVY_TAIL = 4.2


cdef tuple origin_and_offsets(templates, Metric metric):
    """The mean of some typical rows, and their offsets from it."""
    sample = templates[::ceil_div(len(templates), SAMPLE_SIZE)].astype(np.float64)
    if metric == COSINE:
        sample /= np.maximum(np.sqrt(np.vecdot(sample, sample)), 1e-300)[:, None]
    offsets = sample - sample.mean(axis=0)
    typical = sample[np.vecdot(offsets, offsets).argsort()[:ceil_div(3 * len(sample), 4)]]
    origin = typical.mean(axis=0)
    return origin, typical - origin


cdef Py_ssize_t leading_dimensions(templates, Metric metric) except -1:
    """How many of the first dimensions, at most half, make up most of a typical distance; or 0."""
    offsets = origin_and_offsets(templates, metric)[1]
    sums = (np.abs(offsets) if metric == MANHATTAN else np.square(offsets)).sum(axis=0).cumsum()
    count = round_up(min(1 + sums.searchsorted(0.9 * sums.max()), len(sums) // 2), 4)
    return count if 32 <= len(sums) and sums[count - 1] > 0.8 * sums.max() else 0


cdef class Screen:
    """Bounds the part of each distance that lies in the first `dimensions`.

    Screens of the same templates share their unit.
    """

    def __init__(self, templates, Py_ssize_t dimensions, Py_ssize_t capacity, Metric metric):
        self.metric, self.capacity, self.dimensions = metric, capacity, dimensions
        self.padded, self.steps = round_up(dimensions, 16), ceil_div(dimensions, 4)
        self.batch = max(1, min(GROUP_LANES, BATCH_VALUES // self.padded))
        # Never more for fewer dimensions, so that a screen's memory also serves its leading part.
        self.work_bytes = 2 * (max(self.padded, BATCH_VALUES) + 16 * GROUP_LANES) * sizeof(float)
        self.groups = Scratch(ceil_div(capacity, GROUP_LANES),
                              self.steps * STEP_BYTES + sizeof(TemplateTerms))
        # Any origin and unit give exact results; those of the typical rows give tight bounds.
        self.origin, offsets = origin_and_offsets(templates, metric)
        peaks = np.maximum(np.abs(offsets).max(axis=0), 1e-100)
        cdef double unit = peaks.max() / TEMPLATE_RANGE
        # Covers the float32 arithmetic of the codes and the bounds.
        self.rounding = 6e-6 + 4e-8 * dimensions
        if metric == MANHATTAN:
            steps = 1.5 * peaks / TEMPLATE_RANGE + unit / 32  # a sample misses the highest peaks
            if peaks.sum() > HEAVY_TAIL * np.abs(offsets).mean(axis=0).sum():
                steps[:] = unit
            unit = steps.max() / LARGEST_WEIGHT
            weights = np.zeros(self.padded, np.float32)
            weights[:dimensions] = np.rint(steps[:dimensions] / unit)
            self.weights, self.weight_codes = weights, weights.astype(np.uint8)
            self.scales, self.gain = 1 / (unit * weights[:dimensions].astype(np.float64)), 1 / unit
            self.margin = self.rounding * TEMPLATE_RANGE * float(weights.sum())
            self.widening = Widening(2 * self.margin, 1, 0, 0)
        else:
            self.scales = np.full(dimensions, 1 / unit)
            self.gain, self.margin = (2 if metric == COSINE else 1) / (unit * unit), 1e-29
            if metric == COSINE:  # whose exact value is itself rounded, relative to 1
                self.margin += 4e-16 * (len(peaks) + 4) * self.gain
            # A slack is at least a tenth of the norm, to which the rounding is relative.
            self.widening = Widening(2 * self.margin, 0, 300 * self.rounding, 4)

    cdef int store(self, Matrix templates, Py_ssize_t first) except -1:
        """Encode the rows from `first` on, leaving the earlier ones as they are."""
        if templates.rows > self.capacity or templates.columns != len(self.origin):
            raise ValueError("The templates do not fit this screen.")
        cdef Encoding job = Encoding()
        cdef int workers = workers_for(16.0 * (templates.rows - first) * (self.padded + 64))
        job.screen, job.templates, job.first = self, templates, first
        job.scratch = Scratch(workers, self.work_bytes + GROUP_LANES * self.padded)
        return job.run(ceil_div(templates.rows, ROWS_PER_TASK) - first // ROWS_PER_TASK, workers)

    cdef void encode(self, Matrix rows, int code_range, char* work, int8_t* codes,
                     Terms* terms) noexcept nogil:
        """Quantise each row into `padded` codes, using `work_bytes` of memory."""
        cdef Py_ssize_t first = 0
        while first < rows.rows:
            self.encode_batch(block(rows, first, self.batch, 0, rows.columns), code_range,
                              <float*>work, codes + first * self.padded, terms + first)
            first += self.batch

    cdef void encode_batch(self, Matrix rows, int code_range, float* work, int8_t* codes,
                           Terms* terms) noexcept nogil:
        """A stage at a time, so that short rows do not wait on their own results."""
        cdef const Loops* loops = active_loops()
        cdef Py_ssize_t stride = self.padded + 16, row
        cdef float* turned = work + rows.rows * stride
        cdef double square
        cdef double[GROUP_LANES] gains
        cdef Quantised[GROUP_LANES] quantised
        for row in range(rows.rows):
            gains[row] = 1
            if self.metric == COSINE:
                square = loops.squared_norm(stored_row(rows, row), rows.type, rows.columns)
                gains[row] = 1 / sqrt(square) if square else 0
        for row in range(rows.rows):
            memset(work + row * stride + self.dimensions, 0, 16 * sizeof(float))
            loops.rescale(stored_row(rows, row), rows.type, self.dimensions, gains[row],
                          &self.origin[0], &self.scales[0], work + row * stride)
        if self.metric == MANHATTAN:
            for row in range(rows.rows):
                terms[row] = clipped_terms(self, loops.clip(
                    work + row * stride, &self.weights[0], self.padded, codes + row * self.padded
                ))
            return
        for row in range(rows.rows):
            loops.spread_out(work + row * stride, self.dimensions, turned + row * stride)
        for row in range(rows.rows):
            loops.quantise(turned + row * stride, self.padded, code_range,
                           codes + row * self.padded, quantised + row)
        for row in range(rows.rows):
            if not gains[row]:  # as a unit vector in a dimension of its own, at distance 1 from all
                quantised[row].squared_norm += self.gain / 2
            # A vector too short for a direction, or beyond float32, is never excluded.
            if gains[row] < 1e140 and quantised[row].squared_norm < 1e30:
                terms[row] = quantised_terms(self, quantised[row])
            else:
                terms[row] = Terms(0, 0, -INFINITY, 0)


cdef inline Terms clipped_terms(Screen screen, Clipped c) noexcept nogil:
    return Terms(1, (2 * c.error + c.excess) * (1 + 2 * screen.rounding) + screen.margin,
                 c.sum - c.error - screen.margin, 0)


cdef inline Terms quantised_terms(Screen screen, Quantised q) noexcept nogil:
    cdef float reach = sqrtf(q.squared_norm) + sqrtf(q.squared_error)
    return Terms(q.step, sqrtf(TYPICAL_ERROR * reach * reach + q.squared_error / TYPICAL_ERROR),
                 q.squared_norm * (1 - screen.rounding) - <float>1e-30, q.sum)


cdef class Encoding(Job):
    cdef Screen screen
    cdef Matrix templates
    cdef Py_ssize_t first
    cdef Scratch scratch

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t start = (self.first // ROWS_PER_TASK + task) * ROWS_PER_TASK
        cdef Py_ssize_t row = max(start, self.first), count
        while row < min(start + ROWS_PER_TASK, self.templates.rows):
            count = GROUP_LANES - row % GROUP_LANES
            self.fill_group(row, block(self.templates, row, count, 0, self.templates.columns),
                            slot(self.scratch, worker))
            row += count

    cdef void fill_group(self, Py_ssize_t first, Matrix rows, char* work) noexcept nogil:
        cdef Py_ssize_t steps = self.screen.steps, padded = self.screen.padded, row, lane, step
        cdef int8_t* codes = <int8_t*>work + self.screen.work_bytes
        cdef char* group = slot(self.screen.groups, first // GROUP_LANES)
        cdef TemplateTerms* stored = group_terms(self.screen, first)
        cdef Terms[GROUP_LANES] terms
        if first % GROUP_LANES == 0:
            memset(group, 0, self.screen.groups.size)
        self.screen.encode(rows, TEMPLATE_RANGE, work, codes, terms)
        for row in range(rows.rows):
            lane = first % GROUP_LANES + row
            for step in range(steps):
                memcpy(group + step * STEP_BYTES + 4 * lane, codes + row * padded + 4 * step, 4)
            stored.step[lane], stored.slack[lane] = terms[row].step, terms[row].slack
            stored.floor[lane], stored.code_sum[lane] = terms[row].floor, <int>terms[row].code_sum
