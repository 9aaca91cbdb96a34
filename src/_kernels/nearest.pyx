"""Exact nearest-template search: screen in int8, decide in float64.

Each probe keeps a heap of its best templates. The screen lists those whose lower bound does not
exceed the heap's worst, and only they get an exact distance. No probes x gallery matrix is held.
"""
import numpy as np

from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.math cimport INFINITY
from libc.stdint cimport int8_t, uint8_t

from facecore._kernels.dispatch cimport (
    CHI2,
    COSINE,
    EUCLIDEAN,
    FLOAT64,
    GROUP_LANES,
    MANHATTAN,
    UINT8,
    Hit,
    Left,
    Loops,
    Metric,
    ProbeTerms,
    Right,
    active_loops,
)
from facecore._kernels.heap cimport Heap, offer, sort
from facecore._kernels.matrix cimport (
    Matrix,
    Scratch,
    block,
    copy_into,
    item_size,
    laid_out_like,
    slot,
    stored_row,
    view,
)
from facecore._kernels.pool cimport Job, ceil_div, round_up, workers_for
from facecore._kernels.screen cimport Screen, Terms


cdef extern from * nogil:
    void __builtin_prefetch(const void* address)


METRICS = {"euclidean": EUCLIDEAN, "cosine": COSINE, "manhattan": MANHATTAN, "chi2": CHI2}

cdef enum:
    BLOCK_PROBES = 128
    BLOCK_BYTES = 1 << 19  # of float64 probes
    CHUNK_BYTES = 1 << 15  # of templates, scanned by a whole block while in the level-1 cache
    CHUNK_MULTIPLE = 48
    LARGEST_CHUNK = 384
    SCREENED_DIMENSIONS = 65_000  # more could overflow 32-bit sums
    SCREENED_TEMPLATES = 32
    # A smaller gallery is encoded at its first search, which may never come.
    EAGER_SIZE = 1 << 18


cdef class Gallery:
    """Float templates under one metric. The caller must not change the rows afterwards."""
    cdef readonly object rows
    cdef Matrix templates
    cdef Metric metric
    cdef Py_ssize_t capacity
    cdef Screen screen

    def __init__(self, rows, str metric, Py_ssize_t capacity=0, Gallery extends=None):
        """`extends` is a gallery of the first rows, whose screen this one may share and add to."""
        self.rows, self.templates, self.metric = rows, view(rows), METRICS[metric]
        if self.templates.transposed or self.templates.type == UINT8:
            raise ValueError("Expected contiguous float templates.")
        self.capacity = max(capacity, len(rows))
        if extends is not None and extends.screen is not None:
            extends.screen.store(self.templates, extends.templates.rows)
            self.screen = extends.screen
        elif rows.size >= EAGER_SIZE:
            self.screen_if_useful()

    cdef Screen screen_if_useful(self):
        cdef Screen screen = self.screen
        if (screen is None and self.metric != CHI2 and self.templates.rows >= SCREENED_TEMPLATES
                and self.templates.columns <= SCREENED_DIMENSIONS):
            screen = Screen(self.rows, self.capacity, self.metric)
            screen.store(self.templates, 0)
            self.screen = screen
        return screen

    def nearest(self, probes, Py_ssize_t count):
        """Distances and indices of each probe's `count` nearest; ties go to the lowest index."""
        if not 0 < count <= self.templates.rows:
            raise ValueError(f"Cannot find {count} of {self.templates.rows} templates.")
        cdef Search job = Search(self, probes)
        return job.find(self.screen_if_useful(), count)

    def distances(self, probes):
        """The full probes x templates matrix, for callers that pass few enough probes."""
        cdef AllPairs job = AllPairs(self, probes)
        out = np.empty((job.probes.rows, self.templates.rows))
        job.out = view(out)
        job.plan(4, 0)
        job.run(job.blocks * job.shards, job.threads)
        return np.sqrt(out, out=out) if self.metric == EUCLIDEAN else out


cdef class Scan(Job):
    """A task is one block of probes against one shard of the gallery."""
    cdef const Loops* loops
    cdef Matrix probes, templates
    cdef Metric metric
    cdef Py_ssize_t block_size, blocks, shard_size, shards
    cdef int threads
    cdef Scratch converted

    def __init__(self, Gallery gallery, probes):
        self.loops, self.probes = active_loops(), view(probes)
        self.templates, self.metric = gallery.templates, gallery.metric
        if self.probes.transposed or self.probes.columns != self.templates.columns:
            raise ValueError(f"Expected contiguous probes of {self.templates.columns} values.")

    cdef int plan(self, double cost_per_value, Py_ssize_t count) except -1:
        cdef Py_ssize_t probes = self.probes.rows, templates = self.templates.rows
        cdef Py_ssize_t dimensions = self.probes.columns
        self.threads = workers_for(
            (cost_per_value * (probes + 4) * templates + 500.0 * probes * count) * (dimensions + 16)
        )
        # Every shard has to fill heaps of its own, so the probes are split first.
        cdef Py_ssize_t largest = max(1, min(BLOCK_PROBES, BLOCK_BYTES // (8 * dimensions)))
        self.blocks = ceil_div(probes, largest)
        if probes >= 16 * self.threads:
            self.blocks = round_up(self.blocks, self.threads)
        self.block_size = max(1, ceil_div(probes, max(self.blocks, 1)))
        if self.block_size > 8:
            self.block_size = round_up(self.block_size, 8)
        self.blocks = ceil_div(probes, self.block_size)
        self.shards = max(1, self.threads // max(self.blocks, 1))
        self.shard_size = round_up(max(1, ceil_div(templates, self.shards)), CHUNK_MULTIPLE)
        self.shards = ceil_div(templates, self.shard_size)
        self.converted = Scratch(self.threads, 8 * self.block_size * dimensions)
        return 0

    cdef Matrix load_probes(self, Py_ssize_t first, int worker) noexcept nogil:
        cdef Matrix source = block(self.probes, first, self.block_size, 0, self.probes.columns)
        cdef Matrix probes = laid_out_like(source, slot(self.converted, worker), FLOAT64)
        copy_into(source, probes)
        return probes

    cdef inline double distance(self, Matrix probes, Py_ssize_t probe,
                                Py_ssize_t template) noexcept nogil:
        return self.loops.distance(
            self.metric, <double*>probes.data + probe * probes.stride,
            stored_row(self.templates, template), self.templates.type, probes.columns,
        )


cdef class AllPairs(Scan):
    cdef Matrix out

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t first = task // self.shards * self.block_size, probe, template
        cdef Py_ssize_t start = task % self.shards * self.shard_size
        cdef Matrix probes = self.load_probes(first, worker)
        for template in range(start, min(start + self.shard_size, self.templates.rows)):
            if template % LARGEST_CHUNK == 0 and self.should_stop(worker):
                return
            for probe in range(probes.rows):
                (<double*>stored_row(self.out, first + probe))[template] = self.distance(
                    probes, probe, template
                )


cdef struct Block:  # one task's probes and working memory
    Matrix probes
    Py_ssize_t first_heap
    Left codes
    ProbeTerms* terms
    double* floors
    Hit* hits


cdef class Search(Scan):
    cdef Screen screen
    cdef Py_ssize_t count, chunk
    cdef double[:, ::1] distances  # heap shard * probes + probe
    cdef Py_ssize_t[:, ::1] indices
    cdef Scratch scratch

    cdef find(self, Screen screen, Py_ssize_t count):
        cdef Py_ssize_t probes = self.probes.rows, probe, shard, i
        cdef Heap other
        self.screen, self.count = screen, count
        self.plan(4 if screen is None else 0.25, count)
        self.chunk = max(1, CHUNK_BYTES // (self.templates.columns + 16) // CHUNK_MULTIPLE)
        self.chunk = min(LARGEST_CHUNK, CHUNK_MULTIPLE * self.chunk)
        if screen is not None:
            self.scratch = Scratch(self.threads, 8 * screen.padded + self.block_size * (
                screen.padded + sizeof(double) + sizeof(ProbeTerms) + self.chunk * sizeof(Hit)
            ))
        self.distances = distances = np.empty((self.shards * probes, count))
        self.indices = indices = np.empty((self.shards * probes, count), np.intp)
        self.run(self.blocks * self.shards, self.threads)
        if self.shards == 1:
            return distances, indices
        for probe in range(probes):
            for shard in range(1, self.shards):
                other = self.heap(shard * probes + probe)
                for i in range(count):
                    offer(self.heap(probe), other.distances[i], other.indices[i])
            sort(self.heap(probe), self.metric == EUCLIDEAN)
        return distances[:probes], indices[:probes]

    cdef inline Heap heap(self, Py_ssize_t index) noexcept nogil:
        return Heap(&self.distances[index, 0], &self.indices[index, 0], self.count)

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t first = task // self.shards * self.block_size, shard = task % self.shards
        cdef Py_ssize_t start = shard * self.shard_size, probe, i, chunks = 0
        cdef Py_ssize_t stop = min(start + self.shard_size, self.templates.rows)
        cdef Block work
        work.probes = self.load_probes(first, worker)
        work.first_heap = shard * self.probes.rows + first
        for probe in range(work.first_heap, work.first_heap + work.probes.rows):
            for i in range(self.count):
                self.distances[probe, i], self.indices[probe, i] = INFINITY, PY_SSIZE_T_MAX
        if self.screen is not None:
            self.encode_probes(&work, slot(self.scratch, worker))
        while start < stop:
            if self.screen is None:
                self.scan_exactly(&work, start, min(start + self.chunk, stop))
            else:
                self.scan_screened(&work, start, min(start + self.chunk, stop))
            start, chunks = start + self.chunk, chunks + work.probes.rows
            if chunks >= BLOCK_PROBES:
                chunks = 0
                if self.should_stop(worker):
                    return
        if self.shards == 1:
            for probe in range(work.probes.rows):
                sort(self.heap(work.first_heap + probe), self.metric == EUCLIDEAN)

    cdef void encode_probes(self, Block* work, char* memory) noexcept nogil:
        cdef Py_ssize_t padded = self.screen.padded, rows = work.probes.rows, probe, i
        cdef double* values = <double*>memory
        cdef uint8_t* codes = <uint8_t*>(values + padded)
        cdef uint8_t offset = 0 if self.metric == MANHATTAN else self.loops.probe_range + 1
        cdef Terms terms
        work.codes = Left(codes, rows, GROUP_LANES * padded, padded, 4)
        work.floors = <double*>(codes + rows * padded)
        work.terms = <ProbeTerms*>(work.floors + rows)
        work.hits = <Hit*>(work.terms + rows)
        for probe in range(rows):
            terms = self.screen.encode(
                block(work.probes, probe, 1, 0, work.probes.columns), self.loops.probe_range,
                values, <int8_t*>codes + probe * padded,
            )
            work.terms[probe] = ProbeTerms(terms.step, terms.slack, INFINITY)
            work.floors[probe] = terms.floor
        for i in range(rows * padded):
            codes[i] += offset

    cdef void scan_exactly(self, Block* work, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Py_ssize_t template, probe
        for template in range(start, stop):
            for probe in range(work.probes.rows):
                offer(self.heap(work.first_heap + probe),
                      self.distance(work.probes, probe, template), template)

    cdef void scan_screened(self, Block* work, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Right groups = Right(<int8_t*>slot(self.screen.groups, start // GROUP_LANES),
                                  ceil_div(stop - start, GROUP_LANES), self.screen.groups.size)
        cdef Py_ssize_t found = self.loops.screen(
            &work.codes, work.terms, &groups, self.screen.steps, self.metric == MANHATTAN, work.hits
        )
        cdef Py_ssize_t row_bytes = self.templates.columns * item_size(self.templates.type)
        cdef Py_ssize_t i, template, line
        cdef Hit hit
        cdef Heap heap
        if found < stop - start:  # scattered rows, which the hardware will not fetch ahead
            for i in range(found):
                template = min(start + work.hits[i].lane, stop - 1)
                for line in range(0, min(row_bytes, 512), 64):
                    __builtin_prefetch(stored_row(self.templates, template) + line)
        for i in range(found):
            hit = work.hits[i]
            template = start + hit.lane
            if hit.bound > work.terms[hit.probe].room or template >= stop:
                continue
            heap = self.heap(work.first_heap + hit.probe)
            if offer(heap, self.distance(work.probes, hit.probe, template), template):
                work.terms[hit.probe].room = self.screen.room(
                    heap.distances[0], work.floors[hit.probe]
                )
