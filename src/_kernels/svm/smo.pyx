"""Sequential minimal optimisation (Platt, 1998) with second-order pair selection (Fan, Chen and
Lin, 2005).

For labels y = +1 or -1 and the kernel matrix K, the dual problem of a two-class SVM is

    maximise  sum(alpha) - (y alpha) K (y alpha) / 2  subject to  y . alpha = 0,  0 <= alpha <= C.

In the signed weights w = y alpha, both labels obey the same rules:

    maximise  y . w - w K w / 2  subject to  sum(w) = 0,  low <= w <= high.

Its gradient is g = y - K w. The smallest change that keeps the sum raises one weight, i, by a step
t and lowers another, j, by as much. That gains

    t (g[i] - g[j]) - t² curvature / 2,  where  curvature = K[i, i] + K[j, j] - 2 K[i, j],

which is at most (g[i] - g[j])² / (2 curvature), at t = (g[i] - g[j]) / curvature. An iteration

1. picks as i the weight with the largest gradient, of those that can rise;
2. picks as j the weight with the largest such gain, of those that can fall;
3. takes that step, or as much of it as the bounds allow;
4. updates the gradient by two rows of K.

The weights are optimal (the KKT conditions) when none that can rise has a larger gradient than one
that can fall. The largest such difference is the gap, and the run stops when it is under the
tolerance. The scans of steps 1, 2 and 4 are in simd/svm.h. The solver sees kernel rows, never
features or classes.
"""
from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, NAN, fabs, isfinite

from facecore._kernels.runtime.blas cimport blas
from facecore._kernels.runtime.dispatch cimport SMO_PADDING, Loops, active_loops
from facecore._kernels.runtime.pool cimport round_up
from facecore._kernels.svm.tuning cimport (
    GAP_REDUCTION,
    LARGEST_ACTIVE_SET,
    SHORTEST_BURST,
    SMALLEST_TO_SHRINK,
)

# Identical samples and indefinite kernels give no positive curvature.
cdef double CURVATURE_FLOOR = 1e-12
# A weight left a rounding error short of its bound would count as free, and fix the intercept.
cdef double SNAP = 1 - 1e-12


cdef Outcome optimise(Dual* dual, RowCache* rows, double tolerance, Py_ssize_t max_iterations,
                      Job job, int worker) noexcept nogil:
    """Improve `dual` until its gap is under `tolerance`."""
    cdef const Loops* loops = active_loops()
    cdef const double* rising_row = dual.low  # any finite row will do for a step of 0
    cdef const double* falling_row = dual.low
    cdef double step = 0, lowest
    cdef Py_ssize_t iteration = 0, rising, falling
    cdef Py_ssize_t poll_mask = 1023 if dual.size < 1024 else 7
    while True:
        # Step 4 of the last iteration and step 1 of this one are a single scan.
        rising = loops.step_and_pick_rising(dual, rising_row, falling_row, step)
        if rising < 0:
            return Outcome(iteration, True)
        rising_row = row_of(rows, rising, dual.size, -1)

        # Step 2, which also finds the other end of the gap.
        falling = loops.pick_falling(dual, rising, rising_row, CURVATURE_FLOOR, &lowest)
        if dual.gradient[rising] - lowest < tolerance:
            return Outcome(iteration, True)
        if falling < 0 or iteration >= max_iterations:
            return Outcome(iteration, False)
        iteration += 1
        if iteration & poll_mask == 0 and job.should_stop(worker):
            return Outcome(iteration, False)
        falling_row = row_of(rows, falling, dual.size, rising)

        step = take_step(dual, rising, falling, rising_row[falling])
        if step == 0:
            return Outcome(iteration, False)


cdef inline double take_step(Dual* dual, Py_ssize_t i, Py_ssize_t j,
                             double kernel_value) noexcept nogil:
    """Step 3: raise weight i and lower weight j. Returns the step, or 0 if rounding lost it."""
    cdef double curvature = dual.diagonal[i] + dual.diagonal[j] - 2 * kernel_value
    if not curvature > 1e-100:
        curvature = CURVATURE_FLOOR
    cdef double room_above = dual.high[i] - dual.weight[i]
    cdef double room_below = dual.weight[j] - dual.low[j]
    cdef double step = (dual.gradient[i] - dual.gradient[j]) / curvature
    step = min(step, room_above, room_below)
    cdef double risen = dual.high[i] if step >= SNAP * room_above else dual.weight[i] + step
    cdef double fallen = dual.low[j] if step >= SNAP * room_below else dual.weight[j] - step
    if risen == dual.weight[i] and fallen == dual.weight[j]:
        return 0
    dual.weight[i], dual.weight[j] = risen, fallen
    return step


cdef inline const double* row_of(RowCache* rows, Py_ssize_t index, Py_ssize_t size,
                                 Py_ssize_t in_use) noexcept nogil:
    """Row `index` of K. Making it may evict any row but that of the sample `in_use`."""
    cdef Py_ssize_t slot = rows.slot_of[index], i
    if slot >= 0:
        return rows.storage + slot * size
    slot = rows.filled
    if slot >= rows.slots:
        if rows.held_by[slot % rows.slots] == in_use:
            rows.filled += 1
        slot = rows.filled % rows.slots
        rows.slot_of[rows.held_by[slot]] = -1
    rows.filled += 1
    rows.slot_of[index], rows.held_by[slot] = slot, index
    cdef double* row = rows.storage + slot * size
    rows.fill(rows.source, index, row)
    if rows.rounds:
        for i in range(size):
            row[i] = <float>row[i]
    return row


cdef inline bint can_rise(const Dual* dual, Py_ssize_t i) noexcept nogil:
    return dual.weight[i] < dual.high[i]


cdef inline bint can_fall(const Dual* dual, Py_ssize_t i) noexcept nogil:
    return dual.weight[i] > dual.low[i]


cdef struct ActiveSet:  # the samples that shrinking has not set aside
    RowCache* rows
    const int* members
    Py_ssize_t count, whole_size


cdef void gather_row(void* source, Py_ssize_t index, double* row) noexcept nogil:
    cdef ActiveSet* part = <ActiveSet*>source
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
    cdef Py_ssize_t done = 0
    cdef Py_ssize_t burst = SHORTEST_BURST + min(dual.size, LARGEST_ACTIVE_SET) // 2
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
    cdef Py_ssize_t count = 0, largest = largest_active_set(dual.size), i, at
    cdef int* members = <int*>memory
    for i in range(dual.size):
        highest = max(highest, dual.gradient[i] if can_rise(dual, i) else -INFINITY)
        lowest = min(lowest, dual.gradient[i] if can_fall(dual, i) else INFINITY)
    for i in range(dual.size):
        members[count] = i
        count += (can_rise(dual, i) & (dual.gradient[i] >= lowest)
                  | can_fall(dual, i) & (dual.gradient[i] <= highest))
        if count == largest:
            return 0

    # Their problem is a small one of the same form, which may shrink in turn.
    cdef Py_ssize_t size = round_up(count, SMO_PADDING)
    cdef double* state = <double*>(memory + 8 * largest)
    cdef Dual part = empty_dual(state, size)
    cdef ActiveSet source = ActiveSet(rows, members, count, dual.size)
    cdef RowCache part_rows = empty_cache(gather_row, &source, state + 5 * size, size, False)
    for i in range(count):
        at = members[i]
        part.weight[i], part.gradient[i] = dual.weight[at], dual.gradient[at]
        part.low[i], part.high[i], part.diagonal[i] = dual.low[at], dual.high[at], dual.diagonal[at]
    cdef Outcome outcome = optimise_shrinking(
        &part, &part_rows, max(tolerance, (highest - lowest) / GAP_REDUCTION), max_iterations,
        <char*>state + problem_bytes(size), job, worker,
    )
    for i in range(count):  # g -= K (the change in w), for all the samples
        change = part.weight[i] - dual.weight[members[i]]
        if change:
            dual.weight[members[i]] = part.weight[i]
            blas().axpy(-change, row_of(rows, members[i], dual.size, -1), dual.gradient, dual.size)
    return outcome.iterations


cdef inline Py_ssize_t largest_active_set(Py_ssize_t size) noexcept nogil:
    return min(size * 5 // 8, LARGEST_ACTIVE_SET) // SMO_PADDING * SMO_PADDING


cdef Py_ssize_t shrinking_bytes(Py_ssize_t size) noexcept nogil:
    if size < SMALLEST_TO_SHRINK:
        return 0
    cdef Py_ssize_t part = largest_active_set(size)
    return 8 * part + problem_bytes(part) + shrinking_bytes(part)


cdef double intercept_of(const Dual* dual) noexcept nogil:
    """The mean gradient of the free weights, or else the middle of the range that is optimal.

    A free sample lies on its margin, y = K w + b, so its gradient is b. NaN if the kernel
    overflowed.
    """
    cdef double total = 0, check = 0, highest = -INFINITY, lowest = INFINITY, gradient
    cdef Py_ssize_t i, free = 0
    cdef bint is_free
    for i in range(dual.size):
        gradient = dual.gradient[i]
        is_free = can_rise(dual, i) & can_fall(dual, i)
        check += gradient + dual.diagonal[i]
        total += is_free * gradient
        free += is_free
        highest = max(highest, gradient if can_rise(dual, i) else -INFINITY)
        lowest = min(lowest, gradient if can_fall(dual, i) else INFINITY)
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
