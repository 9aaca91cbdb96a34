"""Two ways to even out the lighting.

Histogram equalisation maps a grey level to 255 times its share of the cumulative histogram, not
counting the darkest level, as OpenCV's equalizeHist does.

The normalisation of Tan and Triggs (2010) is, for an image I:

    I = I^gamma                                        lifts the shadows
    I = inner Gaussian * I - outer Gaussian * I        removes shading and noise
    I = I / mean(|I|^alpha)^(1 / alpha)                evens out the contrast,
    I = I / mean(min(tau, |I|)^alpha)^(1 / alpha)      and again without the extremes
    I = tau tanh(I / tau)                              compresses what extremes remain
"""
import numpy as np

from libc.math cimport INFINITY, lrintf, pow
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memset

from facecore._kernels.image.filters cimport (
    Filter,
    ImageJob,
    Plane,
    capped_sum,
    filtered_across,
    plane,
    store,
    transposed,
)
from facecore._kernels.runtime.dispatch cimport UINT8, Loops, active_loops
from facecore._kernels.runtime.matrix cimport slot, stored_row


cdef class Equalization(ImageJob):
    cdef void process(self, Py_ssize_t index, int worker) noexcept nogil:
        cdef const uint8_t* pixels = <uint8_t*>stored_row(self.images, index)
        cdef uint8_t* out = <uint8_t*>stored_row(self.out, index)
        cdef Py_ssize_t size = self.images.columns, i, darkest, total = 0
        cdef uint32_t[4][256] counts  # four, so that equal neighbours do not wait on one counter
        cdef uint8_t[256] levels
        cdef int way
        memset(counts, 0, sizeof(counts))
        for i in range(size // 4):
            for way in range(4):
                counts[way][pixels[4 * i + way]] += 1
        for i in range(size // 4 * 4, size):
            counts[0][pixels[i]] += 1
        for i in range(256):
            counts[0][i] += counts[1][i] + counts[2][i] + counts[3][i]
        darkest = 0
        while not counts[0][darkest]:
            darkest += 1
        cdef float gain = <float>255 / <float>max(size - counts[0][darkest], 1)
        # A blank image stays as it is.
        levels[darkest] = darkest if counts[0][darkest] == size else 0
        for i in range(darkest + 1, 256):
            total += counts[0][i]
            levels[i] = lrintf(total * gain)
        for i in range(size):
            out[i] = levels[pixels[i]]


def equalize(images):
    cdef Equalization job = Equalization(images)
    if job.images.type != UINT8:
        raise TypeError("Expected uint8 images.")
    return job.map(images.shape[1:], 0, 64, np.uint8)


cdef class Normalization(ImageJob):
    cdef Filter inner_down, inner_across, outer_down, outer_across
    cdef float gamma, alpha, tau

    cdef void process(self, Py_ssize_t index, int worker) noexcept nogil:
        cdef const Loops* loops = active_loops()
        cdef float* memory = <float*>slot(self.planes, worker)
        cdef float* spare = memory + self.plane_size
        cdef Plane image = self.load(index, memory)
        cdef Py_ssize_t row, i
        loops.power(image.data, image.rows * image.stride, self.gamma, image.data)
        # The band-pass ignores a constant; removing one keeps a blank image exactly 0.
        cdef float level = image.data[0]
        for row in range(image.rows):
            for i in range(row * image.stride, row * image.stride + image.columns):
                image.data[i] -= level
        cdef Plane detail = filtered_across(&self.inner_down.band, &self.inner_across.band, image,
                                            spare, memory + 2 * self.plane_size)
        cdef Plane shading = filtered_across(&self.outer_down.band, &self.outer_across.band, image,
                                             spare, memory + 3 * self.plane_size)
        cdef Py_ssize_t size = detail.rows * detail.stride
        for i in range(size):
            detail.data[i] -= shading.data[i]

        # Both contrast steps divide by a power mean, so one pass of powers serves them.
        cdef Plane powers = plane(spare, detail.rows, detail.columns)
        loops.power(detail.data, size, self.alpha, powers.data)
        cdef double mean = capped_sum(powers, INFINITY) / self.images.columns
        mean = capped_sum(powers, mean * pow(self.tau, self.alpha)) / self.images.columns
        loops.squash(detail.data, size, min(pow(mean, -1 / self.alpha), 1e30), self.tau)
        store(transposed(detail, memory), <float*>stored_row(self.out, index))


def tan_triggs(images, inner, outer, double gamma, double alpha, double tau):
    """`inner` and `outer` are the two Gaussians, each as filters down and across the image."""
    cdef Normalization job = Normalization(images)
    job.inner_down, job.inner_across = inner
    job.outer_down, job.outer_across = outer
    job.gamma, job.alpha, job.tau = gamma, alpha, tau
    return job.map(images.shape[1:], 4, 200)
