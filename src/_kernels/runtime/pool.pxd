cdef class Job:
    cdef Py_ssize_t tasks
    cdef Py_ssize_t next_task  # claimed by an atomic increment
    cdef Py_ssize_t cancelled
    cdef int workers
    cdef double next_poll  # when the caller next looks for Ctrl-C
    cdef object error  # for `end` to raise

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil
    cdef int run(self, Py_ssize_t tasks, int workers, bint uses_blas=*) except -1
    cdef int begin(self, int workers) except -1
    cdef void share_out(self, Py_ssize_t tasks, int workers) noexcept nogil
    cdef int end(self) except -1
    cdef bint should_stop(self, int worker) noexcept nogil
    cdef void drain(self, int worker) noexcept nogil


cdef int workers_for(double operations) noexcept
cdef int check_interrupt() except -1


cdef inline Py_ssize_t ceil_div(Py_ssize_t count, Py_ssize_t size) noexcept nogil:
    return (count + size - 1) // size


cdef inline Py_ssize_t round_up(Py_ssize_t count, Py_ssize_t size) noexcept nogil:
    return ceil_div(count, size) * size


cdef inline Py_ssize_t even_block(
    Py_ssize_t count, Py_ssize_t largest, Py_ssize_t multiple
) noexcept nogil:
    """The block size that cuts `count` into the fewest near-equal blocks of about `largest`."""
    return round_up(ceil_div(count, ceil_div(count, largest)), multiple) if count else multiple
