"""The winner of the one-vs-one vote, from few of its pairs (Park and Fürnkranz, 2007).

decision.pyx states each pair's decision. The class with the most votes is the one that loses the
fewest of its duels, and the losses that are known so far bound each class's from below. So:

1. Of the classes that have not yet played, pick the one with the fewest known losses.
2. Stop if those are more than the losses of a class that has played: no other can catch up.
3. Otherwise play its duels with all that have not played, and go back to step 1.

A class's duels cost one pass over the support vectors. A clear winner is found after a handful of
them, however many classes there are, and at worst every pair is decided once.
"""
import numpy as np

from facecore._kernels.runtime.dispatch cimport FLOAT64, KernelFunction
from facecore._kernels.runtime.matrix cimport Scratch, dense, slot
from facecore._kernels.runtime.pool cimport Job, ceil_div, even_block, workers_for
from facecore._kernels.svm.kernel_matrix cimport (
    Kernel,
    Samples,
    SampleSet,
    kernel_block,
    pair_index,
    subset,
)
from facecore._kernels.svm.tuning cimport CHUNK_BYTES, DUEL_COST, LARGEST_CHUNK


cdef struct Standing:
    Py_ssize_t losses
    double margin  # the sum of its decisions so far
    bint has_played


cdef inline double dot(const double* x, const double* y, Py_ssize_t size) noexcept nogil:
    cdef double total = 0
    cdef Py_ssize_t i
    for i in range(size):
        total += x[i] * y[i]
    return total


cdef class Tournament(Job):
    cdef KernelFunction function
    cdef Samples probes, support
    cdef const double[:, ::1] coefficients
    cdef const Py_ssize_t[::1] starts
    cdef const double[::1] intercepts
    cdef Py_ssize_t classes, chunk
    cdef double[:, ::1] votes, margins
    cdef Scratch kernel_values, standings

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t first = task * self.chunk, probe, label
        cdef Samples probes = subset(self.probes, first, self.chunk)
        cdef double* values = <double*>slot(self.kernel_values, worker)
        cdef Standing* table = <Standing*>slot(self.standings, worker)
        kernel_block(&self.function, probes, self.support,
                     dense(values, FLOAT64, probes.count, self.support.count))
        for probe in range(probes.count):
            self.find_leaders(values + probe * self.support.count, table, worker)
            for label in range(self.classes):
                self.votes[first + probe, label] = self.classes - 1 - table[label].losses
                self.margins[first + probe, label] = table[label].margin

    cdef void find_leaders(self, const double* values, Standing* table, int worker) noexcept nogil:
        cdef Py_ssize_t fewest_losses = self.classes, label
        for label in range(self.classes):
            table[label] = Standing(0, 0, False)
        while not self.should_stop(worker):
            label = self.favourite(table)
            if label < 0 or table[label].losses > fewest_losses:
                return
            self.play(label, values, table)
            fewest_losses = min(fewest_losses, table[label].losses)

    cdef Py_ssize_t favourite(self, const Standing* table) noexcept nogil:
        """Step 1, or -1. Among equals it takes the largest margin, then the last, who wins ties."""
        cdef Py_ssize_t best = -1, label
        cdef Standing leader = Standing(self.classes, 0, False), other
        for label in range(self.classes):
            other = table[label]
            if other.losses <= leader.losses and not other.has_played:
                if other.losses < leader.losses or other.margin >= leader.margin:
                    best, leader = label, other
        return best

    cdef void play(self, Py_ssize_t label, const double* values, Standing* table) noexcept nogil:
        cdef Py_ssize_t other, i, j
        cdef double decision
        table[label].has_played = True
        for other in range(self.classes):
            if not table[other].has_played:
                i, j = min(label, other), max(label, other)
                decision = (self.part(i, j - 1, values) + self.part(j, i, values)
                            + self.intercepts[pair_index(i, j, self.classes)])
                table[j if decision > 0 else i].losses += 1
                table[i].margin += decision
                table[j].margin -= decision

    cdef inline double part(self, Py_ssize_t label, Py_ssize_t row,
                            const double* values) noexcept nogil:
        """Of a decision, from one class's support vectors and one row of their weights."""
        cdef Py_ssize_t start = self.starts[label]
        return dot(&self.coefficients[row, 0] + start, values + start,
                   self.starts[label + 1] - start)


def tally_leaders(Kernel kernel, SampleSet probes, SampleSet support, starts, coefficients,
                  intercepts):
    """The votes and margins of `decide`, for the classes with the most votes.

    Any other class is given fewer votes than they have, though perhaps more than its own.
    """
    cdef Tournament job = Tournament()
    cdef Py_ssize_t count = len(probes), vectors = len(support), classes = len(starts) - 1
    if not vectors or coefficients.shape != (classes - 1, vectors):
        raise ValueError(f"Expected {classes - 1} weights for each of some support vectors.")
    job.function, job.probes, job.support = kernel.function, probes.samples, support.samples
    job.coefficients, job.starts, job.intercepts = coefficients, starts, intercepts
    cdef int workers = workers_for((probes.cost + <int>DUEL_COST) * count * vectors)
    cdef Py_ssize_t largest = min(LARGEST_CHUNK, max(8, CHUNK_BYTES // (8 * vectors)))
    job.classes, job.chunk = classes, even_block(count, min(largest, ceil_div(count, workers)), 1)
    job.kernel_values = Scratch(workers, 8 * job.chunk * vectors)
    job.standings = Scratch(workers, classes * sizeof(Standing))
    job.votes, job.margins = result = np.empty((2, count, classes))
    job.run(ceil_div(count, job.chunk), workers, count > 1)
    return result
