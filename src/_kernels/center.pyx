"""Single passes over a data matrix: means, centring and checks of its values."""
import numpy as np

from cython cimport floating
from libc.stdint cimport uint8_t, uint64_t

from facecore._kernels.dispatch cimport FLOAT64, UINT8, active_loops
from facecore._kernels.matrix cimport (
    Matrix,
    block,
    copy_into,
    dense,
    stored_row,
    view,
)
from facecore._kernels.pool cimport Job, ceil_div, even_block, workers_for

cdef enum:
    TILE_SIZE = 1 << 17
    RUN = 512
    # Done sooner than another thread could take the GIL and give it back.
    BRIEF_SIZE = 1 << 14
    # Bounds the partial results that a reduction keeps.
    MAX_ROW_BLOCKS = 64
    # Reading an element from memory takes as long as about this many multiply-adds.
    READ_COST = 4


cdef class Pass(Job):
    """Visits `source` tile by tile. The tiles, and so the rounding, do not depend on threads."""
    cdef Matrix source
    cdef Py_ssize_t tile_rows, tile_columns, row_blocks, column_blocks

    def __init__(self, source, Py_ssize_t widest=TILE_SIZE, Py_ssize_t fewest_rows=1):
        self.source = view(source)
        if self.source.transposed:
            raise ValueError("Expected contiguous rows.")
        self.tile_columns = even_block(self.source.columns, widest, 16)
        self.tile_rows = max(TILE_SIZE // self.tile_columns, fewest_rows,
                             min(ceil_div(self.source.rows, MAX_ROW_BLOCKS), 1 << 24))
        self.row_blocks = ceil_div(self.source.rows, self.tile_rows)
        self.column_blocks = ceil_div(self.source.columns, self.tile_columns)

    cdef int sweep(self) except -1:
        cdef double size = <double>self.source.rows * self.source.columns
        if 0 < size < BRIEF_SIZE and self.row_blocks * self.column_blocks == 1:
            self.run_task(0, 0)
            return 0
        return self.run(self.row_blocks * self.column_blocks, workers_for(READ_COST * size))

    cdef Matrix tile(self, Matrix whole, Py_ssize_t task) noexcept nogil:
        return block(whole, task // self.column_blocks * self.tile_rows, self.tile_rows,
                     task % self.column_blocks * self.tile_columns, self.tile_columns)


cdef class ColumnSums(Pass):
    cdef double[:, ::1] sums

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Matrix tile = self.tile(self.source, task)
        active_loops().sum_columns(
            tile.data, tile.type, tile.stride, tile.rows, tile.columns, tile.mean,
            &self.sums[task // self.column_blocks, task % self.column_blocks * self.tile_columns],
        )


def column_means(rows):
    """The float64 mean of the rows. Summing from the first row makes a constant column exact."""
    cdef ColumnSums job = ColumnSums(rows, 2048, 256)
    origin = rows[0].astype(np.float64)
    cdef const double[::1] origin_view = origin
    job.source.mean = &origin_view[0]
    job.sums = sums = np.zeros((job.row_blocks, job.source.columns))
    job.sweep()
    with np.errstate(invalid="ignore"):
        return origin + sums.sum(axis=0) / len(rows)


cdef class GroupSums(Pass):
    cdef const Py_ssize_t[::1] groups
    cdef double[:, ::1] sums

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Matrix tile = self.tile(self.source, task)
        cdef Py_ssize_t row
        cdef double[RUN] values
        cdef double* sums
        cdef int i
        for row in range(tile.rows):
            copy_into(block(tile, row, 1, 0, RUN), dense(values, FLOAT64, 1, tile.columns))
            sums = &self.sums[self.groups[row], task * self.tile_columns]
            for i in range(tile.columns):
                sums[i] += values[i]


def group_means(rows, groups):
    """The float64 mean of the rows in each of the groups 0, 1, ..., none of which is empty."""
    sizes = np.bincount(groups)
    cdef GroupSums job = GroupSums(rows, RUN, len(groups))
    if len(groups) != job.source.rows:
        raise ValueError(f"Expected a group for each of {job.source.rows} rows.")
    job.groups = groups
    job.sums = sums = np.zeros((len(sizes), job.source.columns))
    job.sweep()
    return sums / sizes[:, None]


cdef class RowSums(Pass):
    cdef double[::1] sums

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Matrix tile = self.tile(self.source, task)
        cdef const uint8_t* pixels
        cdef Py_ssize_t row, start, i
        cdef unsigned short partial
        cdef uint64_t total
        for row in range(tile.rows):
            pixels, total = <const uint8_t*>stored_row(tile, row), 0
            for start in range(0, tile.columns, 256):  # 16-bit sums vectorise best
                partial = 0
                for i in range(start, min(start + 256, tile.columns)):
                    partial += pixels[i]
                total += partial
            self.sums[task * self.tile_rows + row] = total


def row_sums(const uint8_t[:, :] rows):
    cdef RowSums job = RowSums(rows.base, rows.shape[1])
    job.sums = sums = np.empty(len(rows))
    job.sweep()
    return sums


cdef class ColumnSpread(Pass):
    cdef double[:, :, ::1] statistics

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Matrix tile = self.tile(self.source, task)
        cdef Py_ssize_t part = task // self.column_blocks, row, i
        cdef Py_ssize_t first = task % self.column_blocks * self.tile_columns
        cdef double[RUN] values
        cdef double[RUN] squares
        cdef double[RUN] lowest
        cdef double[RUN] highest
        for i in range(tile.columns):
            squares[i], lowest[i], highest[i] = 0, 0, 0
        for row in range(tile.rows):
            copy_into(block(tile, row, 1, 0, RUN), dense(values, FLOAT64, 1, tile.columns))
            for i in range(tile.columns):
                squares[i] += values[i] * values[i]
                lowest[i], highest[i] = min(lowest[i], values[i]), max(highest[i], values[i])
        for i in range(tile.columns):
            self.statistics[0, part, first + i] = squares[i]
            self.statistics[1, part, first + i] = lowest[i]
            self.statistics[2, part, first + i] = highest[i]


def column_spread(centered):
    """The sum of squares, the minimum and the maximum of each centred column."""
    cdef ColumnSpread job = ColumnSpread(centered, RUN, 256)
    job.statistics = statistics = np.empty((3, job.row_blocks, job.source.columns))
    job.sweep()
    return statistics[0].sum(axis=0), statistics[1].min(axis=0), statistics[2].max(axis=0)


cdef class Copy(Pass):
    cdef Matrix target, factors

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Matrix target = self.tile(self.target, task)
        copy_into(self.tile(self.source, task), target)
        if self.factors.data == NULL:
            return
        cdef char* factors = self.tile(self.factors, task % self.column_blocks).data
        if target.type == FLOAT64:
            scale_columns(target, <double*>factors)
        else:
            scale_columns(target, <float*>factors)


cdef void scale_columns(Matrix m, const floating* factors) noexcept nogil:
    cdef Py_ssize_t row, i
    cdef floating* values
    for row in range(m.rows):
        values = <floating*>stored_row(m, row)
        for i in range(m.columns):
            values[i] *= factors[i]


def copy_rows(source, out, factors=None):
    """Write an array or a `Centered`, each column times its factor, into the float array `out`."""
    cdef Copy job = Copy(source)
    job.target = view(out)
    if tuple(source.shape) != out.shape or job.target.transposed or job.target.type == UINT8:
        raise ValueError(f"Expected contiguous float rows of shape {source.shape}.")
    if factors is not None:
        factors = np.ascontiguousarray(factors, out.dtype).reshape(1, job.target.columns)
        job.factors = view(factors)
    job.sweep()
    return out


cdef class Orient(Pass):
    cdef double[::1] signs

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Matrix tile = self.tile(self.source, task)
        cdef Py_ssize_t row
        cdef double peak
        for row in range(tile.rows):
            peak = peak_of(block(tile, row, 1, 0, tile.columns))
            self.signs[task * self.tile_rows + row] = (
                orient(<double*>stored_row(tile, row), tile.columns, peak) if tile.type == FLOAT64
                else orient(<float*>stored_row(tile, row), tile.columns, <float>peak)
            )


cdef int orient(floating* values, Py_ssize_t size, floating peak) noexcept nogil:
    cdef Py_ssize_t i
    cdef int reached = 0
    for i in range(size):
        reached |= values[i] == peak
    for i in range(0 if reached else size):
        values[i] = -values[i]
    return 1 if reached else -1


def fix_signs(axes):
    """Flip, in place, each axis whose entry of largest magnitude is negative. Returns the signs."""
    cdef Orient job = Orient(axes, axes.shape[1])
    if job.source.type == UINT8 or not axes.flags.writeable:
        raise TypeError("Expected writeable floats.")
    job.signs = signs = np.empty(len(axes))
    job.sweep()
    return signs


cdef class Peak(Pass):
    cdef double[::1] peaks

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        self.peaks[task] = peak_of(self.tile(self.source, task))


cdef double peak_of(Matrix m) noexcept nogil:
    cdef double largest = 0, value
    cdef Py_ssize_t row
    if m.stride == m.columns:
        return active_loops().peak(m.data, m.type, m.rows * m.columns)
    for row in range(m.rows):
        value = active_loops().peak(stored_row(m, row), m.type, m.columns)
        if value != value:
            return value
        largest = max(largest, value)
    return largest


def largest_magnitude(rows):
    """max |rows| of a float matrix, or NaN if it holds one."""
    cdef Matrix m = view(rows)
    if m.type == UINT8:
        raise TypeError("Expected floats.")
    if m.rows * m.columns <= TILE_SIZE and not m.transposed:
        return peak_of(m)
    cdef Peak job = Peak(rows)
    job.peaks = peaks = np.empty(job.row_blocks * job.column_blocks)
    job.sweep()
    return peaks.max()


cdef class Narrow(Pass):
    cdef Matrix target
    cdef bint failed

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Matrix source = self.tile(self.source, task), target = self.tile(self.target, task)
        cdef Matrix run
        cdef double[RUN] values
        cdef Py_ssize_t row, piece, start
        for row in range(source.rows):
            for piece in range(ceil_div(source.columns, RUN)):
                start = piece * RUN
                run = block(source, row, 1, start, RUN)
                copy_into(run, dense(values, FLOAT64, 1, run.columns))
                if self.failed or not narrow(values, run.columns, stored_row(target, row) + start):
                    self.failed = True
                    return


cdef inline bint narrow(const double* values, Py_ssize_t size, char* out) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint8_t byte
    cdef bint differs = False
    if not active_loops().peak(values, FLOAT64, size) <= 255:
        return False
    for i in range(size):
        byte = <uint8_t><int>values[i]
        out[i] = byte
        differs |= byte != values[i]
    return not differs


def as_bytes(rows):
    """Floats as uint8 if they are all whole numbers from 0 to 255, otherwise None."""
    cdef Narrow job = Narrow(rows)
    pixels = np.empty(rows.shape, np.uint8)
    job.target = view(pixels)
    job.sweep()
    return None if job.failed else pixels
