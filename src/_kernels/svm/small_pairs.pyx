"""One-vs-one training of small classes, whose many SMO problems share their kernel values.

Samples are sorted by class. Each class's own block of the kernel matrix is computed once. A task
then computes the block between two runs of classes by one GEMM, and solves every pair in it.
"""
import numpy as np

from libc.string cimport memcpy, memset

from facecore._kernels.runtime.dispatch cimport FLOAT64, SIGMOID, SMO_PADDING, Dual, KernelFunction
from facecore._kernels.runtime.matrix cimport Matrix, Scratch, block, dense, slot, stored_row
from facecore._kernels.runtime.pool cimport Job, round_up, workers_for
from facecore._kernels.svm.kernel_matrix cimport (
    Kernel,
    Samples,
    SampleSet,
    kernel_block,
    pair_index,
    subset,
)
from facecore._kernels.svm.smo cimport (
    Outcome,
    RowCache,
    empty_cache,
    empty_dual,
    intercept_of,
    is_resolved,
    optimise_shrinking,
    problem_bytes,
    shrinking_bytes,
)
from facecore._kernels.svm.tuning cimport LONGEST_RUN, SOLVING_COST


# The kernel matrix of a pair, in three blocks: [[first_own, between], [betweenᵀ, second_own]].
cdef struct PairKernel:
    const double* first_own
    const double* second_own
    Matrix between  # first class x second class


cdef void assemble_row(void* source, Py_ssize_t index, double* row) noexcept nogil:
    cdef PairKernel* pair = <PairKernel*>source
    cdef Py_ssize_t first = pair.between.rows, second = pair.between.columns, i
    memset(row + round_up(first + second, SMO_PADDING) - SMO_PADDING, 0, 8 * SMO_PADDING)
    if index < first:
        memcpy(row, pair.first_own + index * first, 8 * first)
        memcpy(row + first, stored_row(pair.between, index), 8 * second)
    else:
        for i in range(first):
            row[i] = (<double*>pair.between.data)[i * pair.between.stride + index - first]
        memcpy(row + first, pair.second_own + (index - first) * second, 8 * second)


cdef class PairSolver(Job):
    cdef KernelFunction function
    cdef Samples samples
    cdef const Py_ssize_t[::1] starts, own_starts
    cdef const Py_ssize_t[:, ::1] runs  # first class, and one past the last
    cdef const double[::1] bounds
    cdef double tolerance
    cdef Py_ssize_t max_iterations, classes
    cdef bint own_blocks_ready, shrinking
    cdef double[::1] own_blocks, intercepts
    cdef double[:, ::1] coefficients
    cdef int[::1] iterations
    cdef unsigned char[::1] converged
    cdef Scratch between, problems

    cdef Samples members(self, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
        return subset(self.samples, self.starts[first], self.starts[stop] - self.starts[first])

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        if not self.own_blocks_ready:
            self.compute_own_blocks(task)
        elif task // self.runs.shape[0] <= task % self.runs.shape[0]:
            self.solve_runs(task // self.runs.shape[0], task % self.runs.shape[0], worker)

    cdef void compute_own_blocks(self, Py_ssize_t run) noexcept nogil:
        cdef Py_ssize_t label
        cdef Samples own
        for label in range(self.runs[run, 0], self.runs[run, 1]):
            own = self.members(label, label + 1)
            kernel_block(&self.function, own, own, dense(
                &self.own_blocks[self.own_starts[label]], FLOAT64, own.count, own.count
            ))

    cdef void solve_runs(self, Py_ssize_t upper, Py_ssize_t lower, int worker) noexcept nogil:
        cdef Py_ssize_t top = self.runs[upper, 0], top_stop = self.runs[upper, 1]
        cdef Py_ssize_t left = self.runs[lower, 0], first, second
        if upper == lower:  # within one run, the last class is first in no pair
            top_stop -= 1
            left += 1
        cdef Samples a = self.members(top, top_stop), b = self.members(left, self.runs[lower, 1])
        cdef const Py_ssize_t* starts = &self.starts[0]
        if not a.count:
            return
        cdef Matrix between = dense(slot(self.between, worker), FLOAT64, a.count, b.count)
        kernel_block(&self.function, a, b, between)
        for first in range(top, top_stop):
            for second in range(max(left, first + 1), self.runs[lower, 1]):
                self.solve_pair(first, second, block(
                    between,
                    starts[first] - starts[top], starts[first + 1] - starts[first],
                    starts[second] - starts[left], starts[second + 1] - starts[second],
                ), worker)
                if self.cancelled:
                    return

    cdef void solve_pair(self, Py_ssize_t first, Py_ssize_t second, Matrix between,
                         int worker) noexcept nogil:
        cdef Py_ssize_t positives = between.rows, negatives = between.columns, i, at
        cdef Py_ssize_t size = round_up(positives + negatives, SMO_PADDING)
        cdef double* memory = <double*>slot(self.problems, worker)
        cdef Dual dual = empty_dual(memory, size)
        cdef PairKernel kernel = PairKernel(&self.own_blocks[self.own_starts[first]],
                                            &self.own_blocks[self.own_starts[second]], between)
        cdef RowCache rows = empty_cache(assemble_row, &kernel, memory + 5 * size, size,
                                         self.function.type == SIGMOID)
        # At w = 0 the gradient is y. The first class has y = +1.
        for i in range(positives):
            dual.gradient[i], dual.high[i] = 1, self.bounds[self.starts[first] + i]
            dual.diagonal[i] = kernel.first_own[i * (positives + 1)]
        for i in range(negatives):
            at = positives + i
            dual.gradient[at], dual.low[at] = -1, -self.bounds[self.starts[second] + i]
            dual.diagonal[at] = kernel.second_own[i * (negatives + 1)]

        cdef Outcome outcome = optimise_shrinking(
            &dual, &rows, self.tolerance, self.max_iterations,
            <char*>memory + problem_bytes(size) if self.shrinking else NULL, self, worker,
        )

        at = pair_index(first, second, self.classes)
        self.intercepts[at], self.iterations[at] = intercept_of(&dual), outcome.iterations
        self.converged[at] = outcome.converged and is_resolved(&dual, self.tolerance)
        memcpy(&self.coefficients[second - 1, self.starts[first]], dual.weight, 8 * positives)
        memcpy(&self.coefficients[first, self.starts[second]], dual.weight + positives,
               8 * negatives)


cdef list runs_of(const Py_ssize_t[::1] sizes, Py_ssize_t longest):
    """Neighbouring classes of non-zero size, grouped up to `longest` samples."""
    cdef list runs = []
    cdef Py_ssize_t label, length = longest
    for label in range(len(sizes)):
        if not sizes[label]:
            length = longest
        elif length + sizes[label] > longest:
            runs.append([label, label + 1])
            length = sizes[label]
        else:
            runs[len(runs) - 1][1] += 1
            length += sizes[label]
    return runs


def solve_small_pairs(Kernel kernel, SampleSet samples, starts, is_small, bounds, double tolerance,
                      Py_ssize_t max_iterations, bint shrinking, solution):
    """Fill in `solution` for each pair of the classes that `is_small` marks.

    Class c is samples[starts[c] : starts[c + 1]], and `bounds` is each sample's C.
    """
    cdef PairSolver job = PairSolver()
    sizes = np.diff(starts) * is_small
    cdef Py_ssize_t total = sizes.sum(), largest = sizes.max()
    cdef int workers = workers_for((samples.cost / 2 + <int>SOLVING_COST) * total * total)
    cdef Py_ssize_t longest = max(1, min(LONGEST_RUN, total // (2 + workers // 2)))
    cdef Py_ssize_t size = round_up(2 * largest, SMO_PADDING)
    job.function, job.samples, job.classes = kernel.function, samples.samples, len(sizes)
    job.starts, job.bounds = starts, bounds
    job.runs = np.array(runs_of(sizes, longest), np.intp)
    job.tolerance, job.max_iterations, job.shrinking = tolerance, max_iterations, shrinking
    job.coefficients, job.intercepts, job.iterations, job.converged = solution
    areas = sizes * sizes
    job.own_starts = areas.cumsum() - areas
    job.own_blocks = np.empty(areas.sum())
    job.between = Scratch(workers, 8 * max(longest, largest) * max(longest, largest))
    job.problems = Scratch(workers, problem_bytes(size) + shrinking_bytes(size))
    job.run(len(job.runs), workers, True)
    job.own_blocks_ready = True
    job.run(len(job.runs) * len(job.runs), workers, True)
