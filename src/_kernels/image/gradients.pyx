"""Histograms of oriented gradients (Lowe, 2004; Dalal and Triggs, 2005)."""
from libc.math cimport M_PI, cos, sin, sqrtf
from libc.string cimport memset

from facecore._kernels.image.filters cimport (
    Filter,
    ImageJob,
    Plane,
    filtered,
    plane,
    store,
    transposed,
)
from facecore._kernels.runtime.dispatch cimport PLANE_PADDING
from facecore._kernels.runtime.matrix cimport slot, stored_row
from facecore._kernels.runtime.pool cimport round_up

cdef enum:
    MAX_DIRECTIONS = 32


cdef class Histograms(ImageJob):
    cdef Filter down, across
    cdef Py_ssize_t directions
    cdef float[MAX_DIRECTIONS] cosines, sines

    cdef void vote(self, const float* pixels, Py_ssize_t stride, Py_ssize_t count, float* out,
                   Py_ssize_t out_stride) noexcept nogil:
        """A gradient g gives direction d max(0, g.d - |g| cos s), for directions s apart."""
        cdef float[PLANE_PADDING] right, below, level
        cdef float cosine, sine, strength
        cdef Py_ssize_t lane, direction
        memset(right, 0, sizeof(right))
        memset(below, 0, sizeof(below))
        for lane in range(count):
            right[lane] = pixels[lane + 1] - pixels[lane - 1]
            below[lane] = pixels[lane + stride] - pixels[lane - stride]
        for lane in range(PLANE_PADDING):
            level[lane] = self.cosines[1] * sqrtf(right[lane] * right[lane]
                                                  + below[lane] * below[lane])
        for direction in range(self.directions):
            cosine, sine = self.cosines[direction], self.sines[direction]
            for lane in range(PLANE_PADDING):
                strength = right[lane] * cosine + below[lane] * sine - level[lane]
                out[lane] = strength if strength > 0 else 0
            out += out_stride

    cdef void process(self, Py_ssize_t index, int worker) noexcept nogil:
        cdef float* first = <float*>slot(self.planes, worker)
        cdef float* second = first + self.plane_size
        cdef Plane image = self.load(index, first)
        cdef Py_ssize_t columns = image.columns - 2, span = round_up(columns, PLANE_PADDING)
        cdef Py_ssize_t row, piece, left, i
        # A row holds every direction's votes side by side, so that one filter pools them all.
        cdef Plane votes = plane(second, image.rows - 2, self.directions * span)
        for row in range(votes.rows):
            for piece in range(span // PLANE_PADDING):
                left = piece * PLANE_PADDING
                self.vote(image.data + (row + 1) * image.stride + left + 1, image.stride,
                          min(PLANE_PADDING, columns - left), second + row * votes.stride + left,
                          span)
        filtered(&self.down.band, votes, first)
        cdef Plane pooled = plane(first, self.down.band.rows * self.directions, columns)
        pooled = filtered(&self.across.band, transposed(pooled, second), first)

        cdef float* out = <float*>stored_row(self.out, index)
        cdef float total = 0, scale
        store(pooled, out)
        for i in range(self.out.columns):
            total += out[i]
        scale = 1 / total if total > 1e-30 else 0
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
        job.cosines[direction] = cos(2 * M_PI * direction / directions)
        job.sines[direction] = sin(2 * M_PI * direction / directions)
    job.plane_size = (round_up(max(job.height, down.band.rows) * directions, PLANE_PADDING)
                      * round_up(max(job.width, across.band.rows), PLANE_PADDING))
    return job.map((across.band.rows, down.band.rows, directions), 2, 16 * directions)
