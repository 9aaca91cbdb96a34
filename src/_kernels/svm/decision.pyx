"""One-vs-one decisions by matrix products.

The machine for the classes i < j votes for i where this is positive, and otherwise for j:

    f(x) = the sum of w[s] K(s, x) over the support vectors s of both classes, plus an intercept.

A support vector has a weight against each other class, so its kernel values serve all its pairs.
For a chunk of probes, a class's part of every f is then one small product. That is done for one
band of opponents at a time, so that memory does not grow with the pairs.
"""
import numpy as np

from libc.stdint cimport int8_t
from libc.string cimport memset

from facecore._kernels.products.tile_product cimport (
    gemm,
    group_bytes,
    groups_for,
    multiply_packed,
    pack_lanes,
)
from facecore._kernels.runtime.blas cimport load_blas, may_thread
from facecore._kernels.runtime.dispatch cimport (
    FLOAT64,
    STEP_BYTES,
    KernelFunction,
    Right,
    active_loops,
)
from facecore._kernels.runtime.matrix cimport Matrix, Scratch, block, dense, slot, view
from facecore._kernels.runtime.pool cimport Job, ceil_div, even_block, workers_for
from facecore._kernels.svm.kernel_matrix cimport (
    Kernel,
    Samples,
    SampleSet,
    kernel_block,
    pair_index,
    subset,
)
from facecore._kernels.svm.tuning cimport CHUNK_BYTES, CLASS_BAND, LARGEST_CHUNK, SUPPORT_TILE


cdef class Decisions(Job):
    cdef KernelFunction function
    cdef Samples probes, support
    cdef Matrix coefficients
    cdef const Py_ssize_t[::1] starts
    cdef const double[::1] intercepts
    cdef Py_ssize_t classes, chunk
    cdef bint by_pair
    cdef double[:, ::1] votes, margins, pair_values
    cdef Scratch tiles, kernel_values, sums, tallies

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t first = task * self.chunk, tile, other, upper, lower, probe, label
        cdef Samples probes = subset(self.probes, first, self.chunk)
        cdef Py_ssize_t count = probes.count
        # The parts of f from the first classes of the pairs, and from the second.
        cdef double* forward = <double*>slot(self.sums, worker)
        cdef double* backward = forward + CLASS_BAND * CLASS_BAND * count
        cdef double* tallies = <double*>slot(self.tallies, worker)
        cdef Right values = self.packed_kernel(probes, worker)
        memset(tallies, 0, 2 * 8 * self.classes * count)
        for tile in range(ceil_div(self.classes, CLASS_BAND)):
            for other in range(tile, ceil_div(self.classes, CLASS_BAND)):
                upper, lower = tile * CLASS_BAND, other * CLASS_BAND
                self.sum_band(values, upper, lower, count, forward)
                if upper != lower:
                    self.sum_band(values, lower, upper, count, backward)
                self.decide(upper, lower, forward, backward if upper != lower else forward,
                            first, count, tallies)
            if self.classes > CLASS_BAND and self.should_stop(worker):
                return
        if not self.by_pair:
            for probe in range(count):
                for label in range(self.classes):
                    self.votes[first + probe, label] = tallies[2 * label * count + probe]
                    self.margins[first + probe, label] = tallies[(2 * label + 1) * count + probe]

    cdef Right packed_kernel(self, Samples probes, int worker) noexcept nogil:
        """The kernel values, a lane for each probe and a step for each support vector.

        A single probe's stay a plain vector.
        """
        cdef Py_ssize_t stride = group_bytes(self.support.count), tile
        cdef char* packed = slot(self.kernel_values, worker)
        cdef Samples support
        cdef Matrix values
        if probes.count == 1 and self.support.count:
            kernel_block(&self.function, probes, self.support,
                         dense(packed, FLOAT64, 1, self.support.count))
            return Right(<int8_t*>packed, 1, 0, 8)
        for tile in range(ceil_div(self.support.count, SUPPORT_TILE)):
            support = subset(self.support, tile * SUPPORT_TILE, SUPPORT_TILE)
            values = dense(slot(self.tiles, worker), FLOAT64, probes.count, support.count)
            kernel_block(&self.function, probes, support, values)
            pack_lanes(values, packed + tile * SUPPORT_TILE * STEP_BYTES, stride)
        return Right(<int8_t*>packed, groups_for(probes.count, 8), stride, STEP_BYTES)

    cdef void sum_band(self, Right values, Py_ssize_t band, Py_ssize_t opponents, Py_ssize_t count,
                       double* sums) noexcept nogil:
        """sums[class in band][opponent][probe]. A class has no coefficients against itself."""
        cdef Py_ssize_t rows = min(CLASS_BAND, self.classes - opponents) - (band == opponents)
        cdef Py_ssize_t label, start, size
        cdef Right own = values
        cdef Matrix weights, out
        for label in range(band, min(band + CLASS_BAND, self.classes)):
            start, size = self.starts[label], self.starts[label + 1] - self.starts[label]
            own.words = values.words + start * values.step_stride
            weights = block(self.coefficients, opponents - (band < opponents), rows, start, size)
            out = dense(sums + (label - band) * CLASS_BAND * count, FLOAT64, rows, count)
            if count == 1 and size:
                gemm(1, weights, dense(own.words, FLOAT64, size, 1), False, out)
            else:
                multiply_packed(1, weights, own, False, out)

    cdef void decide(self, Py_ssize_t upper, Py_ssize_t lower, const double* forward,
                     const double* backward, Py_ssize_t first, Py_ssize_t count,
                     double* tallies) noexcept nogil:
        cdef Py_ssize_t i, j, pair, probe
        cdef const double* own
        cdef const double* other
        for i in range(upper, min(upper + CLASS_BAND, self.classes)):
            for j in range(max(lower, i + 1), min(lower + CLASS_BAND, self.classes)):
                pair = pair_index(i, j, self.classes)
                own = forward + ((i - upper) * CLASS_BAND + j - lower - (upper == lower)) * count
                other = backward + ((j - lower) * CLASS_BAND + i - upper) * count
                if self.by_pair:
                    for probe in range(count):
                        self.pair_values[first + probe, pair] = (
                            own[probe] + other[probe] + self.intercepts[pair]
                        )
                else:
                    active_loops().vote(own, other, self.intercepts[pair], count,
                                        tallies + 2 * i * count, tallies + 2 * j * count)


def decide(Kernel kernel, SampleSet probes, SampleSet support, starts, coefficients, intercepts,
           bint by_pair):
    """Every pair's decision value, positive for its first class; or each class's votes and margin.

    Class c owns support[starts[c] : starts[c + 1]].
    """
    cdef Decisions job = Decisions()
    cdef Py_ssize_t count = len(probes), vectors = len(support), classes = len(starts) - 1
    job.function, job.probes, job.support = kernel.function, probes.samples, support.samples
    job.coefficients, job.starts, job.intercepts = view(coefficients), starts, intercepts
    job.classes, job.by_pair = classes, by_pair
    cdef double operations = (probes.cost + 4 * classes) * count * vectors
    cdef int workers = workers_for(operations)
    cdef Py_ssize_t largest = min(LARGEST_CHUNK, max(8, CHUNK_BYTES // (8 * vectors + 1)))
    job.chunk = even_block(count, min(largest, ceil_div(count, workers)), 8 if count > 32 else 1)
    job.tiles = Scratch(workers, 8 * job.chunk * min(SUPPORT_TILE, vectors))
    job.kernel_values = Scratch(workers, groups_for(job.chunk, 8) * group_bytes(vectors))
    job.sums = Scratch(workers, 2 * 8 * CLASS_BAND * CLASS_BAND * job.chunk)
    job.tallies = Scratch(workers, 2 * 8 * classes * job.chunk)
    if by_pair:
        job.pair_values = result = np.empty((count, len(intercepts)))
    else:
        job.votes, job.margins = result = np.empty((2, count, classes))
    load_blas()
    job.run(ceil_div(count, job.chunk), workers, may_thread(operations / 2))
    return result
