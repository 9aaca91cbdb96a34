"""The one thread pool.

A job is a count of tasks, which the caller and the workers claim one by one. The caller never
waits for a worker that has not joined, so a sleeping or descheduled worker costs nothing. A job
that finds the pool taken, because it is nested or comes from a second caller, runs inline.

The pool is native because a ThreadPoolExecutor needs as long to hand over one task as we need to
project an image, and because OpenMP runtimes do not survive a fork.
"""
import os
import threading
from contextlib import nullcontext

from facecore._kernels.runtime.blas_threads import limit_blas, limit_this_thread

from cpython.exc cimport PyErr_CheckSignals
from cpython.pythread cimport (
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_free_lock,
    PyThread_release_lock,
    PyThread_type_lock,
)
from cpython.time cimport perf_counter  # on Windows, `monotonic` may tick only every 16 ms

from facecore._kernels.runtime.blas cimport blas, load_blas


cdef extern from * nogil:
    """
    #define load(place) __atomic_load_n(place, __ATOMIC_SEQ_CST)
    #define exchange(place, value) __atomic_exchange_n(place, value, __ATOMIC_SEQ_CST)
    #define fetch_add(place, value) __atomic_fetch_add(place, value, __ATOMIC_SEQ_CST)
    /* By this symbol threadpoolctl tells our pool from other modules of the same name. */
    Py_EXPORTED_SYMBOL void facecore_pool(void) {}
    """
    Py_ssize_t load(Py_ssize_t* place)
    Py_ssize_t exchange(Py_ssize_t* place, Py_ssize_t value)
    Py_ssize_t fetch_add(Py_ssize_t* place, Py_ssize_t value)
    int PyThread_acquire_lock_timed(PyThread_type_lock lock, long long microseconds, int signals)
    unsigned long PyThread_start_new_thread(void (*function)(void*) noexcept nogil, void* argument)
    unsigned long PYTHREAD_INVALID_THREAD_ID


cdef enum:
    MAX_THREADS = 256

# Seconds. Spinning bridges the Python between two kernels; waking a thread takes about 50 us.
cdef double SPIN_TIME = 300e-6
cdef double POLL_INTERVAL = 0.05
# About 5 us of vector arithmetic: less is not worth sharing.
cdef double OPERATIONS_PER_WORKER = 2.5e5

cdef struct Pool:
    Py_ssize_t taken      # a caller owns the pool
    Py_ssize_t epoch      # counts the jobs offered
    Py_ssize_t is_open    # workers may join `job`
    Py_ssize_t inside     # workers that may be reading `job`
    void* job
    int started
    Py_ssize_t asleep[MAX_THREADS]
    PyThread_type_lock alarms[MAX_THREADS]  # each sleeps on its lock; the caller is number 0

cdef Pool pool
cdef int thread_count = 1
cdef object _this_thread = threading.local()
THREAD_LIMIT = MAX_THREADS


cdef class Job:
    """Subclasses hold their arrays and override `run_task`."""

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        """Do one task. No two threads share a `worker` at once, so it can index scratch space."""

    cdef int run(self, Py_ssize_t tasks, int workers, bint uses_blas=False) except -1:
        """Do tasks 0 .. tasks - 1 on at most `workers` threads, without the GIL."""
        if uses_blas:
            load_blas()
            with limit_blas(1):
                return self.run(tasks, workers)
        self.begin(min(workers, tasks))
        with nogil:
            self.share_out(tasks, workers)
        return self.end()

    cdef int begin(self, int workers) except -1:
        """`run` in three parts, for a job of many rounds that must not wait for the GIL between."""
        check_interrupt()
        self.next_poll = perf_counter() + POLL_INTERVAL
        if workers > max(pool.started, 1) and not exchange(&pool.taken, 1):
            try:
                start_workers(workers)
            finally:
                exchange(&pool.taken, 0)
        return 0

    cdef void share_out(self, Py_ssize_t tasks, int workers) noexcept nogil:
        self.tasks = tasks
        self.next_task = 0
        self.workers = min(workers, tasks, pool.started)
        if self.workers > 1 and not exchange(&pool.taken, 1):
            share(self)
            exchange(&pool.taken, 0)
        else:
            self.drain(0)

    cdef int end(self) except -1:
        if self.error is not None:
            try:
                raise self.error
            finally:
                self.error = None
        return 0

    cdef bint should_stop(self, int worker) noexcept nogil:
        """Long tasks call this now and then; it is how Ctrl-C gets through."""
        if worker == 0 and perf_counter() > self.next_poll:
            with gil:
                try:
                    check_interrupt()
                except BaseException as interruption:
                    self.error = interruption
                    exchange(&self.cancelled, 1)
            self.next_poll = perf_counter() + POLL_INTERVAL
        return load(&self.cancelled)

    cdef void drain(self, int worker) noexcept nogil:
        """Claim and do tasks until none is left."""
        cdef Py_ssize_t task
        while not self.should_stop(worker):
            task = fetch_add(&self.next_task, 1)
            if task >= self.tasks:
                return
            self.run_task(task, worker)


cdef int workers_for(double operations) noexcept:
    """How many threads a job of about so many float multiply-adds can keep busy."""
    return <int>max(1, min(thread_count, operations / OPERATIONS_PER_WORKER))


cdef int check_interrupt() except -1:
    """Raise on Ctrl-C, which a worker learns of through the job that it is serving."""
    PyErr_CheckSignals()
    cdef Job outer = _this_thread.__dict__.get("job")
    if outer is not None and load(&outer.cancelled):
        raise KeyboardInterrupt
    return 0


cdef void wake(int worker) noexcept nogil:
    if load(&pool.asleep[worker]) and exchange(&pool.asleep[worker], 0):
        PyThread_release_lock(pool.alarms[worker])


cdef void stay_awake(int worker) noexcept nogil:
    """Clear the flag. If `wake` cleared it first, its release must be consumed."""
    if not exchange(&pool.asleep[worker], 0):
        PyThread_acquire_lock(pool.alarms[worker], WAIT_LOCK)


cdef void share(Job job) noexcept nogil:
    """The caller's side: offer the job, work on it too, then wait for those who joined."""
    cdef int worker
    pool.job = <void*>job
    exchange(&pool.is_open, 1)
    fetch_add(&pool.epoch, 1)
    for worker in range(1, job.workers):
        wake(worker)
    job.drain(0)
    exchange(&pool.is_open, 0)
    cdef double patience = perf_counter() + SPIN_TIME
    while load(&pool.inside):
        if perf_counter() > patience:
            job.should_stop(0)
            exchange(&pool.asleep[0], 1)
            if not load(&pool.inside) or not PyThread_acquire_lock_timed(
                pool.alarms[0], <long long>(POLL_INTERVAL * 1e6), 0
            ):
                stay_awake(0)


cdef void serve(int worker) noexcept nogil:
    """A worker's side: join the open job, spin a while for the next one, then sleep."""
    cdef Py_ssize_t seen
    cdef double patience = 0
    cdef bint is_limited = False
    while True:
        seen = load(&pool.epoch)
        fetch_add(&pool.inside, 1)
        if load(&pool.is_open) and worker < (<Job>pool.job).workers:
            if not is_limited and blas() != NULL:
                with gil:
                    limit_this_thread(1)
                is_limited = True
            (<Job>pool.job).drain(worker)
            patience = perf_counter() + SPIN_TIME
        if fetch_add(&pool.inside, -1) == 1:
            wake(0)
        while load(&pool.epoch) == seen:
            if perf_counter() > patience:
                exchange(&pool.asleep[worker], 1)
                if load(&pool.epoch) == seen:
                    PyThread_acquire_lock(pool.alarms[worker], WAIT_LOCK)
                else:
                    stay_awake(worker)
                patience = perf_counter() + SPIN_TIME


cdef void run_worker(void* worker) noexcept nogil:
    with gil:  # one thread state for life, so that tasks keep their thread-local values
        with nogil:
            serve(<size_t>worker)


cdef int start_workers(int count) except -1:
    """Not through `threading`, whose threads gevent and eventlet turn into coroutines."""
    cdef int worker
    while pool.started < count:
        worker = pool.started
        pool.asleep[worker] = 0
        pool.alarms[worker] = PyThread_allocate_lock()
        if pool.alarms[worker] == NULL:
            raise MemoryError
        PyThread_acquire_lock(pool.alarms[worker], WAIT_LOCK)
        if worker and (
            PyThread_start_new_thread(run_worker, <void*><size_t>worker)
            == PYTHREAD_INVALID_THREAD_ID
        ):  # the process may have no more, and those that it has will do the work
            PyThread_free_lock(pool.alarms[worker])
            break
        pool.started += 1
    return 0


def _forget_workers():
    pool.taken = pool.is_open = pool.inside = pool.started = 0


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_workers)


cdef class Mapping(Job):
    cdef object function
    cdef list items, results
    cdef dict failures

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        with gil:
            outer = _this_thread.__dict__.get("job")
            _this_thread.job = self if outer is None else outer
            try:
                self.results[task] = self.function(self.items[task])
            except Exception as failure:
                # Earlier tasks finish, so the failure that is raised is always the first in order.
                self.failures[task] = failure
                exchange(&self.next_task, self.tasks)
            except BaseException as interruption:
                if self.error is None:
                    self.error = interruption
                exchange(&self.cancelled, 1)
            _this_thread.job = outer


def parallel_map(function, items, *, bint uses_blas=True):
    """`[function(item) for item in items]` on the pool, for functions that release the GIL."""
    if type(threading.Lock()).__module__ != "_thread":
        # gevent's and eventlet's locks wait for an event loop, which stands still during a job.
        with limit_blas(1) if uses_blas else nullcontext():
            return [function(item) for item in items]
    cdef Mapping job = Mapping()
    job.function, job.items, job.failures = function, list(items), {}
    job.results = [None] * len(job.items)
    job.run(len(job.items), thread_count, uses_blas)
    if job.failures:
        raise job.failures[min(job.failures)]
    return job.results


def get_thread_count():
    return thread_count


def set_thread_count(int count):
    global thread_count
    thread_count = max(1, min(count, MAX_THREADS))
