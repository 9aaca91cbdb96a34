"""Sequential minimal optimisation with second-order pair selection (Fan, Chen and Lin, 2005).

In the signed weights w = y alpha, both labels obey the same rules. The dual problem is

    maximise y.w - w K w / 2  subject to  sum(w) = 0 and low <= w <= high,

its gradient is g = y - K w, and w is optimal when no weight that can rise has a larger gradient
than one that can fall. The solver sees kernel rows, never features or classes.
"""
from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, NAN, fabs, isfinite

from facecore._kernels.dispatch cimport Loops, active_loops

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
