"""Blocks of a kernel matrix: one matrix product, then one vectorised pass.

Every kernel is a function of dot products, since |x - z|² = x.x + z.z - 2 x.z:

    linear   x.z                           rbf      exp(-gamma |x - z|²)
    poly     (gamma x.z + coef0)^degree    sigmoid  tanh(gamma x.z + coef0)
"""
import numpy as np

from facecore._kernels.passes.triangle import mirror
from facecore._kernels.products.matmul import matmul

from libc.string cimport memset

from facecore._kernels.runtime.blas cimport blas
from facecore._kernels.runtime.dispatch cimport FLOAT32, FLOAT64, LINEAR, POLY, RBF, SIGMOID
from facecore._kernels.runtime.matrix cimport Scratch, dense, slot, view
from facecore._kernels.runtime.pool cimport Job, ceil_div, even_block, workers_for
from facecore._kernels.svm.tuning cimport FUNCTION_COST, KERNEL_TILE

KERNELS = {"linear": LINEAR, "poly": POLY, "rbf": RBF, "sigmoid": SIGMOID, "precomputed": LINEAR}


cdef class SampleSet:
    """Feature rows or, with `indices`, those rows and columns of a table of kernel values."""

    def __init__(self, rows, indices=None, norms=None):
        cdef const double[::1] norm_view
        cdef const Py_ssize_t[::1] index_view
        self.rows, self.samples.rows = rows, view(rows)
        if self.samples.rows.type != FLOAT64 or self.samples.rows.transposed:
            raise ValueError("Expected contiguous float64 rows.")
        if indices is None:
            norm_view = self.norms = np.einsum("ij,ij->i", rows, rows) if norms is None else norms
            self.samples.count = min(len(rows), len(norm_view))
            self.samples.norms = &norm_view[0] if self.samples.count else NULL
        else:
            index_view = self.indices = np.ascontiguousarray(indices, np.intp)
            self.samples.count = len(index_view)
            self.samples.indices = &index_view[0] if self.samples.count else NULL

    def __reduce__(self):
        return SampleSet, (self.rows, self.indices)

    def __len__(self):
        return self.samples.count

    cdef Matrix in_float32(self) except *:
        if self.rounded is None:
            self.rounded = self.rows.astype(np.float32)
        return view(self.rounded)

    def take(self, which):
        if self.indices is None:
            return SampleSet(self.rows[which], norms=self.norms[which])
        return SampleSet(self.rows, self.indices[which])

    @property
    def cost(self):
        """Of one kernel value, in float32 multiply-adds."""
        features = self.samples.rows.columns if self.indices is None else 0
        return 2.0 * features + <int>FUNCTION_COST


cdef class Kernel:
    def __init__(self, name, double gamma=1, double coef0=0, int degree=3):
        if degree < 0:
            raise ValueError(f"The degree must not be negative, but is {degree}.")
        self.function = KernelFunction(KERNELS[name], gamma, coef0, degree)

    @property
    def is_linear(self):
        return self.function.type == LINEAR

    def diagonal(self, SampleSet samples):
        if samples.indices is not None:
            return samples.rows[samples.indices, samples.indices]
        if self.function.type == RBF:
            return np.ones(len(samples))
        cdef double[::1] values = samples.norms.copy()
        active_loops().apply_kernel(&self.function, &values[0], len(values), 0, &values[0])
        return values.base

    def matrix(self, SampleSet samples):
        """The symmetric matrix of kernel values, its rows zero-padded to a multiple of 8."""
        cdef KernelMatrix job = KernelMatrix()
        cdef Py_ssize_t size = len(samples)
        cdef int workers = workers_for(samples.cost * size * size / 2)
        out = np.empty((size, ceil_div(size, 8) * 8))
        out[:, size:] = 0
        job.function, job.samples, job.out = self.function, samples.samples, view(out)
        job.tile = even_block(size, min(KERNEL_TILE, ceil_div(size, min(workers, 4))), 8)
        job.tiles = ceil_div(size, job.tile)
        job.run(job.tiles * job.tiles, workers, True)
        mirror(out[:, :size])
        return out

    def apply(self, double[:, ::1] products, const double[::1] norms, const double[::1] others,
              bint upper=False):
        """Turn dot products into kernel values in place, given both sides' squared norms."""
        cdef Py_ssize_t rows = len(norms), columns = len(others), i, first
        if products.shape[0] != rows or products.shape[1] != columns or upper and rows > columns:
            raise ValueError("Expected a norm for each row and for each column.")
        with nogil:
            for i in range(rows):
                first = i if upper else 0
                active_loops().apply_kernel(
                    &self.function, &products[i, first], columns - first, norms[i], &others[first]
                )

    def rough_error(self, SampleSet samples):
        """About how far a kernel value can be off in a `rough` sum; infinite if there are none."""
        if self.function.type != RBF or samples.indices is not None:
            return np.inf
        largest = samples.norms.max()
        # exp(-gamma d²) is off by float32's rounding of itself, and of the norms that make up d².
        return 1e-7 * (1 + self.function.gamma * largest) if 1e-20 < largest < 1e20 else np.inf

    def weighted_sum(self, SampleSet sources, const double[::1] weights, SampleSet targets,
                     bint rough=False):
        """`weights @ K(sources, targets)`, without holding that matrix; if `rough`, in float32."""
        if self.function.type == LINEAR and sources.indices is None:
            direction = matmul(np.asarray(weights)[None], sources.rows)
            return matmul(targets.rows, direction.T)[:, 0]
        cdef WeightedSum job = WeightedSum()
        cdef int workers = workers_for(sources.cost * len(sources) * len(targets))
        job.function, job.sources, job.targets = self.function, sources.samples, targets.samples
        job.tile = even_block(len(targets), min(KERNEL_TILE, ceil_div(len(targets), workers)), 16)
        if rough and self.function.type == RBF and sources.indices is None:
            job.rough_sources, job.rough_targets = sources.in_float32(), targets.in_float32()
        job.weights = weights
        job.tiles = Scratch(workers, 8 * KERNEL_TILE * job.tile)
        job.out = out = np.zeros(len(targets))
        job.run(ceil_div(len(targets), job.tile), workers, True)
        return out


cdef class KernelMatrix(Job):
    cdef KernelFunction function
    cdef Samples samples
    cdef Matrix out
    cdef Py_ssize_t tile, tiles

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t row = task // self.tiles * self.tile, column = task % self.tiles * self.tile
        if row > column:
            return
        cdef Samples a = subset(self.samples, row, self.tile)
        cdef Samples b = subset(self.samples, column, self.tile)
        kernel_block(&self.function, a, b, block(self.out, row, a.count, column, b.count))


cdef class WeightedSum(Job):
    cdef KernelFunction function
    cdef Samples sources, targets
    cdef Matrix rough_sources, rough_targets
    cdef const double[::1] weights
    cdef double[::1] out
    cdef Py_ssize_t tile
    cdef Scratch tiles

    cdef void run_task(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Samples targets = subset(self.targets, task * self.tile, self.tile), sources
        cdef Py_ssize_t first = 0
        cdef Py_ssize_t step = 2 * KERNEL_TILE if self.rough_sources.data else KERNEL_TILE
        cdef Matrix values
        while first < self.sources.count and not self.should_stop(worker):
            sources = subset(self.sources, first, step)
            if self.rough_sources.data:
                self.add_roughly(first, task * self.tile, <float*>slot(self.tiles, worker))
            else:
                values = dense(slot(self.tiles, worker), FLOAT64, sources.count, targets.count)
                kernel_block(&self.function, sources, targets, values)
                blas().gemv(1, transpose(values), <void*>&self.weights[first], 1, 1,
                            &self.out[task * self.tile], 1)
            first += step

    cdef void add_roughly(self, Py_ssize_t source, Py_ssize_t target, float* memory) noexcept nogil:
        cdef Py_ssize_t features = self.rough_sources.columns, i
        cdef Matrix a = block(self.rough_sources, source, 2 * KERNEL_TILE, 0, features)
        cdef Matrix b = block(self.rough_targets, target, self.tile, 0, features)
        cdef Matrix products = dense(memory, FLOAT32, a.rows, self.tile)
        cdef float[KERNEL_TILE] norms
        cdef float[KERNEL_TILE] sums
        for i in range(self.tile):
            norms[i], sums[i] = self.targets.norms[target + i] if i < b.rows else 0, 0
        if b.rows < self.tile:
            memset(memory, 0, 4 * a.rows * self.tile)
        gemm(1, a, transpose(b), 0, block(products, 0, a.rows, 0, b.rows))
        for i in range(a.rows):
            active_loops().add_rough_rbf(memory + i * self.tile, self.tile, self.function.gamma,
                                         self.sources.norms[source + i], norms,
                                         self.weights[source + i], sums)
        for i in range(b.rows):
            self.out[target + i] += sums[i]
