"""One large two-class problem, by working sets (Wen et al., 2018).

Each round takes the samples that violate optimality most, solves their small problem by SMO, and
updates every gradient by one fused product. Samples that are stuck at a bound are set aside until
the rest have converged.
"""
import numpy as np

from libc.string cimport memset

from facecore._kernels.dispatch cimport (
    FLOAT64,
    SIGMOID,
    SMO_MAX_SIZE,
    SMO_PADDING,
    Dual,
    KernelFunction,
)
from facecore._kernels.kernel_matrix cimport Kernel, Samples, SampleSet, kernel_block, subset
from facecore._kernels.matrix cimport dense
from facecore._kernels.pool cimport Job, round_up
from facecore._kernels.smo cimport Outcome, RowCache, intercept_of, is_resolved, optimise

cdef enum:
    WORKING_SET = 256
    WEIGHT = 0
    GRADIENT = 1
    LOW = 2
    HIGH = 3
    DIAGONAL = 4

PLAIN_SMO_LIMIT = SMO_MAX_SIZE


cdef Dual dual_of(double[:, ::1] state):
    return Dual(&state[WEIGHT, 0], &state[GRADIENT, 0], &state[LOW, 0], &state[HIGH, 0],
                &state[DIAGONAL, 0], state.shape[1])


cdef class Subproblem(Job):
    """SMO on the columns of `state`, with kernel rows from `matrix` or else made on demand."""
    cdef KernelFunction function
    cdef Samples samples
    cdef Dual dual
    cdef RowCache rows
    cdef double tolerance
    cdef Py_ssize_t max_iterations
    cdef Outcome outcome

    cdef solve(self, state, double[:, ::1] storage, bint is_filled):
        cdef Py_ssize_t count = state.shape[1]
        padded = np.zeros((5, storage.shape[1]))
        padded[:, :count] = state
        cdef int[::1] slot_of = (
            np.arange(count, dtype=np.intc) if is_filled else np.full(count, -1, np.intc)
        )
        cdef int[::1] held_by = np.empty(len(storage), np.intc)
        self.dual = dual_of(padded)
        self.rows = RowCache(compute_row, <void*>self, &storage[0, 0], len(storage), 0,
                             &slot_of[0], &held_by[0], self.function.type == SIGMOID)
        self.run(1, 1, not is_filled)
        return padded[:, :count]

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        self.outcome = optimise(&self.dual, &self.rows, self.tolerance, self.max_iterations, self,
                                worker)


cdef void compute_row(void* source, Py_ssize_t index, double* row) noexcept nogil:
    cdef Samples samples = (<Subproblem>source).samples
    memset(row + (<Subproblem>source).dual.size - SMO_PADDING, 0, 8 * SMO_PADDING)
    kernel_block(&(<Subproblem>source).function, subset(samples, index, 1), samples,
                 dense(row, FLOAT64, 1, samples.count))


cdef initial_state(Kernel kernel, SampleSet samples, signed_bounds):
    state = np.zeros((5, len(samples)))
    state[GRADIENT] = np.sign(signed_bounds)
    state[LOW], state[HIGH] = np.minimum(signed_bounds, 0), np.maximum(signed_bounds, 0)
    state[DIAGONAL] = kernel.diagonal(samples)
    return state


cdef tuple result(state, Py_ssize_t iterations, bint converged, double tolerance):
    state = np.ascontiguousarray(state)
    cdef Dual dual = dual_of(state)
    return (state[WEIGHT], intercept_of(&dual), iterations,
            converged and is_resolved(&dual, tolerance))


def solve_by_plain_smo(Kernel kernel, SampleSet samples, signed_bounds, double tolerance,
                       Py_ssize_t max_iterations, double cache_bytes):
    """Weights, intercept, iterations and convergence. `signed_bounds` is each sample's y C."""
    cdef Subproblem job = Subproblem()
    cdef Py_ssize_t size = round_up(len(samples), SMO_PADDING)
    if size > SMO_MAX_SIZE:
        raise ValueError(f"Plain SMO takes at most {SMO_MAX_SIZE} samples.")
    job.function, job.samples = kernel.function, samples.samples
    job.tolerance, job.max_iterations = tolerance, max_iterations
    storage = np.empty((<Py_ssize_t>max(2, min(size, cache_bytes / (8 * size))), size))
    state = job.solve(initial_state(kernel, samples, signed_bounds), storage, False)
    return result(state, job.outcome.iterations, job.outcome.converged, tolerance)


cdef class WorkingSets:
    cdef Kernel kernel
    cdef double tolerance, cache_bytes
    cdef Py_ssize_t iterations, max_iterations
    cdef bint shrinking, stuck

    cdef improve(self, SampleSet samples, state, double tolerance):
        """Optimise `state` in place until its gap is under `tolerance`, which is returned."""
        cdef double gap, spent = 0
        cdef Py_ssize_t size = len(samples), rounds = 0
        chosen = np.empty(0, np.intp)
        weight, gradient = state[WEIGHT], state[GRADIENT]
        while True:
            rising = np.where(weight < state[HIGH], gradient, -np.inf)
            falling = np.where(weight > state[LOW], gradient, np.inf)
            highest, lowest = rising.max(), falling.min()
            gap = highest - lowest
            if self.stuck or not gap >= tolerance:
                return gap
            rounds += 1
            if self.shrinking and rounds > 2 and size > 2 * WORKING_SET:
                active = np.flatnonzero((rising >= lowest) | (falling <= highest))
                if len(active) < 0.6 * size:
                    self.improve_part(samples, state, active, max(tolerance, gap / 50))
                    continue
            # Once rows on demand have cost half as much as the whole matrix, compute that.
            if (samples.cost > 100 and spent > size / 4.0
                    and 8.0 * size * size <= self.cache_bytes and not self.kernel.is_linear):
                samples = SampleSet(self.kernel.matrix(samples), np.arange(size))
            chosen = choose(rising, falling, chosen)
            spent += self.solve_round(samples, state, chosen, max(tolerance, gap / 10))
            chosen = chosen[(weight[chosen] > state[LOW, chosen]) & (weight[chosen] < state[HIGH, chosen])]

    cdef improve_part(self, SampleSet samples, state, active, double tolerance):
        part = np.ascontiguousarray(state[:, active])
        self.improve(samples.take(active), part, tolerance)
        resting = np.setdiff1d(np.arange(len(samples)), active, assume_unique=True)
        change = part[WEIGHT] - state[WEIGHT, active]
        moved = np.flatnonzero(change)
        state[:, active] = part
        if len(moved):
            state[GRADIENT, resting] -= self.kernel.weighted_sum(
                samples.take(active[moved]), change[moved], samples.take(resting)
            )

    cdef Py_ssize_t solve_round(self, SampleSet samples, state, chosen, double tolerance) except -1:
        cdef Subproblem job = Subproblem()
        members = samples.take(chosen)
        job.tolerance = tolerance
        job.max_iterations = min(self.max_iterations - self.iterations, 100 * WORKING_SET)
        before = state[:, chosen]
        after = job.solve(before, self.kernel.matrix(members), True)[WEIGHT]
        self.iterations += job.outcome.iterations
        change = after - before[WEIGHT]
        moved = np.flatnonzero(change)
        self.stuck = not len(moved) or self.iterations >= self.max_iterations
        if len(moved):
            state[WEIGHT, chosen] = after
            state[GRADIENT] -= self.kernel.weighted_sum(members.take(moved), change[moved], samples)
        return len(moved)


cdef choose(rising, falling, still_free):
    """The worst violators on either side, and some free samples of the last round.

    Keeping those stops the rounds from zigzagging between two sets.
    """
    if len(rising) <= 2 * WORKING_SET:
        return np.arange(len(rising))
    kept = still_free[:WORKING_SET // 2]
    cdef Py_ssize_t each = (WORKING_SET - len(kept)) // 2
    return np.unique(np.concatenate([
        kept, np.argpartition(-rising, each)[:each], np.argpartition(falling, each)[:each]
    ]))


def solve_by_working_sets(Kernel kernel, SampleSet samples, signed_bounds, double tolerance,
                          Py_ssize_t max_iterations, double cache_bytes, bint shrinking):
    """As `solve_by_plain_smo`."""
    cdef WorkingSets solver = WorkingSets()
    solver.kernel, solver.cache_bytes, solver.shrinking = kernel, cache_bytes, shrinking
    solver.max_iterations = max_iterations
    state = initial_state(kernel, samples, signed_bounds)
    with np.errstate(all="ignore"):  # an overflowing kernel shows in the intercept
        gap = solver.improve(samples, state, tolerance)
    return result(state, solver.iterations, gap < tolerance, tolerance)
