"""What the image kernels share: one image a task, and separable filters.

A filter always runs down the columns, where it vectorises; the other axis takes a transpose.
"""
import numpy as np

from facecore._kernels.runtime.matrix cimport view
from facecore._kernels.runtime.pool cimport ceil_div, workers_for


cdef class Filter:
    """out[i] = sum over t of weights[i, t] * source[first[i] + t], with the edges repeated."""

    def __init__(self, first, weights, Py_ssize_t inputs):
        rows, span = weights.shape
        taps = min(span, inputs)
        starts = np.clip(first, 0, inputs - taps).astype(np.intp)
        positions = np.clip(first[:, None] + np.arange(span), 0, inputs - 1) - starts[:, None]
        folded = np.bincount((positions + taps * np.arange(rows)[:, None]).ravel(), weights.ravel(),
                             rows * taps)
        cdef const float[::1] weight_view = folded.astype(np.float32)
        cdef const Py_ssize_t[::1] start_view = starts
        self.weights, self.starts, self.inputs = weight_view, start_view, inputs
        self.band = Band(&weight_view[0], <const ptrdiff_t*>&start_view[0], rows, taps)


cdef class ImageJob(Job):
    """Subclasses override `process`, and get working planes from `slot(self.planes, worker)`."""

    def __init__(self, images):
        count, self.height, self.width = images.shape
        self.images = view(images.reshape(count, self.height * self.width, copy=False))
        self.plane_size = round_up(self.height, PLANE_PADDING) * round_up(self.width, PLANE_PADDING)

    cdef map(self, shape, Py_ssize_t planes, double cost_per_pixel, dtype=np.float32):
        """Process every image into its row of a new array whose rows have `shape`."""
        cdef double cost = cost_per_pixel * self.images.columns
        cdef int workers = min(workers_for(cost * self.images.rows), self.images.rows)
        out = np.empty((self.images.rows, *shape), dtype)
        self.out = view(out.reshape(len(out), -1))
        self.batch = 1 + <Py_ssize_t>(1e5 / cost)
        self.planes = Scratch(workers, 4 * planes * self.plane_size)
        self.run(ceil_div(self.images.rows, self.batch), workers)
        return out

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t index
        for index in range(task * self.batch, min((task + 1) * self.batch, self.images.rows)):
            self.process(index, worker)

    cdef void process(self, Py_ssize_t index, int worker) noexcept nogil:
        """Write the result for one image to its row of `out`."""

    cdef Plane load(self, Py_ssize_t index, float* memory) noexcept nogil:
        cdef Plane image = plane(memory, self.height, self.width)
        clear_padding(image)
        copy_into(dense(stored_row(self.images, index), self.images.type, self.height, self.width),
                  as_matrix(image))
        return image


cdef Plane transposed(Plane source, float* memory) noexcept nogil:
    cdef Plane out = plane(memory, source.columns, source.rows)
    clear_padding(out)
    active_loops().transpose(source.data, source.rows, source.columns, source.stride, out.data,
                             out.stride)
    return out


cdef Plane filtered_across(const Band* down, const Band* across, Plane source, float* spare,
                           float* memory) noexcept nogil:
    """The transpose of `source` filtered both ways."""
    return filtered(across, transposed(filtered(down, source, memory), spare), memory)


cdef double capped_sum(Plane source, float cap) noexcept nogil:
    """The sum of min(pixel, cap), for a cap that is not negative."""
    cdef float[PLANE_PADDING] lanes
    cdef const float* values
    cdef double total = 0
    cdef Py_ssize_t row, piece, lane
    for row in range(source.rows):
        memset(lanes, 0, sizeof(lanes))
        for piece in range(source.stride // PLANE_PADDING):
            values = source.data + row * source.stride + piece * PLANE_PADDING
            for lane in range(PLANE_PADDING):
                lanes[lane] += min(values[lane], cap)
        for lane in range(PLANE_PADDING // 2):
            lanes[lane] += lanes[lane + PLANE_PADDING // 2]
        total += (((lanes[0] + lanes[4]) + (lanes[1] + lanes[5]))
                  + ((lanes[2] + lanes[6]) + (lanes[3] + lanes[7])))
    return total


cdef class Resampling(ImageJob):
    cdef Filter down, across

    cdef void process(self, Py_ssize_t index, int worker) noexcept nogil:
        cdef float* first = <float*>slot(self.planes, worker)
        cdef float* second = first + self.plane_size
        cdef Plane sideways = filtered_across(
            &self.down.band, &self.across.band, self.load(index, first), first, second
        )
        store(transposed(sideways, first), <float*>stored_row(self.out, index))


def filter_images(images, Filter down, Filter across):
    """Apply a separable filter, which may change the size, to (n, h, w) images."""
    cdef Resampling job = Resampling(images)
    if (down.inputs, across.inputs) != images.shape[1:]:
        raise ValueError("The filters were made for images of another size.")
    job.down, job.across = down, across
    job.plane_size = (round_up(max(job.height, down.band.rows), PLANE_PADDING)
                      * round_up(max(job.width, across.band.rows), PLANE_PADDING))
    return job.map((down.band.rows, across.band.rows), 2, 32)
