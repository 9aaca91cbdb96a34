from facecore._kernels.runtime.dispatch cimport Loops, Metric
from facecore._kernels.runtime.matrix cimport Matrix, Scratch, stored_row
from facecore._kernels.runtime.pool cimport Job

cdef enum:
    CHUNK_MULTIPLE = 48  # templates, which fill whole register tiles at every level


cdef class Scan(Job):
    cdef const Loops* loops
    cdef Matrix probes, templates
    cdef Metric metric
    cdef Py_ssize_t block_size, blocks, shard_size, shards
    cdef int threads
    cdef Scratch converted

    cdef int plan(self, double template_cost, Py_ssize_t count, Py_ssize_t list_bytes) except -1
    cdef Matrix load_probes(self, Py_ssize_t first, int worker) noexcept nogil

    cdef inline double distance(self, Matrix probes, Py_ssize_t probe,
                                Py_ssize_t template) noexcept nogil:
        return self.loops.distance(
            self.metric, <double*>probes.data + probe * probes.stride,
            stored_row(self.templates, template), self.templates.type, probes.columns,
        )
