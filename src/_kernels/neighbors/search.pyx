"""Exact nearest-template search: screen in int8, decide in float64.

The screen (int8_bounds.pyx) gives lower <= distance <= upper for every template. If k templates
have upper bounds within some limit, no template whose lower bound is beyond it can be among the k
nearest. So, for each probe:

1. Scan the gallery chunk by chunk, adding what the limit cannot exclude to a shortlist.
2. Now and then review the shortlist: tighten the limit, and drop what that excludes.
3. Measure what is left in float64, and keep the k nearest in a heap.

No probes x gallery matrix is held. A few probes are bound by reading the gallery, so they first
scan its leading dimensions. A part of a distance bounds the whole from below, and often excludes
nearly everything.
"""
import numpy as np

from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.math cimport INFINITY
from libc.stdint cimport int8_t, uint8_t

from facecore._kernels.neighbors.distances cimport CHUNK_MULTIPLE, Scan
from facecore._kernels.neighbors.heap cimport Heap, offer, sort
from facecore._kernels.neighbors.int8_bounds cimport (
    Screen,
    Terms,
    Widening,
    group_terms,
    limit_of,
    upper_bound,
)
from facecore._kernels.neighbors.shortlist cimport (
    Shortlist,
    append,
    drop_excluded,
    empty_shortlist,
    put_sure_last,
    shorten,
    shortlist_bytes,
)
from facecore._kernels.neighbors.tuning cimport (
    BLOCK_PROBES,
    CHUNK_BYTES,
    EXACT_COST,
    FEWEST_NEW,
    LARGEST_CHUNK,
    LEADING_PAUSE,
    PREFETCHED_ROWS,
    SCATTERED_COST,
    SCREENED_COST,
)
from facecore._kernels.runtime.dispatch cimport (
    EUCLIDEAN,
    GROUP_LANES,
    MANHATTAN,
    STEP_BYTES,
    Hit,
    Left,
    Metric,
    ProbeTerms,
    Right,
    TemplateTerms,
)
from facecore._kernels.runtime.matrix cimport Matrix, Scratch, item_size, slot, stored_row
from facecore._kernels.runtime.pool cimport ceil_div


cdef extern from * nogil:
    void __builtin_prefetch(const void* address)


cdef struct Encoded:  # a block of probes, for one screen
    Left codes
    ProbeTerms* terms  # what the vector loop reads
    Terms* parts  # each probe's whole part in the bounds


cdef struct Block:  # one task's probes and working memory
    Matrix probes
    Py_ssize_t first_heap
    Encoded whole, leading
    Shortlist* lists
    Hit* hits


cdef inline char* take(char** memory, Py_ssize_t size) noexcept nogil:
    """The next `size` bytes of a task's scratch memory."""
    memory[0] += size
    return memory[0] - size


cdef class Search(Scan):
    cdef Screen screen, leading
    cdef Py_ssize_t count, chunk, longest_list, list_capacity
    cdef double[:, ::1] distances  # a heap a row: each probe's for the first shard, and so on
    cdef Py_ssize_t[:, ::1] indices
    cdef Scratch scratch

    cdef find(self, Py_ssize_t count):
        cdef Py_ssize_t probes = self.probes.rows
        self.count = count
        self.allocate_lists()
        self.distances = distances = np.empty((self.shards * probes, count))
        self.indices = indices = np.empty((self.shards * probes, count), np.intp)
        self.run(self.blocks * self.shards, self.threads)
        if self.shards == 1:
            return distances, indices
        self.merge_shards()
        return distances[:probes], indices[:probes]

    cdef int allocate_lists(self) except -1:
        cdef Py_ssize_t count = self.count, dimensions = self.templates.columns
        # A longer shortlist is measured at once. Long rows cost more, and have looser bounds.
        self.longest_list = min(12 + count * (3 + dimensions // 64), self.templates.rows)
        self.list_capacity = max(self.longest_list, count) + count + CHUNK_MULTIPLE
        cdef Py_ssize_t list_bytes = shortlist_bytes(self.list_capacity)
        self.plan(EXACT_COST if self.screen is None else SCREENED_COST, count, list_bytes // 4)
        cdef Py_ssize_t multiples = max(1, CHUNK_BYTES // (dimensions + 16) // CHUNK_MULTIPLE)
        self.chunk = min(LARGEST_CHUNK, CHUNK_MULTIPLE * multiples)
        if self.screen is None:
            return 0
        # What `prepare` takes for each probe.
        cdef Py_ssize_t encoded_bytes = self.screen.padded + sizeof(Terms) + sizeof(ProbeTerms)
        cdef Py_ssize_t probe_bytes = (
            sizeof(Shortlist) + list_bytes + 2 * encoded_bytes + self.chunk * sizeof(Hit)
        )
        self.scratch = Scratch(self.threads, self.screen.work_bytes + self.block_size * probe_bytes)
        return 0

    cdef void merge_shards(self) noexcept:
        cdef Py_ssize_t probes = self.probes.rows, probe, shard, i
        cdef Heap other
        for probe in range(probes):
            for shard in range(1, self.shards):
                other = self.heap(shard * probes + probe)
                for i in range(self.count):
                    offer(self.heap(probe), other.distances[i], other.indices[i])
            sort(self.heap(probe), self.metric == EUCLIDEAN)

    cdef inline Heap heap(self, Py_ssize_t index) noexcept nogil:
        return Heap(&self.distances[index, 0], &self.indices[index, 0], self.count)

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t first = task // self.shards * self.block_size, shard = task % self.shards
        cdef Py_ssize_t probe, i
        cdef Block work
        work.probes = self.load_probes(first, worker)
        work.first_heap = shard * self.probes.rows + first
        for probe in range(work.first_heap, work.first_heap + work.probes.rows):
            for i in range(self.count):
                self.distances[probe, i], self.indices[probe, i] = INFINITY, PY_SSIZE_T_MAX
        if self.screen is not None:
            self.prepare(&work, slot(self.scratch, worker))
        if not self.scan_shard(&work, shard * self.shard_size, worker):
            return
        for probe in range(work.probes.rows):
            if self.screen is not None:
                shorten(work.lists + probe, self.count)
                self.measure_listed(&work, probe)
            if self.shards == 1:
                sort(self.heap(work.first_heap + probe), self.metric == EUCLIDEAN)

    cdef bint scan_shard(self, Block* work, Py_ssize_t start, int worker) noexcept nogil:
        """Says whether it reached the end, and was not interrupted."""
        cdef Py_ssize_t stop = min(start + self.shard_size, self.templates.rows), end
        cdef Py_ssize_t chunk = CHUNK_MULTIPLE  # small until the limits exclude most templates
        cdef Py_ssize_t pause = 0  # chunks until the leading dimensions are tried again
        cdef Py_ssize_t unpolled = 0  # chunks times probes
        while start < stop:
            end = min(start + chunk, stop)
            if self.screen is None:
                self.scan_exactly(work, start, end)
            elif self.leading is None or pause or not self.scan_leading(work, start, end):
                self.scan_screened(work, start, end)
                pause = pause - 1 if pause else LEADING_PAUSE
            start = end
            chunk = min(2 * chunk, self.chunk)
            unpolled += work.probes.rows
            if unpolled >= 8 * BLOCK_PROBES or self.screen is None:
                unpolled = 0
                if self.should_stop(worker):
                    return False
        return True

    cdef void prepare(self, Block* work, char* memory) noexcept nogil:
        cdef Py_ssize_t rows = work.probes.rows, probe
        cdef char* values = take(&memory, self.screen.work_bytes)
        work.lists = <Shortlist*>take(&memory, rows * sizeof(Shortlist))
        for probe in range(rows):
            work.lists[probe] = empty_shortlist(
                take(&memory, shortlist_bytes(self.list_capacity)), self.list_capacity,
                max(CHUNK_MULTIPLE, 2 * self.count),
            )
        work.whole = self.encode(self.screen, work.probes, values, &memory)
        if self.leading is not None:
            work.leading = self.encode(self.leading, work.probes, values, &memory)
        work.hits = <Hit*>memory

    cdef Encoded encode(self, Screen screen, Matrix probes, char* values,
                        char** memory) noexcept nogil:
        cdef Py_ssize_t padded = screen.padded, probe, i
        cdef uint8_t* codes = <uint8_t*>take(memory, probes.rows * padded)
        cdef ProbeTerms* terms = <ProbeTerms*>take(memory, probes.rows * sizeof(ProbeTerms))
        cdef Terms* parts = <Terms*>take(memory, probes.rows * sizeof(Terms))
        cdef bint is_manhattan = self.metric == MANHATTAN
        cdef uint8_t offset = 0 if is_manhattan else self.loops.probe_range + 1
        screen.encode(probes, self.loops.probe_range, values, <int8_t*>codes, parts)
        for probe in range(probes.rows):
            terms[probe] = ProbeTerms(
                parts[probe].step, 0 if is_manhattan else parts[probe].slack, INFINITY
            )
        for i in range(probes.rows * padded):
            codes[i] += offset
        return Encoded(Left(codes, probes.rows, GROUP_LANES * padded, padded, 4), terms, parts)

    cdef Py_ssize_t find_hits(self, Screen screen, Encoded* probes, Py_ssize_t start,
                              Py_ssize_t stop, Hit* hits) noexcept nogil:
        cdef Right groups = Right(<int8_t*>slot(screen.groups, start // GROUP_LANES),
                                  ceil_div(stop - start, GROUP_LANES), screen.groups.size,
                                  STEP_BYTES)
        cdef const uint8_t* weights = &screen.weight_codes[0] if self.metric == MANHATTAN else NULL
        return self.loops.screen(&probes.codes, probes.terms, &groups, screen.steps, weights, hits)

    cdef void scan_exactly(self, Block* work, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Py_ssize_t template, probe
        for template in range(start, stop):
            for probe in range(work.probes.rows):
                offer(self.heap(work.first_heap + probe),
                      self.distance(work.probes, probe, template), template)

    cdef bint scan_leading(self, Block* work, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Measure what the leading dimensions leave, if that is few enough to pay."""
        cdef Py_ssize_t i, template
        cdef Hit hit
        for i in range(work.probes.rows):
            work.leading.terms[i].room = work.lists[i].limit - work.leading.parts[i].floor
        cdef Py_ssize_t found = self.find_hits(self.leading, &work.leading, start, stop, work.hits)
        if found > 2 + (stop - start) // SCATTERED_COST:
            return False
        for i in range(found):
            hit = work.hits[i]
            template = start + hit.lane
            if template < stop:
                self.prefetch(template)
                append(work.lists + hit.probe, template,
                       hit.bound + work.leading.parts[hit.probe].floor, INFINITY)
                if work.lists[hit.probe].size >= work.lists[hit.probe].review_at:
                    self.review(work, hit.probe, True)
        return True

    cdef void scan_screened(self, Block* work, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Shortlist the templates whose lower bounds are within a probe's limit."""
        cdef Py_ssize_t found = self.find_hits(self.screen, &work.whole, start, stop, work.hits)
        cdef const char* terms = <char*>group_terms(self.screen, start)
        cdef size_t group_size = self.screen.groups.size, lane
        cdef Widening widening = self.screen.widening
        cdef Hit hit
        cdef Shortlist* listed
        cdef Terms probe
        cdef const TemplateTerms* group
        cdef float lower, upper
        for hit in work.hits[:found]:
            listed = work.lists + hit.probe
            probe = work.whole.parts[hit.probe]
            lower = hit.bound + probe.floor
            if lower > listed.limit or hit.lane >= stop - start:
                continue
            lane = hit.lane
            group = <TemplateTerms*>(terms + lane // GROUP_LANES * group_size)
            upper = upper_bound(widening, lower, probe.slack, group.slack[lane % GROUP_LANES])
            append(listed, start + hit.lane, lower, upper)
            if listed.size >= listed.review_at:
                self.review(work, hit.probe, False)

    cdef void review(self, Block* work, Py_ssize_t probe, bint lacks_upper) noexcept nogil:
        """Tighten a probe's limit: by upper bounds or, failing those, by exact distances."""
        cdef Shortlist* listed = work.lists + probe
        shorten(listed, self.count)
        if lacks_upper or listed.size > self.longest_list:
            self.measure_listed(work, probe)
        listed.review_at = listed.size + max(listed.size, self.count) + FEWEST_NEW
        listed.review_at = min(listed.review_at, self.list_capacity)
        work.whole.terms[probe].room = listed.limit - work.whole.parts[probe].floor

    cdef void measure_listed(self, Block* work, Py_ssize_t probe) noexcept nogil:
        """Move a shortlist to the heap: first those sure to be near, which may exclude the rest."""
        cdef Shortlist* listed = work.lists + probe
        self.measure(work, probe, put_sure_last(listed))
        drop_excluded(listed)
        self.measure(work, probe, 0)

    cdef void measure(self, Block* work, Py_ssize_t probe, Py_ssize_t first) noexcept nogil:
        """Move the shortlist's entries from `first` on to the heap."""
        cdef Shortlist* listed = work.lists + probe
        cdef Heap heap = self.heap(work.first_heap + probe)
        cdef const Py_ssize_t* templates = listed.templates
        cdef Py_ssize_t i
        for i in range(first, min(listed.size, first + PREFETCHED_ROWS)):
            self.prefetch(templates[i])
        for i in range(first, listed.size):
            if i + PREFETCHED_ROWS < listed.size:
                self.prefetch(templates[i + PREFETCHED_ROWS])
            if not listed.lower[i] > limit_of(self.screen, heap.distances[0]):
                offer(heap, self.distance(work.probes, probe, templates[i]), templates[i])
        listed.size = first
        listed.limit = min(listed.limit, limit_of(self.screen, heap.distances[0]))

    cdef inline void prefetch(self, Py_ssize_t template) noexcept nogil:
        cdef Py_ssize_t size = self.templates.columns * item_size(self.templates.type), line
        for line in range(0, min(size, 4096), 64):
            __builtin_prefetch(stored_row(self.templates, template) + line)


def find_nearest(templates, probes, Metric metric, Py_ssize_t count, Screen screen, Screen leading):
    """`screen` holds the codes of `templates`, and `leading` those of their first dimensions.

    Either may be None.
    """
    cdef Search job = Search(templates, probes, metric)
    job.screen, job.leading = screen, leading
    return job.find(count)
