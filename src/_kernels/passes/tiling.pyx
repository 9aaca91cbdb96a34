"""How one pass over a matrix is cut into tiles and shared among the threads."""
from facecore._kernels.runtime.matrix cimport block, view
from facecore._kernels.runtime.pool cimport ceil_div, even_block, workers_for

cdef enum:
    # Done sooner than another thread could take the GIL and give it back.
    BRIEF_SIZE = 1 << 14
    # Bounds the partial results that a reduction keeps.
    MAX_ROW_BLOCKS = 64
    # Reading an element from memory takes as long as about this many multiply-adds.
    READ_COST = 4
    MOST_ROWS = 1 << 24  # of bytes, whose column sums then fit 32 bits


cdef class Pass(Job):
    """Visits `source` tile by tile. The tiles, and so the rounding, do not depend on threads."""

    def __init__(self, source, Py_ssize_t widest=TILE_SIZE, Py_ssize_t fewest_rows=1):
        self.source = view(source)
        if self.source.transposed:
            raise ValueError("Expected contiguous rows.")
        self.tile_columns = even_block(self.source.columns, widest, 16)
        cdef Py_ssize_t share = min(ceil_div(self.source.rows, MAX_ROW_BLOCKS), MOST_ROWS)
        self.tile_rows = max(TILE_SIZE // self.tile_columns, fewest_rows, share)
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
