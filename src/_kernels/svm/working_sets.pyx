"""One large two-class problem: plain SMO, and then working sets (Wen et al., 2018).

smo.pyx states the problem. With many samples, each of its iterations would wait for two long rows
of K. Instead, each round here

1. chooses a working set S: the samples at both ends of the gap;
2. runs SMO on S alone, with the small matrix K[S, S];
3. updates every gradient at once, g -= K[:, S] (the change in w[S]), by one fused product.

Samples that are stuck at a bound are set aside until the rest have converged. A problem that proves
hard gets larger working sets and, where that is precise enough, "rough" float32 updates; its
gradients are then computed afresh in float64 to finish.
"""
import numpy as np

from libc.string cimport memset

from facecore._kernels.runtime.blas cimport load_blas
from facecore._kernels.runtime.dispatch cimport (
    FLOAT64,
    SIGMOID,
    SMO_MAX_SIZE,
    SMO_PADDING,
    Dual,
    KernelFunction,
)
from facecore._kernels.runtime.matrix cimport Scratch, dense, view
from facecore._kernels.runtime.pool cimport Job, round_up
from facecore._kernels.svm.kernel_matrix cimport Kernel, Samples, SampleSet, kernel_block, subset
from facecore._kernels.svm.smo cimport (
    Outcome,
    RowCache,
    intercept_of,
    is_resolved,
    optimise_shrinking,
    shrinking_bytes,
)
from facecore._kernels.svm.tuning cimport (
    ACTIVE_PERCENT,
    ACTIVE_REDUCTION,
    HARD_PERCENT,
    LARGE_WORKING_SET,
    LOOKUP_COST,
    ROUND_ITERATIONS,
    ROUND_REDUCTION,
    ROUNDS_BEFORE_SHRINKING,
    STORE_COST,
    WORKING_SET,
)

cdef enum:  # the rows of a state
    WEIGHT = 0
    GRADIENT = 1
    LOW = 2
    HIGH = 3
    DIAGONAL = 4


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
    cdef bint shrinking
    cdef Scratch parts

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
        self.parts = Scratch(self.shrinking, shrinking_bytes(self.dual.size))
        load_blas()
        self.run(1, 1, not is_filled)
        return padded[:, :count]

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        self.outcome = optimise_shrinking(
            &self.dual, &self.rows, self.tolerance, self.max_iterations,
            self.parts.start if self.shrinking else NULL, self, worker,
        )


cdef void compute_row(void* source, Py_ssize_t index, double* row) noexcept nogil:
    cdef Samples samples = (<Subproblem>source).samples
    memset(row + (<Subproblem>source).dual.size - SMO_PADDING, 0, 8 * SMO_PADDING)
    kernel_block(&(<Subproblem>source).function, subset(samples, index, 1), samples,
                 dense(row, FLOAT64, 1, samples.count))


cdef initial_state(Kernel kernel, SampleSet samples, signed_bounds, weights):
    state = np.empty((5, len(samples)))
    state[LOW], state[HIGH] = np.minimum(signed_bounds, 0), np.maximum(signed_bounds, 0)
    state[WEIGHT], state[DIAGONAL] = weights, kernel.diagonal(samples)
    compute_gradient(kernel, samples, state)
    return state


cdef compute_gradient(Kernel kernel, SampleSet samples, state):
    """g = y - K w"""
    support = np.flatnonzero(state[WEIGHT])
    state[GRADIENT] = np.sign(state[LOW] + state[HIGH])
    if len(support):
        outputs = kernel.weighted_sum(samples.take(support), state[WEIGHT, support], samples)
        state[GRADIENT] -= outputs


cdef Outcome run_plain_smo(Kernel kernel, SampleSet samples, state, double tolerance,
                           Py_ssize_t max_iterations, double cache_bytes, bint shrinking) except *:
    cdef Subproblem job = Subproblem()
    cdef Py_ssize_t size = round_up(len(samples), SMO_PADDING)
    job.function, job.samples, job.shrinking = kernel.function, samples.samples, shrinking
    if samples.indices is None:  # a row of the kernel is then a sum of long columns
        columns = np.asfortranarray(samples.rows)
        job.samples.rows = view(columns)
    job.tolerance, job.max_iterations = tolerance, max_iterations
    cdef Py_ssize_t cached_rows = <Py_ssize_t>max(2, min(size, cache_bytes / (8 * size)))
    state[:] = job.solve(state, np.empty((cached_rows, size)), False)
    return job.outcome


cdef class WorkingSets:
    cdef Kernel kernel
    cdef object random
    cdef double cache_bytes
    cdef Py_ssize_t iterations, max_iterations
    cdef Py_ssize_t rows_until_hard
    cdef bint shrinking, stuck, may_be_rough, was_rough

    cdef double solve(self, SampleSet samples, state, double tolerance) except? -1:
        """Optimise `state` in place, and return the gap that is left."""
        largest_bound = (state[HIGH] - state[LOW]).max()
        self.may_be_rough = 10 * largest_bound * self.kernel.rough_error(samples) < tolerance
        self.rows_until_hard = len(samples) * HARD_PERCENT // 100
        gap = self.improve(samples, state, tolerance)
        if not self.was_rough:
            return gap
        compute_gradient(self.kernel, samples, state)
        self.may_be_rough = self.stuck = False
        return self.improve(samples, state, tolerance)

    cdef improve(self, SampleSet samples, state, double tolerance):
        """Do rounds until the gap is under `tolerance` or none helps, and return it."""
        cdef double gap
        cdef Py_ssize_t size = len(samples), rounds = 0, rows = 0
        chosen = np.empty(0, np.intp)
        weight, gradient, low, high, _ = state
        while True:
            rising = np.where(weight < high, gradient, -np.inf)
            falling = np.where(weight > low, gradient, np.inf)
            highest, lowest = rising.max(), falling.min()
            gap = highest - lowest
            if self.stuck or not gap >= tolerance:
                return gap
            rounds += 1
            if self.shrinking and rounds > ROUNDS_BEFORE_SHRINKING and size > 2 * WORKING_SET:
                active = np.flatnonzero((rising >= lowest) | (falling <= highest))
                if 100 * len(active) < ACTIVE_PERCENT * size:
                    target = max(tolerance, gap / ACTIVE_REDUCTION)
                    self.improve_part(samples, state, active, target)
                    continue
            if self.repays_storing(samples, rows):
                samples = SampleSet(self.kernel.matrix(samples), np.arange(size))
            still_free = chosen[(weight[chosen] > low[chosen]) & (weight[chosen] < high[chosen])]
            chosen = self.choose(rising, falling, still_free)
            rows += self.solve_round(samples, state, chosen, max(tolerance, gap / ROUND_REDUCTION))

    cdef bint repays_storing(self, SampleSet samples, Py_ssize_t rows_computed) except -1:
        """Once a stored kernel matrix would have saved half of what it costs, it likely will."""
        cdef double size = len(samples), cost = samples.cost
        if self.kernel.is_linear or 8 * size * size > self.cache_bytes:
            return False
        return 2 * rows_computed * (cost - LOOKUP_COST) > size * (cost / 2 + STORE_COST)

    cdef choose(self, rising, falling, still_free):
        """The worst violators on either side, and some free samples of the last round.

        Keeping those stops the rounds from zigzagging between two sets.
        """
        cdef bint is_hard = self.rows_until_hard < 0 and not self.kernel.is_linear
        cdef Py_ssize_t size = WORKING_SET
        if is_hard:
            size = max(WORKING_SET, min(LARGE_WORKING_SET, len(rising) // 4))
        if len(rising) <= 2 * size:
            return np.arange(len(rising))
        kept = self.random.permutation(still_free)[:size // 2]
        cdef Py_ssize_t each = (size - len(kept)) // 2
        return np.unique(np.concatenate([
            kept, np.argpartition(-rising, each)[:each], np.argpartition(falling, each)[:each]
        ]))

    cdef effect(self, SampleSet moved, change, SampleSet targets):
        """K[targets, moved] change: what a change of weights takes off the gradients."""
        cdef bint rough = self.may_be_rough and self.rows_until_hard < 0 and moved.indices is None
        self.was_rough |= rough
        return self.kernel.weighted_sum(moved, change, targets, rough)

    cdef improve_part(self, SampleSet samples, state, active, double tolerance):
        """Improve the `active` samples alone, then bring the others' gradients up to date."""
        part = np.ascontiguousarray(state[:, active])
        self.improve(samples.take(active), part, tolerance)
        resting = np.setdiff1d(np.arange(len(samples)), active, assume_unique=True)
        change = part[WEIGHT] - state[WEIGHT, active]
        moved = np.flatnonzero(change)
        state[:, active] = part
        if len(moved):
            state[GRADIENT, resting] -= self.effect(
                samples.take(active[moved]), change[moved], samples.take(resting)
            )

    cdef Py_ssize_t solve_round(self, SampleSet samples, state, chosen, double tolerance) except -1:
        """Steps 2 and 3. Returns how many weights changed."""
        cdef Subproblem job = Subproblem()
        members = samples.take(chosen)
        job.tolerance, job.shrinking = tolerance, self.shrinking
        job.max_iterations = min(self.max_iterations - self.iterations, ROUND_ITERATIONS)
        before = state[:, chosen]
        after = job.solve(before, self.kernel.matrix(members), True)[WEIGHT]
        self.iterations += job.outcome.iterations
        change = after - before[WEIGHT]
        moved = np.flatnonzero(change)
        self.stuck = not len(moved) or self.iterations >= self.max_iterations
        if len(moved):
            state[WEIGHT, chosen] = after
            state[GRADIENT] -= self.effect(members.take(moved), change[moved], samples)
        self.rows_until_hard -= len(moved)
        return len(moved)


def solve_large_pair(Kernel kernel, SampleSet samples, signed_bounds, double tolerance,
                     Py_ssize_t plain_iterations, Py_ssize_t max_iterations, double cache_bytes,
                     bint shrinking, start=0):
    """Weights, intercept, iterations and convergence. `signed_bounds` is each sample's y C.

    Plain SMO has the first `plain_iterations`, unless the samples are more than it can index.
    `start` is feasible weights to go on from.
    """
    cdef Outcome outcome = Outcome(0, False)
    cdef WorkingSets solver = WorkingSets()
    state = initial_state(kernel, samples, signed_bounds, start)
    plain_iterations = min(plain_iterations, max_iterations)
    if len(samples) > SMO_MAX_SIZE:
        plain_iterations = 0
    if plain_iterations:
        outcome = run_plain_smo(kernel, samples, state, tolerance, plain_iterations, cache_bytes,
                                shrinking)
    if not outcome.converged and outcome.iterations == plain_iterations < max_iterations:
        solver.kernel, solver.cache_bytes, solver.shrinking = kernel, cache_bytes, shrinking
        solver.iterations, solver.max_iterations = outcome.iterations, max_iterations
        solver.random = np.random.default_rng(0)
        with np.errstate(all="ignore"):  # an overflowing kernel shows in the intercept
            outcome.converged = solver.solve(samples, state, tolerance) < tolerance
        outcome.iterations = solver.iterations
    cdef Dual dual = dual_of(state)
    return (state[WEIGHT], intercept_of(&dual), outcome.iterations,
            outcome.converged and is_resolved(&dual, tolerance))
