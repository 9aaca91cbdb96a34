"""The upper triangle of X Xᵀ: exactly, in integers, for bytes, or in floats.

The depth is cut into slabs. Each slab is packed once, then multiplied tile by tile.
"""
import numpy as np

from libc.stdint cimport int8_t, int32_t, uint8_t
from libc.string cimport memset

from facecore._kernels.blas cimport blas
from facecore._kernels.dispatch cimport (
    FLOAT32,
    FLOAT64,
    GROUP_LANES,
    STEP_BYTES,
    UINT8,
    ElementType,
    Left,
    Loops,
    Right,
    Target,
    active_loops,
)
from facecore._kernels.gemm cimport group_bytes, groups_for, prefers_tile
from facecore._kernels.matrix cimport (
    Matrix,
    Scratch,
    as_type,
    block,
    copy_into,
    dense,
    item_size,
    laid_out_like,
    slot,
    stored_row,
    transpose,
    view,
)
from facecore._kernels.pool cimport Job, ceil_div, even_block, workers_for

cdef enum:
    # Up to this size each thread takes whole slabs and sums into a result of its own.
    PRIVATE_SIZE = 448
    DEEP_PRIVATE_SIZE = 1152  # the same, where the depth repays adding the results
    PRIVATE_SLAB_BYTES = 700_000
    PACK_ROWS = 32
    PIECE = 2048  # values converted at a time
    STRIP_LANES = 48
    STRIP_STEPS = 512

cdef enum Phase:
    PACK
    MULTIPLY
    BOTH

ctypedef fused partial:
    int32_t
    float
    double


cdef class SymmetricProduct(Job):
    cdef Matrix source, slab, out
    cdef Py_ssize_t tile_size, tiles, slab_depth, part_depth
    cdef Phase phase
    cdef Scratch panels, tile_sums
    cdef double[:, :, ::1] private

    cdef Py_ssize_t panel_bytes(self, Py_ssize_t depth) noexcept nogil:
        """The size of a packed slab."""

    cdef void pack(self, Matrix slab, Py_ssize_t row, Py_ssize_t rows, Py_ssize_t start,
                   Py_ssize_t depth, char* panel) noexcept nogil:
        """Pack slab[row : row + rows, start : start + depth] into its place in the panel."""

    cdef void multiply(self, Matrix slab, char* panel, Py_ssize_t row, Py_ssize_t column,
                       Matrix out, char* sums) noexcept nogil:
        """Add the tile at (row, column) of the packed slab's product to that tile, `out`."""

    cdef Py_ssize_t pack_tasks(self, Matrix slab) noexcept nogil:
        return ceil_div(slab.columns if slab.transposed else slab.rows, PACK_ROWS)

    cdef void pack_task(self, Matrix slab, Py_ssize_t task, char* panel) noexcept nogil:
        if slab.transposed:
            self.pack(slab, 0, slab.rows, task * PACK_ROWS, PACK_ROWS, panel)
        else:
            self.pack(slab, task * PACK_ROWS, PACK_ROWS, 0, slab.columns, panel)

    cdef void multiply_task(self, Matrix slab, Py_ssize_t task, char* panel, Matrix out,
                            int worker) noexcept nogil:
        cdef Py_ssize_t size = self.tile_size
        cdef Py_ssize_t row = task // self.tiles * size, column = task % self.tiles * size
        if row <= column:
            self.multiply(slab, panel, row, column, block(out, row, size, column, size),
                          slot(self.tile_sums, worker))

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        if self.phase == PACK:
            self.pack_task(self.slab, task, slot(self.panels, 0))
        elif self.phase == MULTIPLY:
            self.multiply_task(self.slab, task, slot(self.panels, 0), self.out, worker)
        else:
            self.sum_part(task, worker)

    cdef void sum_part(self, Py_ssize_t index, int worker) noexcept nogil:
        cdef Py_ssize_t size = self.source.rows, start = 0, task
        cdef Matrix part = block(self.source, 0, size, index * self.part_depth, self.part_depth)
        cdef Matrix slab, out = self.out
        if index:
            out = dense(&self.private[index - 1, 0, 0], FLOAT64, size, size)
        while start < part.columns and not self.should_stop(worker):
            slab = block(part, 0, size, start, self.slab_depth)
            for task in range(self.pack_tasks(slab)):
                self.pack_task(slab, task, slot(self.panels, worker))
            for task in range(self.tiles * self.tiles):
                self.multiply_task(slab, task, slot(self.panels, worker), out, worker)
            start += self.slab_depth

    cdef int accumulate(self, out, Py_ssize_t largest_tile, Py_ssize_t deepest,
                        bint uses_blas) except -1:
        cdef Py_ssize_t size = self.source.rows, depth = self.source.columns, start, parts
        cdef int workers = workers_for(<double>size * max(size / 2.0, 16) * depth)
        self.out = view(out)
        cdef bint is_private = size <= PRIVATE_SIZE or (
            size <= DEEP_PRIVATE_SIZE and depth >= 3 * size * workers
        )
        if is_private and uses_blas:
            largest_tile = size  # BLAS would pack each tile again
        elif not is_private:
            largest_tile = min(largest_tile, size // <int>((8 * workers) ** 0.5))
        self.tile_size = even_block(size, max(largest_tile, 1), STRIP_LANES)
        self.tiles = ceil_div(size, self.tile_size)
        self.tile_sums = Scratch(workers, 8 * self.tile_size * self.tile_size)
        if is_private:
            self.part_depth = max(ceil_div(depth, workers), min(depth, 512))
            parts = ceil_div(depth, self.part_depth)
            deepest = min(
                deepest, max(3 * size, 1024 * PRIVATE_SLAB_BYTES // self.panel_bytes(1024))
            )
            self.slab_depth = even_block(self.part_depth, deepest, PACK_ROWS)
            self.panels = Scratch(workers, self.panel_bytes(self.slab_depth))
            self.private = private = np.zeros((parts - 1, size, size))
            self.phase = BOTH
            self.run(parts, workers, uses_blas)
            for sums in private:
                out += sums
            return 0
        self.slab_depth = even_block(depth, deepest, PACK_ROWS)
        self.panels = Scratch(1, self.panel_bytes(self.slab_depth))
        for start in range(0, depth, self.slab_depth):
            self.slab = block(self.source, 0, size, start, self.slab_depth)
            self.phase = PACK
            self.run(self.pack_tasks(self.slab), workers)
            self.phase = MULTIPLY
            self.run(self.tiles * self.tiles, workers, uses_blas)
        return 0


cdef void add_tile(
    const partial* sums, Py_ssize_t stride, bint diagonal, Matrix out
) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef double* target
    for i in range(out.rows):
        target = <double*>stored_row(out, i)
        for j in range(i if diagonal else 0, out.columns):
            target[j] += sums[i * stride + j]


cdef class ByteProduct(SymmetricProduct):
    """The panel holds every group twice: as it is, then less 128."""
    cdef const Loops* loops

    cdef Py_ssize_t group_stride(self, Py_ssize_t depth) noexcept nogil:
        # The spare step keeps groups from mapping to the same cache sets.
        return (ceil_div(depth, self.loops.values_per_word) + 1) * STEP_BYTES

    cdef Py_ssize_t panel_bytes(self, Py_ssize_t depth) noexcept nogil:
        return 2 * ceil_div(self.source.rows, GROUP_LANES) * self.group_stride(depth)

    cdef void pack(self, Matrix slab, Py_ssize_t row, Py_ssize_t rows, Py_ssize_t start,
                   Py_ssize_t depth, char* panel) noexcept nogil:
        cdef Matrix part = block(slab, row, rows, start, depth)
        cdef Py_ssize_t stride = self.group_stride(slab.columns)
        panel += row // GROUP_LANES * stride + start // self.loops.values_per_word * STEP_BYTES
        self.loops.pack(
            <uint8_t*>part.data,
            1 if part.transposed else part.stride, part.stride if part.transposed else 1,
            part.rows, part.columns,
            <uint8_t*>panel, <int8_t*>panel + self.panel_bytes(slab.columns) // 2, stride,
        )

    cdef void multiply(self, Matrix slab, char* panel, Py_ssize_t row, Py_ssize_t column,
                       Matrix out, char* sums) noexcept nogil:
        cdef Py_ssize_t stride = self.group_stride(slab.columns), step = 0, strip
        cdef Py_ssize_t steps = ceil_div(slab.columns, self.loops.values_per_word)
        cdef char* signed_half = panel + self.panel_bytes(slab.columns) // 2
        cdef Left left = Left(NULL, out.rows, stride, 4, STEP_BYTES)
        cdef Right right = Right(NULL, 0, stride, STEP_BYTES)
        memset(sums, 0, 4 * out.rows * self.tile_size)
        while step < steps:
            left.words = <uint8_t*>panel + row // GROUP_LANES * stride + step * STEP_BYTES
            strip = 0
            while strip < out.columns:
                right.words = (<int8_t*>signed_half + (column + strip) // GROUP_LANES * stride
                               + step * STEP_BYTES)
                right.groups = ceil_div(min(STRIP_LANES, out.columns - strip), GROUP_LANES)
                if row == column:
                    left.rows = min(out.rows, strip + STRIP_LANES)
                self.loops.multiply(&left, &right, min(STRIP_STEPS, steps - step),
                                    <int32_t*>sums + strip, self.tile_size)
                strip += STRIP_LANES
            step += STRIP_STEPS
        add_tile(<int32_t*>sums, self.tile_size, row == column, out)


cdef class FloatProduct(SymmetricProduct):
    cdef ElementType type


cdef class TileProduct(FloatProduct):
    """The panel is the slab, converted, centred and packed once for both sides of the tile."""

    cdef Py_ssize_t panel_bytes(self, Py_ssize_t depth) noexcept nogil:
        return groups_for(self.source.rows, item_size(self.type)) * group_bytes(depth)

    cdef char* place(self, char* panel, Py_ssize_t stride, Py_ssize_t lane,
                     Py_ssize_t step) noexcept nogil:
        return panel + lane * item_size(self.type) // STEP_BYTES * stride + step * STEP_BYTES

    cdef void pack(self, Matrix slab, Py_ssize_t row, Py_ssize_t rows, Py_ssize_t start,
                   Py_ssize_t depth, char* panel) noexcept nogil:
        cdef Matrix whole = block(slab, row, rows, start, depth), part
        cdef Py_ssize_t stride = group_bytes(slab.columns), i, j
        cdef Py_ssize_t lanes = PIECE // 4 if slab.transposed else 16, steps = PIECE // lanes
        cdef double[PIECE] converted
        if slab.transposed and whole.rows < lanes:
            steps = PIECE // whole.rows
        for i in range(ceil_div(whole.rows, lanes)):
            for j in range(ceil_div(whole.columns, steps)):
                part = as_type(block(whole, i * lanes, lanes, j * steps, steps), self.type, converted)
                active_loops().pack_floats(
                    self.type, part.data,
                    1 if part.transposed else part.stride, part.stride if part.transposed else 1,
                    part.rows, part.columns,
                    self.place(panel, stride, row + i * lanes, start + j * steps), stride,
                )

    cdef void multiply(self, Matrix slab, char* panel, Py_ssize_t row, Py_ssize_t column,
                       Matrix out, char* sums) noexcept nogil:
        cdef Py_ssize_t stride = group_bytes(slab.columns), item = item_size(self.type)
        cdef Py_ssize_t width = 3 * STEP_BYTES // item, step = 0, strip
        cdef Left left = Left(NULL, out.rows, stride, item, STEP_BYTES)
        cdef Right right = Right(NULL, 0, stride, STEP_BYTES)
        cdef bint in_place = self.type == FLOAT64 and row != column
        cdef Target target = Target(NULL, out.stride if in_place else self.tile_size, 0, 1, in_place)
        if in_place:
            sums = out.data
        while step < slab.columns:
            left.words, strip = <uint8_t*>self.place(panel, stride, row, step), 0
            while strip < out.columns:
                target.values, target.columns = sums + strip * item, min(width, out.columns - strip)
                right.words = <int8_t*>self.place(panel, stride, column + strip, step)
                right.groups = groups_for(target.columns, item)
                if row == column:
                    left.rows = min(out.rows, strip + width)
                active_loops().multiply_floats(self.type, &left, &right,
                                               min(STRIP_STEPS, slab.columns - step), &target)
                strip += width
            step, target.keep = step + STRIP_STEPS, True
        if self.type == FLOAT32:
            add_tile(<float*>sums, self.tile_size, row == column, out)
        elif not in_place:
            add_tile(<double*>sums, self.tile_size, row == column, out)


cdef class BlasProduct(FloatProduct):
    """The panel is the slab, converted and centred."""

    cdef Py_ssize_t panel_bytes(self, Py_ssize_t depth) noexcept nogil:
        return self.source.rows * depth * item_size(self.type)

    cdef void pack(self, Matrix slab, Py_ssize_t row, Py_ssize_t rows, Py_ssize_t start,
                   Py_ssize_t depth, char* panel) noexcept nogil:
        copy_into(block(slab, row, rows, start, depth),
                  block(laid_out_like(slab, panel, self.type), row, rows, start, depth))

    cdef void multiply(self, Matrix slab, char* panel, Py_ssize_t row, Py_ssize_t column,
                       Matrix out, char* sums) noexcept nogil:
        cdef Matrix packed = laid_out_like(slab, panel, self.type)
        cdef Matrix left = block(packed, row, out.rows, 0, slab.columns)
        cdef Matrix right = transpose(block(packed, column, out.columns, 0, slab.columns))
        # float32 sums last for one slab only; across slabs they are kept in float64.
        cdef bint in_place = self.type == FLOAT64
        cdef Matrix target = out if in_place else dense(sums, FLOAT32, out.rows, out.columns)
        if row == column:
            blas().syrk(left, in_place, target)
        else:
            blas().gemm(1, left, right, in_place, target)
        if not in_place:
            add_tile(<float*>sums, out.columns, row == column, out)


cdef int check_target(Matrix source, out) except -1:
    if out.shape != (source.rows, source.rows) or out.dtype != np.float64:
        raise ValueError(f"Expected a float64 result of {source.rows} x {source.rows}.")
    return 0


def add_float_product(out, rows, dtype, Py_ssize_t deepest=4096):
    """Add `rows @ rows.T`, computed in `dtype`, to the upper triangle of `out`."""
    cdef bint by_tile = prefers_tile()
    cdef FloatProduct job = TileProduct() if by_tile else BlasProduct()
    job.source, job.type = view(rows), FLOAT32 if dtype == np.float32 else FLOAT64
    check_target(job.source, out)
    if by_tile:
        job.accumulate(out, 288, min(deepest, 1024), False)
    else:
        job.accumulate(out, 576, deepest * 4 // item_size(job.type), True)


def has_byte_product():
    """Whether this instruction set multiplies integers faster than BLAS does floats."""
    return active_loops().values_per_word > 0


def add_byte_product(out, rows):
    """Add `rows @ (rows - 128).T` to the upper triangle of `out`, exactly."""
    cdef ByteProduct job = ByteProduct()
    job.source, job.loops = view(rows), active_loops()
    check_target(job.source, out)
    if job.source.type != UINT8 or not job.loops.values_per_word:
        raise TypeError("Expected uint8, and an instruction set that multiplies it.")
    job.accumulate(out, 288, 2048 * job.loops.values_per_word, False)
