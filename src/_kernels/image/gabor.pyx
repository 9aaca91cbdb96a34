"""Pooled Gabor magnitudes (for faces: Lades et al., 1993; Liu and Wechsler, 2002).

A Gabor filter is a complex wave, of angle t, under a round Gaussian envelope:

    g(x, y) = envelope(x) exp(i k x cos t) * envelope(y) exp(i k y sin t).

The magnitude of its response measures stripes of that size and direction, wherever their crests
fall. The filter is separable, and those at t and pi - t differ only in the sign of one factor's
imaginary part, so four real passes give both. Taking off the local mean times the filter's own sum
makes it blind to brightness. `process` lists the steps before and after.
"""
from libc.math cimport INFINITY, sqrt, sqrtf
from libc.string cimport memset

from facecore._kernels.image.filters cimport (
    Filter,
    ImageJob,
    Plane,
    capped_sum,
    filtered,
    filtered_across,
    plane,
    store,
    transposed,
)
from facecore._kernels.runtime.dispatch cimport PLANE_PADDING, Band, active_loops
from facecore._kernels.runtime.matrix cimport Scratch, slot, stored_row
from facecore._kernels.runtime.pool cimport round_up

# Chosen on ORL, Yale B and PIE together; docs/mathematics.md gives each one's place.
cdef float BLACK_LEVEL = 0.01
cdef float GAMMA = 0.2
cdef float CONTRAST_FLOOR = 0.3
cdef float SHADOW_SHARE = 0.6


cdef struct Separable:
    Band down, across


cdef struct Wave:
    Separable envelope, real, imaginary
    float constant_gain  # the response to an image of ones
    Py_ssize_t channel, mirrored_channel  # the latter is -1 if the wave is its own mirror image


cdef Separable separable(filters) except *:
    cdef Filter down, across
    down, across = filters
    return Separable(down.band, across.band)


cdef class GaborBank:
    """The filters for one image size. Each argument that is a filter is a (down, across) pair."""
    cdef object filters
    cdef Scratch waves
    cdef Py_ssize_t wave_count, channels
    cdef Separable pooling, blur

    def __init__(self, list waves, Py_ssize_t channels, pooling, blur):
        """A wave is (envelope, real, imaginary, constant gain, channel, mirrored channel)."""
        self.filters, self.channels = (waves, pooling, blur), channels
        self.waves, self.wave_count = Scratch(len(waves), sizeof(Wave)), len(waves)
        for index, (envelope, real, imaginary, gain, channel, mirrored) in enumerate(waves):
            (<Wave*>slot(self.waves, index))[0] = Wave(
                separable(envelope), separable(real), separable(imaginary), gain, channel, mirrored
            )
        self.pooling, self.blur = separable(pooling), separable(blur)

    def __call__(self, images):
        """(n, channels, rows, columns) features of images of the size that the filters are for."""
        cdef Magnitudes job = Magnitudes(images)
        cdef Wave* wave = <Wave*>slot(self.waves, 0)
        cdef Py_ssize_t rows = self.blur.down.rows, columns = self.blur.across.rows
        job.bank = self
        job.map_rows, job.map_columns = wave.real.across.rows, wave.real.down.rows
        job.map_size = job.map_rows * round_up(job.map_columns, PLANE_PADDING)
        job.plane_size = (round_up(max(job.height, rows), PLANE_PADDING)
                          * round_up(max(job.width, columns), PLANE_PADDING))
        maps = (self.channels + 5) * job.map_size // job.plane_size + 1
        return job.map((self.channels, rows, columns), 4 + maps, 60 * self.channels)


cdef class Magnitudes(ImageJob):
    """The maps of responses are transposed; pooling turns them upright again."""
    cdef GaborBank bank
    cdef Py_ssize_t map_rows, map_columns, map_size

    cdef void process(self, Py_ssize_t index, int worker) noexcept nogil:
        cdef float* memory = <float*>slot(self.planes, worker)
        cdef float* spare = memory + self.plane_size  # three planes
        cdef float* parts = memory + 4 * self.plane_size  # five maps
        cdef float* maps = parts + 5 * self.map_size
        cdef Plane image = self.load(index, memory)
        cdef Py_ssize_t wave
        cdef const Wave* previous = NULL
        compress(image)
        for wave in range(self.bank.wave_count):
            self.respond(image, <Wave*>slot(self.bank.waves, wave), previous, spare, parts, maps)
            previous = <Wave*>slot(self.bank.waves, wave)
        self.even_out_contrast(maps, parts)
        self.pool(maps, memory, <float*>stored_row(self.out, index))

    cdef void respond(self, Plane image, const Wave* wave, const Wave* previous, float* spare,
                      float* parts, float* maps) noexcept nogil:
        """The maps of a wave and its mirror image. Waves of one size share their local mean."""
        cdef Py_ssize_t size = self.map_size
        cdef float* local_mean = parts + 4 * size
        cdef float* second = spare + self.plane_size
        if previous == NULL or previous.envelope.down.weights != wave.envelope.down.weights:
            filtered(&wave.envelope.across,
                     transposed(filtered(&wave.envelope.down, image, spare), second), local_mean)
        cdef Plane half = transposed(filtered(&wave.real.down, image, spare), second)
        filtered(&wave.real.across, half, parts)
        filtered(&wave.imaginary.across, half, parts + size)
        half = transposed(filtered(&wave.imaginary.down, image, spare), second)
        filtered(&wave.real.across, half, parts + 2 * size)
        filtered(&wave.imaginary.across, half, parts + 3 * size)
        active_loops().magnitudes(parts, size, 1, wave.constant_gain, maps + wave.channel * size)
        if wave.mirrored_channel >= 0:
            active_loops().magnitudes(parts, size, -1, wave.constant_gain,
                                      maps + wave.mirrored_channel * size)

    cdef void even_out_contrast(self, float* maps, float* energy) noexcept nogil:
        """Divide each pixel by its mean over the channels, plus a share of that mean's mean."""
        cdef Py_ssize_t size = self.map_size, channels = self.bank.channels, channel, i
        memset(energy, 0, 4 * size)
        for channel in range(channels):
            for i in range(size):
                energy[i] += maps[channel * size + i]
        cdef double total = capped_sum(plane(energy, self.map_rows, self.map_columns), INFINITY)
        cdef Py_ssize_t pixels = self.map_rows * self.map_columns
        cdef float floor = 1e-6 * channels + CONTRAST_FLOOR / pixels * total
        for i in range(size):
            energy[i] = channels / (energy[i] + floor)
        for channel in range(channels):
            for i in range(size):
                maps[channel * size + i] *= energy[i]

    cdef void pool(self, float* maps, float* memory, float* out) noexcept nogil:
        """Average over cells, take roots, subtract broad shadows, and scale to unit length."""
        cdef Separable pooling = self.bank.pooling, blur = self.bank.blur
        cdef float* first = memory + self.plane_size
        cdef float* second = first + self.plane_size
        cdef Py_ssize_t cells = blur.down.rows * blur.across.rows, channel, i
        cdef double total = 0
        cdef Plane whole, pooled, shadow
        for channel in range(self.bank.channels):
            whole = plane(maps + channel * self.map_size, self.map_rows, self.map_columns)
            pooled = filtered_across(&pooling.across, &pooling.down, whole, first, memory)
            total += capped_sum(pooled, INFINITY)
            for i in range(pooled.rows * pooled.stride):
                memory[i] = sqrtf(memory[i])
            shadow = filtered_across(&blur.down, &blur.across, pooled, first, second)
            shadow = transposed(shadow, first)
            for i in range(pooled.rows * pooled.stride):
                memory[i] -= SHADOW_SHARE * shadow.data[i]
            store(pooled, out + channel * cells)
        cdef float gain = 1 / sqrt(total) if total > 0 else 0
        for i in range(self.bank.channels * cells):
            out[i] *= gain


cdef void compress(Plane image) noexcept nogil:
    """(image / its mean + BLACK_LEVEL) ^ GAMMA, less a constant that keeps a blank exactly 0."""
    cdef double total = capped_sum(image, INFINITY)
    cdef float gain = min(image.rows * image.columns / total, 1e30) if total > 0 else 0
    cdef Py_ssize_t size = image.rows * image.stride, i
    for i in range(size):
        image.data[i] = image.data[i] * gain + BLACK_LEVEL
    active_loops().power(image.data, size, GAMMA, image.data)
    cdef float level = image.data[0]
    for i in range(size):
        image.data[i] -= level
