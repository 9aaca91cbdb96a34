"""Products of centred data with float axes: (X - m) Vᵀ, and W (X - m) for the Gram trick.

Bytes are not converted. Instead each axis v is written in 24-bit fixed point, as three signed bytes
a value, and the three exact integer products are recombined:

    v = scale (low + 256 middle + 65536 high)
    (x - m) . v = scale (x . low + 256 x . middle + 65536 x . high) - m . v

That is as precise as float32, needs three quarters of its memory and arithmetic, and does not
depend on the batch.
"""
import numpy as np

from facecore._kernels.products.matmul import matmul
from facecore._kernels.runtime.matrix import Centered

from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint32_t
from libc.string cimport memcpy, memset

from facecore._kernels.products.tuning cimport (
    FEW_AXES,
    PIXEL_PANEL_BYTES,
    PROJECTED_AXES,
    PROJECTED_ROWS,
    SHORTEST_FOR_INTEGERS,
)
from facecore._kernels.runtime.dispatch cimport (
    FLOAT64,
    GROUP_LANES,
    STEP_BYTES,
    UINT8,
    Left,
    Loops,
    Right,
    active_loops,
)
from facecore._kernels.runtime.matrix cimport (
    Matrix,
    Scratch,
    block,
    copy_into,
    dense,
    slot,
    stored_row,
    view,
)
from facecore._kernels.runtime.pool cimport Job, ceil_div, even_block, round_up, workers_for

cdef enum:
    DIGITS = 3
    LARGEST_VALUE = 8_300_000  # under 127 * (2^16 + 2^8 + 1)
    RUN = 256  # values encoded at a time
    SAFE_DEPTH = 1 << 16  # for 32-bit sums


cdef class FixedPointAxes(Job):
    """Axis a is scales[a] times the digits in lanes 3a, 3a + 1 and 3a + 2, the lowest first."""
    cdef Matrix axes
    cdef const double[::1] weights
    cdef double[::1] scales, offsets
    cdef Scratch digits

    def __init__(self, axes, weights):
        """`offsets` becomes each rounded axis dotted with `weights`."""
        self.axes, self.weights = view(axes), weights
        if self.axes.transposed or self.axes.type == UINT8 or len(weights) != self.axes.columns:
            raise ValueError(f"Expected contiguous float axes of {len(weights)} values.")
        self.scales, self.offsets = np.empty(self.axes.rows), np.zeros(self.axes.rows)
        self.digits = Scratch(DIGITS * ceil_div(self.axes.rows, GROUP_LANES),
                              (ceil_div(self.axes.columns, 4) + 1) * STEP_BYTES)
        self.run(ceil_div(self.axes.rows, GROUP_LANES), workers_for(32.0 * axes.size))

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t first = task * GROUP_LANES, axis, run
        cdef Py_ssize_t last = min(first + GROUP_LANES, self.axes.rows)
        cdef double peak
        memset(slot(self.digits, DIGITS * task), 0, DIGITS * self.digits.size)
        for axis in range(first, last):
            peak = active_loops().peak(stored_row(self.axes, axis), self.axes.type,
                                       self.axes.columns)
            self.scales[axis] = max(1e-300, peak) / LARGEST_VALUE
        for run in range(ceil_div(self.axes.columns, RUN)):
            for axis in range(first, last):
                self.encode(axis, run * RUN)

    cdef void encode(self, Py_ssize_t axis, Py_ssize_t start) noexcept nogil:
        cdef Matrix run = block(self.axes, axis, 1, start, RUN)
        cdef double[RUN] values
        cdef uint8_t[DIGITS][RUN] digits
        cdef double[4] partial = [0, 0, 0, 0]
        cdef double inverse = 1 / self.scales[axis]
        cdef const double* weights = &self.weights[start]
        cdef Py_ssize_t i, digit, lane, padded = round_up(run.columns, 4)
        cdef uint32_t biased
        cdef char* words
        copy_into(run, dense(values, FLOAT64, 1, run.columns))
        for i in range(run.columns, padded):
            values[i] = 0
        for i in range(padded):
            # With 128 added to every digit they are the plain bytes, and the cast rounds.
            biased = <int32_t>(values[i] * inverse + (0x808080 + 0.5))
            values[i] = <int32_t>biased - 0x808080
            for digit in range(DIGITS):
                digits[digit][i] = <uint8_t>(biased >> 8 * digit) ^ 0x80
        for i in range(0, padded - 4, 4):
            for lane in range(4):
                partial[lane] += values[i + lane] * weights[i + lane]
        for i in range(padded - 4, run.columns):
            partial[0] += values[i] * weights[i]
        self.offsets[axis] += partial[0] + partial[1] + partial[2] + partial[3]
        for digit in range(DIGITS):
            lane = DIGITS * axis + digit
            words = slot(self.digits, lane // GROUP_LANES) + lane % GROUP_LANES * 4
            for i in range(0, padded, 4):
                memcpy(words + (start + i) * GROUP_LANES, &digits[digit][i], 4)


cdef class ByteProjection(Job):
    """out[row, axis] = (pixels[row] . digits[axis] - shifts[row] * offsets[axis]) * scales[axis]"""
    cdef const Loops* loops
    cdef Matrix pixels, out
    cdef FixedPointAxes axes
    cdef const double* shifts  # NULL for all ones
    cdef Py_ssize_t tile_rows, tile_axes, axis_tiles, panel_depth
    cdef Scratch panels, sums, totals

    cdef int project(self, out) except -1:
        cdef Py_ssize_t rows = self.pixels.rows, depth = self.pixels.columns
        cdef Py_ssize_t axes = self.axes.axes.rows
        cdef int workers = workers_for(0.75 * max(rows, 8) * max(axes, 4) * depth)
        self.loops, self.out = active_loops(), view(out)
        cdef Py_ssize_t row_tiles = round_up(ceil_div(rows, PROJECTED_ROWS), workers)
        self.tile_rows = min(rows, max(GROUP_LANES, round_up(ceil_div(rows, row_tiles), 8)))
        row_tiles = ceil_div(rows, self.tile_rows)
        # With fewer tiles of rows than threads, the axes are shared out too.
        cdef Py_ssize_t axes_each = ceil_div(axes, ceil_div(workers, row_tiles))
        self.tile_axes = even_block(axes, min(PROJECTED_AXES, axes_each), GROUP_LANES)
        self.axis_tiles = ceil_div(axes, self.tile_axes)
        self.panel_depth = 512  # a power of two, so that it divides SAFE_DEPTH
        while self.panel_depth < depth and (
            2 * self.panel_depth * self.tile_rows <= PIXEL_PANEL_BYTES
        ):
            self.panel_depth *= 2
        cdef Py_ssize_t lanes = self.tile_rows
        if self.pixels.transposed:
            lanes = round_up(lanes, GROUP_LANES)
        self.panels = Scratch(workers, lanes * (self.panel_depth + STEP_BYTES))
        self.sums = Scratch(workers, 4 * self.tile_rows * DIGITS * self.tile_axes)
        self.totals = Scratch(workers, 8 * self.tile_rows * self.tile_axes)
        return self.run(row_tiles * self.axis_tiles, workers)

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t row = task // self.axis_tiles * self.tile_rows, start = 0
        cdef Py_ssize_t axis = task % self.axis_tiles * self.tile_axes
        cdef Py_ssize_t axes = min(self.tile_axes, self.axes.axes.rows - axis)
        cdef Matrix pixels = block(self.pixels, row, self.tile_rows, 0, self.pixels.columns)
        cdef Py_ssize_t size = pixels.rows * self.tile_axes
        cdef int32_t* sums = <int32_t*>slot(self.sums, worker)
        cdef double* totals = <double*>slot(self.totals, worker)
        cdef Right right = Right(
            NULL, ceil_div(DIGITS * axes, GROUP_LANES), self.axes.digits.size, STEP_BYTES
        )
        cdef Matrix panel
        cdef Left left
        while start < pixels.columns:
            if start % SAFE_DEPTH == 0:
                memset(sums, 0, 4 * DIGITS * size)
            panel = block(pixels, 0, pixels.rows, start, self.panel_depth)
            left = self.stage(panel, <uint8_t*>slot(self.panels, worker))
            right.words = (<int8_t*>slot(self.axes.digits, DIGITS * axis // GROUP_LANES)
                           + start * GROUP_LANES)
            self.loops.multiply(&left, &right, ceil_div(panel.columns, 4), sums,
                                DIGITS * self.tile_axes)
            start += panel.columns
            if start % SAFE_DEPTH == 0 or start == pixels.columns:
                add_digits(sums, size, start > SAFE_DEPTH, totals)
        self.store(totals, row, pixels.rows, axis, axes)

    cdef Left stage(self, Matrix panel, uint8_t* words) noexcept nogil:
        """The panel where whole words can be read; the digits are zero past its end."""
        cdef Py_ssize_t stride = self.panel_depth + STEP_BYTES, row
        if panel.transposed:
            self.loops.pack(<uint8_t*>panel.data, 1, panel.stride, panel.rows, panel.columns,
                            words, NULL, GROUP_LANES * stride)
            return Left(words, panel.rows, GROUP_LANES * stride, 4, STEP_BYTES)
        if panel.columns % 4 == 0:
            return Left(<uint8_t*>panel.data, panel.rows, GROUP_LANES * panel.stride,
                        panel.stride, 4)
        for row in range(panel.rows):
            memcpy(words + row * stride, stored_row(panel, row), panel.columns)
        return Left(words, panel.rows, GROUP_LANES * stride, stride, 4)

    cdef void store(self, const double* totals, Py_ssize_t row, Py_ssize_t rows, Py_ssize_t axis,
                    Py_ssize_t axes) noexcept nogil:
        cdef Matrix out = block(self.out, row, rows, axis, axes)
        cdef const double* scales = &self.axes.scales[axis]
        cdef const double* offsets = &self.axes.offsets[axis]
        cdef float* target = <float*>out.data
        cdef Py_ssize_t i, j, width = self.tile_axes
        if self.shifts == NULL:
            for i in range(rows):
                for j in range(axes):
                    target[i * out.stride + j] = (totals[i * width + j] - offsets[j]) * scales[j]
            return
        cdef Py_ssize_t row_step = 1 if out.transposed else out.stride
        cdef Py_ssize_t axis_step = out.stride if out.transposed else 1
        for j in range(axes):
            for i in range(rows):
                target[i * row_step + j * axis_step] = (
                    totals[i * width + j] - self.shifts[row + i] * offsets[j]
                ) * scales[j]


cdef void add_digits(
    const int32_t* sums, Py_ssize_t size, bint keep, double* totals
) noexcept nogil:
    cdef Py_ssize_t i
    cdef int64_t whole
    for i in range(size):
        whole = sums[3 * i] + 256 * (sums[3 * i + 1] + 256 * <int64_t>sums[3 * i + 2])
        totals[i] = totals[i] + whole if keep else whole


cdef bint prefers_integers(Matrix pixels, dtype):
    """Three byte products beat one of floats only where a word holds four bytes."""
    if pixels.type != UINT8 or dtype != np.float32 or active_loops().values_per_word != 4:
        return False
    return pixels.rows > 0 and pixels.columns >= SHORTEST_FOR_INTEGERS


cdef bint is_near_origin(mean, double variance) except -1:
    """Within four standard deviations, where uncentred sums lose two bits at most."""
    return variance > 0 and np.square(mean).sum() <= 16 * variance


cdef class Projector:
    """`(rows - mean) @ axes.T`, which keeps the forms of the axes that its calls need.

    Given the rows' total `variance`, it can tell when the mean is small enough to subtract after
    the product, which saves copying float rows: without that, "few axes" in benchmarks.shortcuts
    takes 1.4 times as long.
    """
    cdef readonly object axes, mean
    cdef double variance
    cdef bint centres_last
    cdef FixedPointAxes fixed_point
    cdef object offsets

    def __init__(self, axes, mean, double variance=0):
        self.axes = np.require(axes, None, ["C", "A"])
        self.mean = np.require(mean, np.float64, ["C", "A"])
        if self.axes.ndim != 2 or self.mean.shape != self.axes.shape[1:] or not self.axes.size:
            raise ValueError(f"Axes of shape {axes.shape} do not fit a mean of shape {mean.shape}.")
        self.variance, self.centres_last = variance, is_near_origin(self.mean, variance)

    def __reduce__(self):
        return Projector, (self.axes, self.mean, self.variance)

    def __call__(self, rows, dtype):
        cdef Matrix pixels = view(rows)
        if not prefers_integers(pixels, dtype):
            if not self.centres_last:
                return matmul(Centered(rows, self.mean), self.axes.T, dtype)
            if self.offsets is None:
                self.offsets = -matmul(self.axes, self.mean[:, None])[:, 0]
            return matmul(rows, self.axes.T, dtype, self.offsets)
        if self.fixed_point is None:
            self.fixed_point = FixedPointAxes(self.axes, self.mean)
        if pixels.columns != self.fixed_point.axes.columns:
            raise ValueError(f"Expected rows of {len(self.mean)} values, not {pixels.columns}.")
        cdef ByteProjection job = ByteProjection()
        job.pixels, job.axes = pixels, self.fixed_point
        out = np.empty((pixels.rows, self.fixed_point.axes.rows), np.float32)
        job.project(out)
        return out


def combine_rows(weights, rows, mean, dtype, double variance=0):
    """`weights @ (rows - mean)`: the projection of the columns. `variance` is as above."""
    cdef const double[::1] shifts = mean
    centered = Centered(rows, mean)
    cdef ByteProjection job = ByteProjection()
    job.pixels = view(centered.T)
    if not prefers_integers(job.pixels, dtype):
        weights = weights.astype(dtype, copy=False)
        if len(weights) > FEW_AXES or not is_near_origin(mean, variance):
            return matmul(weights, centered, dtype)
        combined = matmul(weights, rows, dtype)
        combined -= np.outer(weights.sum(axis=1, dtype=np.float64), mean)
        return combined
    weights = np.ascontiguousarray(weights)
    job.axes, job.shifts = FixedPointAxes(weights, np.ones(len(rows))), &shifts[0]
    out = np.empty((len(weights), len(mean)), np.float32)
    job.project(out.T)
    return out
