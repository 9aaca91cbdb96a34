"""Sharing probes x templates among the threads, and the plain matrix of their distances."""
import numpy as np

from facecore._kernels.neighbors.tuning cimport (
    BLOCK_BYTES,
    BLOCK_PROBES,
    EXACT_COST,
    FILLING_COST,
    PROBES_PER_THREAD,
)
from facecore._kernels.runtime.dispatch cimport EUCLIDEAN, FLOAT64, active_loops
from facecore._kernels.runtime.matrix cimport block, copy_into, laid_out_like, slot, view
from facecore._kernels.runtime.pool cimport ceil_div, round_up, workers_for


cdef class Scan(Job):
    """A task is one block of probes against one shard of the gallery."""

    def __init__(self, templates, probes, Metric metric):
        self.loops, self.metric = active_loops(), metric
        self.templates, self.probes = view(templates), view(probes)
        if self.probes.transposed or self.probes.columns != self.templates.columns:
            raise ValueError(f"Expected contiguous probes of {self.templates.columns} values.")

    cdef int plan(self, double template_cost, Py_ssize_t count, Py_ssize_t list_bytes) except -1:
        """Cut the work up, for `count` neighbours and a shortlist of `list_bytes` a probe."""
        cdef Py_ssize_t probes = self.probes.rows, templates = self.templates.rows
        cdef Py_ssize_t dimensions = self.probes.columns
        # A second block reads the gallery again, and a second shard fills every heap again.
        cdef double reading = template_cost * templates
        cdef double filling = <double>FILLING_COST * probes * count
        cdef double cost = reading * (1 + probes / 4.0) + 8 * filling
        self.threads = workers_for(cost * (dimensions + 16))

        cdef Py_ssize_t largest = BLOCK_BYTES // (8 * dimensions + list_bytes)
        largest = max(1, min(BLOCK_PROBES, largest))
        self.blocks = ceil_div(probes, largest)
        if probes >= PROBES_PER_THREAD * self.threads or filling > reading:
            self.blocks = round_up(self.blocks, self.threads)
        self.block_size = max(1, ceil_div(probes, max(self.blocks, 1)))
        if self.block_size > 16:  # whole register tiles
            self.block_size = round_up(self.block_size, 8)
        self.blocks = ceil_div(probes, self.block_size)

        self.shards = 1 if filling > reading else max(1, self.threads // max(self.blocks, 1))
        self.shard_size = round_up(max(1, ceil_div(templates, self.shards)), CHUNK_MULTIPLE)
        self.shards = ceil_div(templates, self.shard_size)
        self.converted = Scratch(self.threads, 8 * self.block_size * dimensions)
        return 0

    cdef Matrix load_probes(self, Py_ssize_t first, int worker) noexcept nogil:
        cdef Matrix source = block(self.probes, first, self.block_size, 0, self.probes.columns)
        cdef Matrix probes = laid_out_like(source, slot(self.converted, worker), FLOAT64)
        copy_into(source, probes)
        return probes


cdef class AllPairs(Scan):
    cdef Matrix out

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t first = task // self.shards * self.block_size, probe, template
        cdef Py_ssize_t start = task % self.shards * self.shard_size
        cdef Matrix probes = self.load_probes(first, worker)
        for template in range(start, min(start + self.shard_size, self.templates.rows)):
            if template % CHUNK_MULTIPLE == 0 and self.should_stop(worker):
                return
            for probe in range(probes.rows):
                (<double*>stored_row(self.out, first + probe))[template] = self.distance(
                    probes, probe, template
                )


def all_distances(templates, probes, Metric metric):
    """The float64 distance of every probe from every template."""
    cdef AllPairs job = AllPairs(templates, probes, metric)
    out = np.empty((job.probes.rows, job.templates.rows))
    job.out = view(out)
    job.plan(EXACT_COST, 0, 0)
    job.run(job.blocks * job.shards, job.threads)
    return np.sqrt(out, out=out) if metric == EUCLIDEAN else out
