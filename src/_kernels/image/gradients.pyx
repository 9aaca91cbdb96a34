"""Histograms of oriented gradients (Lowe, 2004; Dalal and Triggs, 2005).

For directions an angle s apart, a gradient g gives direction d the vote max(0, g.d - |g| cos s),
which shares it between the two nearest without an arctangent.
"""
from libc.math cimport INFINITY, M_PI, cos, sin, sqrtf

from facecore._kernels.image.filters cimport (
    Filter,
    ImageJob,
    Plane,
    capped_sum,
    filtered,
    plane,
    store,
    transposed,
)
from facecore._kernels.runtime.dispatch cimport PLANE_PADDING, active_loops
from facecore._kernels.runtime.matrix cimport slot, stored_row
from facecore._kernels.runtime.pool cimport round_up

cdef enum:
    MAX_DIRECTIONS = 32


cdef class Histograms(ImageJob):
    cdef Filter down, across
    cdef Py_ssize_t directions
    cdef float[2 * MAX_DIRECTIONS] units

    cdef void process(self, Py_ssize_t index, int worker) noexcept nogil:
        cdef float* first = <float*>slot(self.planes, worker)
        cdef float* second = first + self.plane_size
        cdef Plane image = self.load(index, first)
        cdef Py_ssize_t columns = image.columns - 2, span = round_up(columns, PLANE_PADDING)
        cdef Py_ssize_t row, i
        # A row holds every direction's votes side by side, so that one filter pools them all.
        cdef Plane votes = plane(second, image.rows - 2, self.directions * span)
        for row in range(votes.rows):
            active_loops().gradient_votes(image.data + (row + 1) * image.stride + 1, image.stride,
                                          span, self.units, self.directions,
                                          second + row * votes.stride)
        filtered(&self.down.band, votes, first)
        cdef Plane pooled = plane(first, self.down.band.rows * self.directions, columns)
        pooled = filtered(&self.across.band, transposed(pooled, second), first)

        cdef float* out = <float*>stored_row(self.out, index)
        cdef double total = capped_sum(pooled, INFINITY)
        cdef float scale = 1 / total if total > 1e-30 else 0
        store(pooled, out)
        for i in range(self.out.columns):
            out[i] = sqrtf(out[i] * scale)


def gradient_histograms(images, Py_ssize_t directions, Filter down, Filter across):
    """(n, cells across, cells down, directions) roots of histograms; an image's have unit length.

    The filters pool the votes of all pixels but the outermost.
    """
    cdef Histograms job = Histograms(images)
    if (down.inputs + 2, across.inputs + 2) != images.shape[1:]:
        raise ValueError("The filters were made for images of another size.")
    if not 4 <= directions <= MAX_DIRECTIONS:
        raise ValueError(f"There must be 4 to {MAX_DIRECTIONS} directions.")
    job.down, job.across, job.directions = down, across, directions
    for direction in range(directions):
        job.units[2 * direction] = cos(2 * M_PI * direction / directions)
        job.units[2 * direction + 1] = sin(2 * M_PI * direction / directions)
    job.plane_size = (round_up(max(job.height, down.band.rows) * directions, PLANE_PADDING)
                      * round_up(max(job.width, across.band.rows), PLANE_PADDING))
    return job.map((across.band.rows, down.band.rows, directions), 2, 16 * directions)
