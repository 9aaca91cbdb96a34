"""The screen: templates as int8 codes, which bound any distance to them from both sides.

Euclidean and cosine
--------------------
A vector v, moved to the gallery's origin and unit, is stored as step * code, which is off by e.
For two such vectors

    |v - w|² = |v|² + |w|² - 2 v.w,
    |v.w - step_v step_w (code_v . code_w)| <= |e_v| (|w| + |e_w|) + |v| |e_w| <= slack_v slack_w,

where slack² = r (|v| + |e|)² + |e|² / r for any r > 0; both steps are Cauchy-Schwarz. So

    lower = |v|² + |w|² - 2 step_v step_w (code_v . code_w) - 2 slack_v slack_w,
    upper = lower + 4 slack_v slack_w.

On unit vectors, |v - w|² is twice the cosine distance. The step is set by the largest entry, so
the vectors are first turned by a rotation that spreads a few strong dimensions over many.

Manhattan
---------
A rotation would change these distances. Instead dimension i has a step of its own, a whole
weight[i] times the unit, and the codes are clipped to +-127. Since |a - b| = a + b - 2 min(a, b),

    lower = sum_v + sum_w - 2 (weight . min(code_v, code_w)) - error_v - error_w,
    upper = lower + slack_v + slack_w,  slack = 2 error + excess,

where sum, error and excess weigh the codes, what rounding changed and what clipping took off.
Clipping can only shorten a distance, so it enters the upper bound alone.

Rounding
--------
The sums of codes are exact integers, but the rest is float32, in which an operation is off by at
most u = 2^-24 of its result. With d dimensions and N = |v|² + |w|², `lower` can be too large by:

    40 u N             from converting (1 rounding), rotating (4) and scaling (3) each vector. That
                       moves it by 8 u of its length, and so |v - w|² by 32 u N; its norm is taken
                       before the scaling, which adds 6 u N.
    (d/4 + 5) u N      from |v|² and |w|², each summed in at least 4 lanes.
    (3d/4 + 48) u N    from the slacks, which are off by (d/4 + 16) u of themselves. Only their
                       share of the true error matters, and that is at most 3 N, because a code
                       stands for between none and twice its value.
    32 u N             from combining the terms: about six roundings, of sums under 5 N.

That is under (d + 128) u N, and `rounding` is this factor with 1% more for products of errors.
Each vector's floor, its own term of `lower`, is |v|² (1 - rounding). As slack² >= r |v|², N is at
most (slack_v + slack_w)² / r. `upper` adds three times `rounding` of that: to give back what the
floors took, for the same errors in the other direction, and for its own arithmetic.

No Manhattan term exceeds 127 sum(weight), and a vector's terms take fewer than d/4 + 32 roundings,
so each floor gives up `rounding` of that amount. Underflow, and the float64 cosine's own rounding,
are absolute errors, which `margin` covers.
"""
import numpy as np

from libc.math cimport sqrt, sqrtf
from libc.string cimport memcpy, memset

from facecore._kernels.neighbors.tuning cimport (
    BATCH_VALUES,
    FEWEST_DIMENSIONS,
    LEAST_LEADING_PERCENT,
    ROWS_PER_TASK,
    SAMPLE_SIZE,
    WANTED_LEADING_PERCENT,
)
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
    TEMPLATE_RANGE = 127
    LARGEST_WEIGHT = 127

# The r above. The bound is tightest where it equals |e| / |v|.
cdef float TYPICAL_ERROR = 0.01
# A normal sample peaks at 3 mean offsets. Far above that, it says little of each dimension's range.
cdef double HEAVY_TAIL = 4.2
cdef double PEAK_HEADROOM = 1.5  # a sample misses the highest peaks

cdef double FLOAT32_UNIT = 2.0 ** -24  # the u above
# A squared error under 1e-38 may vanish. It costs 2 |e| |w| <= u |w|² + |e|² / u, the last of which
# is under this.
cdef float UNDERFLOW = 1e-30
# The float64 cosine and the normalised vectors are off by (2 d + 8) 2^-53: under this times d + 4.
cdef double COSINE_ROUNDING = 4e-16
# A vector that is too short for a direction, or too long for float32, is never excluded.
cdef double LARGEST_GAIN = 1e140
cdef float LARGEST_SQUARE = 1e30


cdef tuple origin_and_offsets(templates, Metric metric):
    """The mean of some typical rows, and their offsets from it."""
    sample = templates[::ceil_div(len(templates), SAMPLE_SIZE)].astype(np.float64)
    if metric == COSINE:
        sample /= np.maximum(np.sqrt(np.vecdot(sample, sample)), 1e-300)[:, None]
    offsets = sample - sample.mean(axis=0)
    nearest_first = np.vecdot(offsets, offsets).argsort()
    typical = sample[nearest_first[:ceil_div(3 * len(sample), 4)]]
    origin = typical.mean(axis=0)
    return origin, typical - origin


cdef Py_ssize_t leading_dimensions(templates, Metric metric) except -1:
    """How many of the first dimensions, at most half, make up most of a typical distance; or 0."""
    offsets = origin_and_offsets(templates, metric)[1]
    terms = np.abs(offsets) if metric == MANHATTAN else np.square(offsets)
    sums = terms.sum(axis=0).cumsum()
    if len(sums) < FEWEST_DIMENSIONS:
        return 0
    percent = sums.max() / 100
    count = 1 + sums.searchsorted(percent * <int>WANTED_LEADING_PERCENT)
    count = round_up(min(count, len(sums) // 2), 4)
    return count if sums[count - 1] > percent * <int>LEAST_LEADING_PERCENT else 0


cdef class Screen:
    """Bounds the part of each distance that lies in the first `dimensions`.

    Screens of the same templates share their unit.
    """

    def __init__(self, templates, Py_ssize_t dimensions, Py_ssize_t capacity, Metric metric):
        self.metric, self.capacity, self.dimensions = metric, capacity, dimensions
        self.padded = round_up(dimensions, 16)
        self.steps = ceil_div(dimensions, 4)
        self.batch = max(1, min(GROUP_LANES, BATCH_VALUES // self.padded))
        # Never more for fewer dimensions, so that a screen's memory also serves its leading part.
        self.work_bytes = 2 * (max(self.padded, BATCH_VALUES) + 16 * GROUP_LANES) * sizeof(float)
        self.groups = Scratch(ceil_div(capacity, GROUP_LANES),
                              self.steps * STEP_BYTES + sizeof(TemplateTerms))
        # Any origin and unit give exact results; those of the typical rows give tight bounds.
        self.origin, offsets = origin_and_offsets(templates, metric)
        peaks = np.maximum(np.abs(offsets).max(axis=0), 1e-100)
        self.rounding = 1.01 * (dimensions + 128) * FLOAT32_UNIT
        if metric == MANHATTAN:
            self.scale_each_dimension(peaks, np.abs(offsets).mean(axis=0))
        else:
            self.scale_all_alike(peaks)

    cdef scale_all_alike(self, peaks):
        cdef double unit = peaks.max() / TEMPLATE_RANGE
        self.scales = np.full(self.dimensions, 1 / unit)
        self.gain = (2 if self.metric == COSINE else 1) / (unit * unit)
        self.margin = 10 * UNDERFLOW
        if self.metric == COSINE:
            self.margin += COSINE_ROUNDING * (len(peaks) + 4) * self.gain
        self.widening = Widening(constant=2 * self.margin, sum=0,
                                 square=3 * self.rounding / TYPICAL_ERROR, product=4)

    cdef scale_each_dimension(self, peaks, mean_offsets):
        cdef double widest = peaks.max() / TEMPLATE_RANGE
        steps = PEAK_HEADROOM * peaks / TEMPLATE_RANGE + widest / 32  # so that no weight is 0
        if peaks.sum() > HEAVY_TAIL * mean_offsets.sum():
            steps[:] = widest
        cdef double unit = steps.max() / LARGEST_WEIGHT
        weights = np.zeros(self.padded, np.float32)
        weights[:self.dimensions] = np.rint(steps[:self.dimensions] / unit)
        self.weights, self.weight_codes = weights, weights.astype(np.uint8)
        self.scales = 1 / (unit * weights[:self.dimensions].astype(np.float64))
        self.gain = 1 / unit
        self.margin = self.rounding * TEMPLATE_RANGE * float(weights.sum())
        self.widening = Widening(constant=2 * self.margin, sum=1, square=0, product=0)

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
            if gains[row] < LARGEST_GAIN and quantised[row].squared_norm < LARGEST_SQUARE:
                terms[row] = quantised_terms(self, quantised[row])
            else:
                terms[row] = Terms(0, 0, -INFINITY, 0)


cdef inline Terms clipped_terms(Screen screen, Clipped c) noexcept nogil:
    cdef float slack = (2 * c.error + c.excess) * (1 + 2 * screen.rounding) + screen.margin
    cdef float floor = c.sum - c.error - screen.margin
    return Terms(step=1, slack=slack, floor=floor, code_sum=0)


cdef inline Terms quantised_terms(Screen screen, Quantised q) noexcept nogil:
    cdef float reach = sqrtf(q.squared_norm) + sqrtf(q.squared_error)
    cdef float slack = sqrtf(TYPICAL_ERROR * reach * reach + q.squared_error / TYPICAL_ERROR)
    cdef float floor = q.squared_norm * (1 - screen.rounding) - UNDERFLOW
    return Terms(step=q.step, slack=slack, floor=floor, code_sum=q.sum)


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
