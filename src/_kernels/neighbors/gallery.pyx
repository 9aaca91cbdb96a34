"""Where a search starts: a gallery of templates, with the screens that speed it.

A screen (int8_bounds.pyx) is the templates once more, as bytes. search.pyx scans it to exclude
nearly all of them, and measures the rest exactly.
"""
from facecore._kernels.neighbors.distances import all_distances
from facecore._kernels.neighbors.search import find_nearest

from facecore._kernels.neighbors.int8_bounds cimport Screen, leading_dimensions
from facecore._kernels.neighbors.tuning cimport (
    ENCODING_COST,
    FEW_PROBES,
    FEWEST_TO_SCREEN,
    LARGE_GALLERY,
)
from facecore._kernels.runtime.dispatch cimport CHI2, COSINE, EUCLIDEAN, MANHATTAN, UINT8, Metric
from facecore._kernels.runtime.matrix cimport Matrix, view

METRICS = {"euclidean": EUCLIDEAN, "cosine": COSINE, "manhattan": MANHATTAN, "chi2": CHI2}

cdef enum:
    MOST_DIMENSIONS = 65_000  # more could overflow 32-bit sums


cdef class Gallery:
    """Float templates under one metric. The caller must not change the rows afterwards.

    A small gallery is encoded by its first search, which may never come. One that is searched only
    `once` is encoded only if the probes repay that.
    """
    cdef object rows
    cdef Matrix templates
    cdef Metric metric
    cdef Py_ssize_t capacity
    cdef Screen screen  # of every dimension, or None
    cdef Screen leading  # of the first dimensions, where they hold most of the spread; or None
    cdef bint once

    def __init__(self, rows, metric, Py_ssize_t capacity=0, Gallery extends=None, *, once=False):
        """`extends` is a gallery of the first rows, whose screens this one may share and add to."""
        cdef Screen screen
        self.rows, self.templates, self.metric = rows, view(rows), METRICS[metric]
        if self.templates.transposed or self.templates.type == UINT8:
            raise ValueError("Expected contiguous float templates.")
        self.capacity, self.once = max(capacity, len(rows)), once
        if extends is not None:
            self.screen, self.leading = extends.screen, extends.leading
            for screen in self.screen, self.leading:
                if screen is not None:
                    screen.store(self.templates, extends.templates.rows)
        elif rows.size >= LARGE_GALLERY and self.is_screenable() and not once:
            self.screen = self.encoded(self.templates.columns)
            dimensions = leading_dimensions(rows, self.metric)
            self.leading = self.encoded(dimensions) if dimensions else None

    cdef bint is_screenable(self) noexcept:
        return (self.metric != CHI2 and self.templates.rows >= FEWEST_TO_SCREEN
                and self.templates.columns <= MOST_DIMENSIONS)

    cdef Screen encoded(self, Py_ssize_t dimensions):
        cdef Screen screen = Screen(self.rows, dimensions, self.capacity, self.metric)
        screen.store(self.templates, 0)
        return screen

    def nearest(self, probes, Py_ssize_t count):
        """Distances and indices of each probe's `count` nearest; ties go to the lowest index."""
        if not 0 < count <= self.templates.rows:
            raise ValueError(f"Cannot find {count} of {self.templates.rows} templates.")
        cdef bint repays = not self.once or len(probes) > ENCODING_COST
        if self.screen is None and self.is_screenable() and repays:
            self.screen = self.encoded(self.templates.columns)
        leading = self.leading if len(probes) <= FEW_PROBES else None
        return find_nearest(self.rows, probes, self.metric, count, self.screen, leading)

    def distances(self, probes):
        """The full probes x templates matrix, for callers that pass few enough probes."""
        return all_distances(self.rows, probes, self.metric)
