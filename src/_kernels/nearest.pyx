"""A gallery of templates, with the screens that speed its searches."""
from facecore._kernels.scan import all_distances
from facecore._kernels.search import find_nearest

from facecore._kernels.dispatch cimport CHI2, COSINE, EUCLIDEAN, MANHATTAN, UINT8, Metric
from facecore._kernels.matrix cimport Matrix, view
from facecore._kernels.screen cimport Screen, leading_dimensions

METRICS = {"euclidean": EUCLIDEAN, "cosine": COSINE, "manhattan": MANHATTAN, "chi2": CHI2}

cdef enum:
    SCREENED_DIMENSIONS = 65_000  # more could overflow 32-bit sums
    SCREENED_TEMPLATES = 32
    FEW_PROBES = 2
    ENCODING_COST = 12  # in probes scanned without a screen
    LEAD_VALUES = 1 << 23  # a smaller screen is read from the cache


cdef class Gallery:
    """Float templates under one metric. The caller must not change the rows afterwards.

    They are encoded by the first search that needs it.
    """
    cdef object rows
    cdef Matrix templates
    cdef Metric metric
    cdef Py_ssize_t capacity
    cdef Screen screen, lead
    cdef bint lead_considered

    def __init__(self, rows, metric, Py_ssize_t capacity=0, Gallery extends=None):
        """`extends` is a gallery of the first rows, whose screens this one may share and add to."""
        cdef Screen screen
        self.rows, self.templates, self.metric = rows, view(rows), METRICS[metric]
        if self.templates.transposed or self.templates.type == UINT8:
            raise ValueError("Expected contiguous float templates.")
        self.capacity = max(capacity, len(rows))
        if extends is not None:
            self.screen, self.lead = extends.screen, extends.lead
            self.lead_considered = extends.lead_considered
            for screen in self.screen, self.lead:
                if screen is not None:
                    screen.store(self.templates, extends.templates.rows)

    cdef Screen encoded(self, sample, Py_ssize_t dimensions):
        cdef Screen screen = Screen(sample, dimensions, self.capacity, self.metric)
        screen.store(self.templates, 0)
        return screen

    cdef Screen leading_screen(self):
        if not self.lead_considered:
            dimensions = leading_dimensions(self.screen.sample, self.metric)
            self.lead = self.encoded(self.screen.sample, dimensions) if dimensions else None
            self.lead_considered = True
        return self.lead

    def nearest(self, probes, Py_ssize_t count, bint once=False):
        """Distances and indices of each probe's `count` nearest; ties go to the lowest index.

        `once` says that no later search will repay encoding.
        """
        cdef Py_ssize_t size = self.templates.rows, dimensions = self.templates.columns
        if not 0 < count <= size:
            raise ValueError(f"Cannot find {count} of {size} templates.")
        if (self.screen is None and self.metric != CHI2 and size >= SCREENED_TEMPLATES
                and dimensions <= SCREENED_DIMENSIONS
                and (not once or len(probes) > ENCODING_COST)):
            self.screen = self.encoded(self.rows, dimensions)
        cdef bint is_bound_by_reading = len(probes) <= FEW_PROBES and self.rows.size >= LEAD_VALUES
        lead = self.leading_screen() if is_bound_by_reading and self.screen is not None else None
        return find_nearest(self.rows, probes, self.metric, count, self.screen, lead)

    def distances(self, probes):
        """The full probes x templates matrix, for callers that pass few enough probes."""
        return all_distances(self.rows, probes, self.metric)
