"""Local binary patterns on a circle (Ojala, Pietikäinen and Mäenpää, 2002), as OpenCV counts them.

Neighbour b of P lies at the angle 2π b / P, between four pixels, and its value is interpolated.
In a flat area that value differs from the centre's only by rounding, and rounding then decides the
bit. So to give OpenCV's histograms, the sum is taken in float32 and in its order.
"""
import numpy as np

from libc.float cimport FLT_EPSILON
from libc.stdint cimport int32_t
from libc.string cimport memset

from facecore._kernels.image.filters cimport ImageJob, Plane
from facecore._kernels.runtime.dispatch cimport PLANE_PADDING
from facecore._kernels.runtime.matrix cimport slot, stored_row
from facecore._kernels.runtime.pool cimport round_up


cdef class Histograms(ImageJob):
    cdef Py_ssize_t radius, grid_rows, grid_columns
    cdef const Py_ssize_t[:, ::1] offsets  # of each neighbour's four pixels, from the centre
    cdef const float[:, ::1] weights

    cdef void process(self, Py_ssize_t index, int worker) noexcept nogil:
        cdef float* memory = <float*>slot(self.planes, worker)
        cdef Plane image = self.load(index, memory)
        cdef int32_t* codes = <int32_t*>(memory + self.plane_size)
        # Cells are of one size, so the last few rows and columns may be in none.
        cdef Py_ssize_t cell_rows = (image.rows - 2 * self.radius) // self.grid_rows
        cdef Py_ssize_t cell_columns = (image.columns - 2 * self.radius) // self.grid_columns
        cdef Py_ssize_t bins = 1 << self.offsets.shape[0], row, cell, i
        cdef Py_ssize_t size = self.grid_rows * self.grid_columns * bins
        cdef float* out = <float*>stored_row(self.out, index)
        cdef float* counts
        memset(out, 0, 4 * size)
        for row in range(self.grid_rows * cell_rows):
            self.encode(image.data + (row + self.radius) * image.stride + self.radius,
                        self.grid_columns * cell_columns, codes)
            for cell in range(self.grid_columns):
                counts = out + (row // cell_rows * self.grid_columns + cell) * bins
                for i in range(cell * cell_columns, (cell + 1) * cell_columns):
                    counts[codes[i]] += 1
        cdef float share = 1.0 / (cell_rows * cell_columns)
        for i in range(size):
            out[i] *= share

    cdef void encode(self, const float* centres, Py_ssize_t count, int32_t* codes) noexcept nogil:
        cdef const float* pixels[4]
        cdef float[4] w
        cdef float value
        cdef Py_ssize_t bit, i
        cdef int32_t mask
        memset(codes, 0, 4 * count)
        for bit in range(self.offsets.shape[0]):
            mask = 1 << bit
            for i in range(4):
                pixels[i], w[i] = centres + self.offsets[bit, i], self.weights[bit, i]
            for i in range(count):
                value = (w[0] * pixels[0][i] + w[1] * pixels[1][i] + w[2] * pixels[2][i]
                         + w[3] * pixels[3][i])
                codes[i] |= mask if value - centres[i] > -FLT_EPSILON else 0


def circular_histograms(images, Py_ssize_t radius, Py_ssize_t neighbors, grid):
    """(n, *grid, 2^neighbors) histograms that each sum to 1."""
    cdef Histograms job = Histograms(images)
    job.radius = radius
    job.grid_rows, job.grid_columns = grid
    if not (radius > 0 and 0 < neighbors < 31 and 0 < job.grid_rows <= job.height - 2 * radius
            and 0 < job.grid_columns <= job.width - 2 * radius):
        raise ValueError("The images are too small for this radius and grid.")
    angles = 2 * np.pi * np.arange(neighbors) / neighbors
    y, x = np.float32(-radius * np.sin(angles)), np.float32(radius * np.cos(angles))
    down, right = y - np.floor(y), x - np.floor(x)
    stride = round_up(job.width, PLANE_PADDING)
    sides = np.floor, np.ceil
    job.offsets = np.column_stack(
        [row(y).astype(np.intp) * stride + column(x).astype(np.intp)
         for row in sides for column in sides]
    )
    job.weights = np.column_stack([a * b for a in (1 - down, down) for b in (1 - right, right)])
    return job.map((*grid, 1 << neighbors), 2, 64 * neighbors)
