"""Histograms of local binary patterns over a grid of cells (Ahonen, Hadid and Pietikäinen, 2006).

A pixel's pattern compares it with its eight neighbours on a square ring:

    code = the sum of 2^b over the neighbours b that are at least as bright as the pixel.

Lighting that keeps the order of the grey levels changes no code. Each cell counts its codes, so the
histograms say what textures the face has, and the grid says roughly where.
"""
from libc.math cimport INFINITY, fabs
from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memset

from facecore._kernels.image.filters cimport ImageJob, Plane, capped_sum
from facecore._kernels.runtime.dispatch cimport PLANE_PADDING, active_loops
from facecore._kernels.runtime.matrix cimport slot, stored_row
from facecore._kernels.runtime.pool cimport ceil_div, round_up

# Bit b compares the neighbour at radius times RING[b], as (down, right).
RING = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))

# Of the image's mean. Less than any step between bytes, and more than resampling's rounding.
cdef double TIE_TOLERANCE = 1e-4


cdef class Histograms(ImageJob):
    cdef Py_ssize_t radius, grid_rows, grid_columns, bins
    cdef ptrdiff_t[8] offsets
    cdef const unsigned char[::1] bin_of

    cdef void process(self, Py_ssize_t index, int worker) noexcept nogil:
        cdef float* memory = <float*>slot(self.planes, worker)
        cdef Plane image = self.load(index, memory)
        cdef int32_t* codes = <int32_t*>(memory + self.plane_size)
        cdef Py_ssize_t rows = image.rows - 2 * self.radius
        cdef Py_ssize_t columns = image.columns - 2 * self.radius
        cdef Py_ssize_t row, column, top, bottom, left, right, i, j
        cdef float* out = <float*>stored_row(self.out, index)
        cdef const unsigned char* bin_of = &self.bin_of[0]
        cdef uint32_t[256] counts
        cdef float share
        # The last vector reads up to PLANE_PADDING values past the image, which `codes` follows.
        active_loops().local_patterns(
            image.data + self.radius * (image.stride + 1), self.offsets,
            (rows - 1) * image.stride + round_up(columns, PLANE_PADDING),
            TIE_TOLERANCE * fabs(capped_sum(image, INFINITY)) / self.images.columns, codes,
        )
        for row in range(self.grid_rows):
            top = ceil_div(row * rows, self.grid_rows)
            bottom = ceil_div((row + 1) * rows, self.grid_rows)
            for column in range(self.grid_columns):
                left = ceil_div(column * columns, self.grid_columns)
                right = ceil_div((column + 1) * columns, self.grid_columns)
                memset(counts, 0, 4 * self.bins)
                for i in range(top, bottom):
                    for j in range(i * image.stride + left, i * image.stride + right):
                        counts[bin_of[codes[j]]] += 1
                share = 1.0 / ((bottom - top) * (right - left))
                for i in range(self.bins):
                    out[i] = <int>counts[i] * share
                out += self.bins


def lbp_histograms(images, Py_ssize_t radius, grid, bin_of):
    """(n, *grid, bins) histograms that each sum to 1. `bin_of` maps the 256 codes to bins."""
    cdef Histograms job = Histograms(images)
    job.radius, job.bin_of, job.bins = radius, bin_of, int(bin_of.max()) + 1
    job.grid_rows, job.grid_columns = grid
    if not (radius > 0 and len(bin_of) == 256 and 0 < job.grid_rows <= job.height - 2 * radius
            and 0 < job.grid_columns <= job.width - 2 * radius):
        raise ValueError("The images are too small for this radius and grid.")
    for bit, (down, right) in enumerate(RING):
        job.offsets[bit] = radius * (down * round_up(job.width, PLANE_PADDING) + right)
    return job.map((*grid, job.bins), 2, 64)
