"""Householder reduction to tridiagonal form, and the way back, on the pool.

Step i reflects by H = I - t v vᵀ, chosen to clear row i beyond its off-diagonal entry. The rest of
the matrix becomes

    H A H = A - v wᵀ - w vᵀ,  with  w = t (A v - t (v A v) v / 2).

As in LAPACK's dsytrd, those changes wait for a panel of steps and are then one product; meanwhile
A v is corrected for the waiting ones. dsytrd itself would need BLAS threads, which go on spinning
through the stages that follow.
"""
import numpy as np

from libc.math cimport sqrt
from libc.string cimport memcpy, memset

from facecore._kernels.eigen.tuning cimport BAND, LARGEST_BATCH, LARGEST_BLOCK, PANEL, PART_SIZE
from facecore._kernels.products.tile_product cimport gemm
from facecore._kernels.runtime.blas cimport blas, load_blas
from facecore._kernels.runtime.dispatch cimport EIGEN_PADDING, FLOAT64, active_loops
from facecore._kernels.runtime.matrix cimport (
    Matrix,
    Scratch,
    block,
    dense,
    slot,
    stored_row,
    transpose,
    view,
)
from facecore._kernels.runtime.pool cimport Job, ceil_div, even_block, round_up, workers_for


cdef inline double* row_of(Matrix m, Py_ssize_t row) noexcept nogil:
    return <double*>stored_row(m, row)


cdef class Reduction(Job):
    """Of the upper triangle of `source`. Row i of `matrix` is left holding v, and factors[i] t.

    `panel` holds v and w of the waiting steps in turn, and `swapped` w and v.
    """
    cdef readonly object diagonal, off_diagonal
    cdef Py_ssize_t size, step, parts
    cdef bint is_updating
    cdef Matrix matrix, panel, swapped, partials
    cdef double[::1] factors
    cdef Scratch memory

    def __init__(self, const double[:, ::1] source):
        self.size = len(source)
        cdef Py_ssize_t padded = round_up(self.size, EIGEN_PADDING)
        cdef Py_ssize_t stride = padded | EIGEN_PADDING  # an odd count of cache lines
        cdef int workers = workers_for(float(self.size) ** 3)
        cdef Py_ssize_t rows = padded + 4 * PANEL + workers
        self.memory = Scratch(rows, 8 * stride)
        cdef Matrix whole = Matrix(self.memory.start, FLOAT64, rows, padded, stride, False, NULL)
        self.matrix = block(whole, 0, padded, 0, padded)
        self.panel = block(whole, padded, 2 * PANEL, 0, padded)
        self.swapped = block(whole, padded + 2 * PANEL, 2 * PANEL, 0, padded)
        self.partials = block(whole, padded + 4 * PANEL, workers, 0, padded)
        self.diagonal, self.off_diagonal, self.factors = np.zeros((3, self.size))
        cdef double[::1] diagonal = self.diagonal, off_diagonal = self.off_diagonal
        load_blas()
        self.begin(workers)
        with nogil:
            self.reduce(source, &diagonal[0], &off_diagonal[0])
        self.end()

    cdef void reduce(self, const double[:, ::1] source, double* diagonal,
                     double* off_diagonal) noexcept nogil:
        cdef Py_ssize_t i, j
        for i in range(self.matrix.rows):
            memset(row_of(self.matrix, i), 0, 8 * self.matrix.columns)
            if i < self.size:
                memcpy(row_of(self.matrix, i) + i, &source[i, i], 8 * (self.size - i))
                for j in range(i - i % EIGEN_PADDING, i):
                    row_of(self.matrix, i)[j] = source[j, i]
        while self.step < self.size and not self.should_stop(0):
            self.reflect(diagonal, off_diagonal)
            self.step += 1
            if self.step % PANEL == 0:
                self.share_rows(True)  # apply the panel

    cdef void reflect(self, double* diagonal, double* off_diagonal) noexcept nogil:
        cdef Py_ssize_t i = self.step, waiting = 2 * (i % PANEL), part
        cdef Py_ssize_t padded = self.matrix.columns, top = i - i % PANEL
        cdef int length = self.size - i - 1
        cdef double* v = row_of(self.matrix, i)
        cdef double* w = row_of(self.panel, waiting + 1)
        if waiting:  # bring row i up to date
            blas().gemv(-1, transpose(block(self.swapped, 0, waiting, i, padded)),
                        row_of(self.panel, 0) + i, self.panel.stride, 1, v + i, 1)
        diagonal[i] = v[i]
        if not length:
            return
        self.factors[i] = blas().reflector(v + i + 1, length)
        off_diagonal[i] = v[i + 1]
        v[i + 1] = 1
        # Products with v start at a strip or a block of reflectors, before its leading 1.
        memset(v + max(0, i - 2 * BAND), 0, 8 * (min(i, 2 * BAND) + 1))
        self.share_rows(False)  # A v, as the sum of `partials`

        # w = t (A v - t (v A v) v / 2)
        memset(w + top, 0, 8 * (padded - top))
        for part in range(self.parts):
            blas().axpy(self.factors[i], row_of(self.partials, part) + i + 1, w + i + 1, length)
        cdef double along = blas().dot(w + i + 1, v + i + 1, length)
        blas().axpy(-self.factors[i] / 2 * along, v + i + 1, w + i + 1, length)
        memcpy(row_of(self.panel, waiting) + top, v + top, 8 * (padded - top))
        memcpy(row_of(self.swapped, waiting + 1) + top, v + top, 8 * (padded - top))
        memcpy(row_of(self.swapped, waiting) + top, w + top, 8 * (padded - top))

    cdef void share_rows(self, bint is_updating) noexcept nogil:
        cdef Py_ssize_t rest = self.size - self.step
        self.parts = max(1, min(self.partials.rows, rest * rest // (PART_SIZE * PART_SIZE)))
        self.is_updating = is_updating
        if self.parts == 1:
            self.run_task(0, 0)
        else:
            self.share_out(self.parts, self.parts)

    cdef Py_ssize_t first_row(self, Py_ssize_t part) noexcept nogil:
        """Equal areas, which move slowly enough for each thread to keep its rows in its cache."""
        cdef Py_ssize_t strips = self.matrix.rows // EIGEN_PADDING - self.step // EIGEN_PADDING
        return self.matrix.rows - EIGEN_PADDING * <Py_ssize_t>(
            strips * sqrt(1 - <double>part / self.parts)
        )

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        if self.is_updating:
            self.update_part(task)
        else:
            self.multiply_part(task)

    cdef void multiply_part(self, Py_ssize_t part) noexcept nogil:
        """Some rows' part of A v, less some of the waiting steps'."""
        cdef Py_ssize_t i = self.step, padded = self.matrix.columns, strip, row
        cdef Py_ssize_t first = self.first_row(part), stop = self.first_row(part + 1)
        cdef double* v = row_of(self.matrix, i)
        cdef double* y = row_of(self.partials, part)
        cdef double[2 * PANEL] weights
        memset(y + i - i % EIGEN_PADDING, 0, 8 * (padded - i + i % EIGEN_PADDING))
        for strip in range((stop - first) // EIGEN_PADDING):
            # To and fro, to start on what is still cached.
            row = stop - (strip + 1) * EIGEN_PADDING if i % 2 else first + strip * EIGEN_PADDING
            active_loops().multiply_strip(<double*>self.matrix.data, self.matrix.stride, padded,
                                          row, v, y)
        # y -= swappedᵀ (panel v), for this part's share of the waiting rows.
        first = 2 * (i % PANEL) * part // self.parts
        cdef Py_ssize_t rows = 2 * (i % PANEL) * (part + 1) // self.parts - first
        if rows:
            blas().gemv(1, block(self.panel, first, rows, i, padded), v + i, 1, 0, weights, 1)
            blas().gemv(-1, transpose(block(self.swapped, first, rows, i, padded)), weights, 1, 1,
                        y + i, 1)

    cdef void update_part(self, Py_ssize_t part) noexcept nogil:
        cdef Py_ssize_t row = self.first_row(part), stop = self.first_row(part + 1), rows
        cdef Py_ssize_t padded = self.matrix.columns
        while row < stop:
            rows = min(stop - row, <Py_ssize_t>BAND if padded - row > 8 * BAND else BAND // 3)
            gemm(-1, transpose(block(self.panel, 0, 2 * PANEL, row, rows)),
                 block(self.swapped, 0, 2 * PANEL, row, padded), 1,
                 block(self.matrix, row, rows, row, padded))
            row += rows

    def transform_back(self, vectors):
        """Turn, in place, rows that are eigenvectors of the tridiagonal form into the source's."""
        cdef BackTransform job = BackTransform()
        job.vectors, job.factors = view(vectors), self.factors
        if job.vectors.columns != self.size or job.vectors.transposed or vectors.itemsize != 8:
            raise ValueError(f"Expected contiguous float64 vectors of {self.size} values.")
        job.reflectors = block(self.matrix, 0, self.size - 1, 0, self.size)
        if job.vectors.rows and job.reflectors.rows:
            job.apply()
        return vectors


cdef class BackTransform(Job):
    """Reflects the rows Z by each block V of reflectors, the last first, as two products:

        Z -= Cᵀ V,  where  C[j] = t[j] (V[j] Zᵀ - the sum over l > j of (V[j] . V[l]) C[l]).
    """
    cdef Matrix reflectors, vectors
    cdef double[::1] factors
    cdef Py_ssize_t height, blocks, batch
    cdef bint has_overlaps
    cdef Scratch overlaps, weights  # V Vᵀ for each block, and C for each thread

    cdef int apply(self) except -1:
        cdef Py_ssize_t size = self.vectors.columns, count = self.vectors.rows
        cdef int workers = workers_for(2.0 * (count + 16) * size * size)
        self.batch = even_block(count, min(LARGEST_BATCH, ceil_div(count, workers)), 8)
        self.height = min(LARGEST_BLOCK, round_up(min(count // 2, size // 8) + 1, 16))
        self.blocks = ceil_div(self.reflectors.rows, self.height)
        self.overlaps = Scratch(self.blocks, 8 * self.height * self.height)
        self.weights = Scratch(workers, 8 * self.height * self.batch)
        self.run(self.blocks, workers)
        self.has_overlaps = True
        return self.run(ceil_div(count, self.batch), workers)

    cdef Matrix reflector_block(self, Py_ssize_t index) noexcept nogil:
        cdef Py_ssize_t first = index * self.height
        return block(self.reflectors, first, self.height, first, self.reflectors.columns)

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t index
        cdef Matrix v
        if not self.has_overlaps:
            v = self.reflector_block(task)
            gemm(1, v, transpose(v), 0, dense(slot(self.overlaps, task), FLOAT64, v.rows, v.rows))
            return
        for index in range(self.blocks - 1, -1, -1):
            if not self.should_stop(worker):
                self.reflect(index, task * self.batch, slot(self.weights, worker))

    cdef void reflect(self, Py_ssize_t index, Py_ssize_t first, char* memory) noexcept nogil:
        cdef Matrix v = self.reflector_block(index)
        cdef Matrix z = block(self.vectors, first, self.batch, index * self.height, v.columns)
        cdef Matrix overlaps = dense(slot(self.overlaps, index), FLOAT64, v.rows, v.rows)
        cdef Matrix c = dense(memory, FLOAT64, v.rows, z.rows)
        cdef Py_ssize_t j
        cdef double t
        gemm(1, v, transpose(z), 0, c)
        for j in range(v.rows - 1, -1, -1):
            t = self.factors[index * self.height + j]
            blas().gemm(-t, block(overlaps, j, 1, j + 1, v.rows),
                        block(c, j + 1, v.rows, 0, z.rows), t, block(c, j, 1, 0, z.rows))
        gemm(-1, transpose(c), v, 1, z)
