"""Sequential minimal optimisation with second-order pair selection (Fan, Chen and Lin, 2005).

In the signed weights w = y alpha, both labels obey the same rules. The dual problem is

    maximise y.w - w K w / 2  subject to  sum(w) = 0 and low <= w <= high,

its gradient is g = y - K w, and w is optimal when no weight that can rise has a larger gradient
than one that can fall. The solver sees kernel rows, never features or classes.
"""
from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, NAN, fabs, isfinite

from facecore._kernels.runtime.blas cimport blas
from facecore._kernels.runtime.dispatch cimport SMO_PADDING, Loops, active_loops
from facecore._kernels.runtime.pool cimport round_up

cdef enum:
    SHORTEST_BURST = 32  # iterations on all the samples, between two on the active ones
    SMALLEST_TO_SHRINK = 48
    LARGEST_PART = 512

cdef double GAP_REDUCTION = 10

# Identical samples and indefinite kernels give no positive curvature.
cdef double CURVATURE_FLOOR = 1e-12
# A weight left a rounding error short of its bound would count as free, and fix the intercept.
cdef double SNAP = 1 - 1e-12


cdef inline const double* row_of(RowCache* rows, Py_ssize_t index, Py_ssize_t size,
                                 Py_ssize_t in_use) noexcept nogil:
    cdef Py_ssize_t slot = rows.slot_of[index], i
    if slot < 0:
        slot = rows.filled
        if slot >= rows.slots:
            rows.filled += rows.held_by[slot % rows.slots] == in_use
            slot = rows.filled % rows.slots
            rows.slot_of[rows.held_by[slot]] = -1
        rows.filled += 1
        rows.slot_of[index], rows.held_by[slot] = slot, index
        rows.fill(rows.source, index, rows.storage + slot * size)
        for i in range(slot * size, (slot + rows.rounds) * size):
            rows.storage[i] = <float>rows.storage[i]
    return rows.storage + slot * size


cdef Outcome optimise(Dual* dual, RowCache* rows, double tolerance, Py_ssize_t max_iterations,
                      Job job, int worker) noexcept nogil:
    """Improve `dual` until the largest gap between gradients is under `tolerance`."""
    cdef const Loops* loops = active_loops()
    cdef double* weight = dual.weight
    cdef const double* rising_row = dual.low
    cdef const double* falling_row = dual.low
    cdef double step = 0, lowest, curvature, headroom, legroom, risen, fallen
    cdef Py_ssize_t iteration = 0, rising, falling
    cdef Py_ssize_t poll_mask = 1023 if dual.size < 1024 else 7
    while True:
        rising = loops.step_and_pick_rising(dual, rising_row, falling_row, step)
        if rising < 0:
            return Outcome(iteration, True)
        rising_row = row_of(rows, rising, dual.size, -1)
        falling = loops.pick_falling(dual, rising, rising_row, CURVATURE_FLOOR, &lowest)
        if dual.gradient[rising] - lowest < tolerance:
            return Outcome(iteration, True)
        if falling < 0 or iteration >= max_iterations:
            return Outcome(iteration, False)
        iteration += 1
        if iteration & poll_mask == 0 and job.should_stop(worker):
            return Outcome(iteration, False)

        falling_row = row_of(rows, falling, dual.size, rising)
        curvature = dual.diagonal[rising] + dual.diagonal[falling] - 2 * rising_row[falling]
        curvature = curvature if curvature > 1e-100 else CURVATURE_FLOOR
        headroom, legroom = dual.high[rising] - weight[rising], weight[falling] - dual.low[falling]
        step = (dual.gradient[rising] - dual.gradient[falling]) / curvature
        step = min(step, headroom, legroom)
        risen = dual.high[rising] if step >= SNAP * headroom else weight[rising] + step
        fallen = dual.low[falling] if step >= SNAP * legroom else weight[falling] - step
        if risen == weight[rising] and fallen == weight[falling]:  # lost in rounding
            return Outcome(iteration, False)
        weight[rising], weight[falling] = risen, fallen


cdef struct Part:  # the samples of a problem that are still active
    RowCache* rows
    const int* members
    Py_ssize_t count, whole_size


cdef void gather_row(void* source, Py_ssize_t index, double* row) noexcept nogil:
    cdef Part* part = <Part*>source
    cdef const double* whole = row_of(part.rows, part.members[index], part.whole_size, -1)
    cdef Py_ssize_t i
    for i in range(part.count):
        row[i] = whole[part.members[i]]
    for i in range(part.count, round_up(part.count, SMO_PADDING)):
        row[i] = 0


cdef Outcome optimise_shrinking(Dual* dual, RowCache* rows, double tolerance,
                                Py_ssize_t max_iterations, char* memory, Job job,
                                int worker) noexcept nogil:
    """As `optimise`, but a long run sets aside the samples that are stuck at a bound.

    `memory` holds `shrinking_bytes`, or is NULL for no shrinking.
    """
    cdef Py_ssize_t done = 0, burst = SHORTEST_BURST + min(dual.size, LARGEST_PART) // 2
    cdef Outcome outcome
    if memory == NULL or dual.size < SMALLEST_TO_SHRINK:
        return optimise(dual, rows, tolerance, max_iterations, job, worker)
    while True:
        outcome = optimise(dual, rows, tolerance, min(burst, max_iterations - done), job, worker)
        done += outcome.iterations
        if outcome.converged or outcome.iterations < burst or job.should_stop(worker):
            return Outcome(done, outcome.converged)
        done += optimise_active(dual, rows, tolerance, max_iterations - done, memory, job, worker)


cdef Py_ssize_t optimise_active(Dual* dual, RowCache* rows, double tolerance,
                                Py_ssize_t max_iterations, char* memory, Job job,
                                int worker) noexcept nogil:
    """Narrow the gap among the samples that are in a violating pair, if they are few."""
    cdef double highest = -INFINITY, lowest = INFINITY, change
    cdef Py_ssize_t count = 0, largest = largest_part(dual.size), i, at
    cdef int* members = <int*>memory
    for i in range(dual.size):
        highest = max(highest, dual.gradient[i] if dual.weight[i] < dual.high[i] else -INFINITY)
        lowest = min(lowest, dual.gradient[i] if dual.weight[i] > dual.low[i] else INFINITY)
    for i in range(dual.size):
        members[count] = i
        count += ((dual.weight[i] < dual.high[i]) & (dual.gradient[i] >= lowest)
                  | (dual.weight[i] > dual.low[i]) & (dual.gradient[i] <= highest))
        if count == largest:
            return 0

    cdef Py_ssize_t size = round_up(count, SMO_PADDING)
    cdef double* state = <double*>(memory + 8 * largest)
    cdef Dual part = empty_dual(state, size)
    cdef Part source = Part(rows, members, count, dual.size)
    cdef RowCache part_rows = empty_cache(gather_row, &source, state + 5 * size, size, False)
    for i in range(count):
        at = members[i]
        part.weight[i], part.gradient[i] = dual.weight[at], dual.gradient[at]
        part.low[i], part.high[i], part.diagonal[i] = dual.low[at], dual.high[at], dual.diagonal[at]
    cdef Outcome outcome = optimise_shrinking(
        &part, &part_rows, max(tolerance, (highest - lowest) / GAP_REDUCTION), max_iterations,
        <char*>state + problem_bytes(size), job, worker,
    )
    for i in range(count):
        change = part.weight[i] - dual.weight[members[i]]
        if change:
            dual.weight[members[i]] = part.weight[i]
            blas().axpy(-change, row_of(rows, members[i], dual.size, -1), dual.gradient, dual.size)
    return outcome.iterations


cdef inline Py_ssize_t largest_part(Py_ssize_t size) noexcept nogil:
    return min(size * 5 // 8, LARGEST_PART) // SMO_PADDING * SMO_PADDING


cdef Py_ssize_t shrinking_bytes(Py_ssize_t size) noexcept nogil:
    if size < SMALLEST_TO_SHRINK:
        return 0
    cdef Py_ssize_t part = largest_part(size)
    return 8 * part + problem_bytes(part) + shrinking_bytes(part)


cdef double intercept_of(const Dual* dual) noexcept nogil:
    """The mean gradient of the free weights, or else the middle of the range that is optimal.

    NaN if the kernel overflowed.
    """
    cdef double total = 0, check = 0, highest = -INFINITY, lowest = INFINITY, gradient
    cdef Py_ssize_t i, free = 0
    cdef bint can_rise, can_fall
    for i in range(dual.size):
        gradient = dual.gradient[i]
        can_rise, can_fall = dual.weight[i] < dual.high[i], dual.weight[i] > dual.low[i]
        check += gradient + dual.diagonal[i]
        total, free = total + (can_rise & can_fall) * gradient, free + (can_rise & can_fall)
        highest = max(highest, gradient if can_rise else -INFINITY)
        lowest = min(lowest, gradient if can_fall else INFINITY)
    if not isfinite(check):
        return NAN
    return total / free if free else (highest + lowest) / 2


cdef bint is_resolved(const Dual* dual, double tolerance) noexcept nogil:
    """Whether float64 can tell gradients `tolerance` apart, so that convergence means anything."""
    cdef double magnitude = 0
    cdef Py_ssize_t i
    for i in range(dual.size):
        magnitude += fabs(dual.weight[i] * dual.diagonal[i])
    return DBL_EPSILON * magnitude < max(tolerance, 1e-6)
