"""The top eigenpairs of a positive semi-definite operator by block Lanczos.

Every block is orthogonalised against the whole basis, and the run stops on the residuals of the
Ritz pairs. Vectors are rows throughout.
"""
import numpy as np

from facecore._kernels.eigen.dense import dense_eigenpairs
from facecore._kernels.products.matmul import matmul
from facecore._kernels.runtime.blas_threads import limit_blas


cdef class KrylovSpace:
    cdef object apply, random
    cdef object basis, projected  # `projected` is basis A basisᵀ, upper triangle only
    cdef object block, overlaps  # the next block, and the Gram matrix of the last residual
    cdef Py_ssize_t size, width, previous, dimension
    cdef double scale

    def __init__(self, apply, Py_ssize_t dimension, Py_ssize_t width):
        self.apply, self.dimension, self.width = apply, dimension, width
        self.random = np.random.default_rng(0)
        self.basis, self.projected = np.empty((0, dimension)), np.empty((0, 0))
        self.block = self.orthonormal(self.noise(width))

    cdef noise(self, Py_ssize_t rows):
        return self.random.random((rows, self.dimension)) - 0.5

    cdef orthonormal(self, block):
        """Rows that are orthonormal, and orthogonal to the basis, spanning at least `block`.

        Where the space has become invariant, the lost directions are made up from noise.
        """
        cdef Py_ssize_t room = self.dimension - self.size
        if room < len(block):
            block = self.noise(room)
        basis = self.basis[:self.size]
        while True:
            inside = matmul(block, basis.T)
            block -= matmul(inside, basis)
            weights, rotation = np.linalg.eigh(matmul(block, block.T))
            largest = max(weights[len(weights) - 1], 1e-40)
            block = matmul((rotation / np.sqrt(np.maximum(weights, 1e-15 * largest))).T, block)
            # Only a step that shrank no direction much leaves the result orthogonal.
            if weights[0] > 1e-2 * max(largest, np.square(inside).sum()):
                return block
            lost = np.count_nonzero(weights < 1e-15 * largest)
            block[:lost] += 1e-9 / self.dimension * self.noise(lost)

    cdef grow(self, Py_ssize_t target):
        cdef Py_ssize_t capacity = min(target + self.width, self.dimension), start
        if capacity > len(self.basis):
            basis, projected = np.empty((capacity, self.dimension)), np.zeros((capacity, capacity))
            basis[:self.size] = self.basis[:self.size]
            projected[:self.size, :self.size] = self.projected[:self.size, :self.size]
            self.basis, self.projected = basis, projected
        while self.size < min(target, self.dimension):
            start, self.size = self.size, self.size + len(self.block)
            self.basis[start:self.size] = self.block
            image = self.apply(self.block)
            # The three-term recurrence: in exact arithmetic the rest of the basis has no part.
            recent = self.basis[self.previous:self.size]
            coupling = matmul(recent, image.T)
            self.projected[self.previous:self.size, start:self.size] = coupling
            self.scale = max(self.scale, np.abs(coupling).max(), 1e-300)
            image -= matmul(coupling.T, recent)
            image /= self.scale
            self.previous, self.overlaps = start, matmul(image, image.T)
            if self.size < self.dimension:
                self.block = self.orthonormal(image)

    cdef bint is_flat(self) except -1:
        """Whether the eigenvalues' squared mean nears their mean square, going by a first block."""
        self.grow(self.width)
        own = self.projected[:self.width, :self.width] / self.scale
        mean_square = (np.square(own).sum() + self.overlaps.trace()) / len(own)
        return (own.trace() / len(own)) ** 2 > 0.3 * mean_square

    cdef residuals(self, coordinates):
        if self.size == self.dimension:
            return np.zeros(len(coordinates))
        last = coordinates[:, self.previous:]
        return self.scale * np.sqrt(np.abs((matmul(last, self.overlaps) * last).sum(axis=1)))


cdef bint may_hide_copies(values, Py_ssize_t width, double tolerance):
    """A block sees at most `width` copies of a value, so that many may stand for more."""
    if len(values) <= width:
        return False
    first, last = values[:len(values) - width + 1], values[width - 1:]
    margin = 1e3 * tolerance * first
    return np.any((first - last <= margin) & (last - values[len(values) - 1] > margin))


def lanczos_eigenpairs(apply, Py_ssize_t dimension, wanted, double tolerance,
                       Py_ssize_t budget, Py_ssize_t width, bint optional=False):
    """The largest eigenvalues and their vectors, or None if that takes over `budget` vectors.

    `apply(V)` gives V A in float64. `wanted` is as for `dense_eigenpairs`. A pair has converged
    when its residual is under `tolerance` times its value. An `optional` run gives up as soon as
    the spectrum looks too flat for the budget.
    """
    cdef KrylovSpace space = KrylovSpace(apply, dimension, min(width, dimension))
    cdef Py_ssize_t count = wanted(np.empty(0)), converged, last_size = 0, last_converged = 0
    cdef Py_ssize_t target = <Py_ssize_t>(2.2 * count) + 8 * width
    if min(target, dimension) > 0.7 * budget:  # no room to go on after the first check
        return None
    with limit_blas(1):
        # Measured on noise, which takes five times the steps of a falling spectrum.
        if optional and 4.5 * count + 45 * width > budget and space.is_flat():
            return None
        while min(target, dimension) <= budget:
            space.grow(target)
            values, coordinates = dense_eigenpairs(
                space.projected[:space.size, :space.size].copy(), wanted
            )
            count = wanted(values)
            failing = space.residuals(coordinates) > tolerance * values + 1e-14 * values[0]
            converged = np.argmax(failing) if failing.any() else len(values)
            if converged >= count or space.size == dimension:
                if space.size < dimension and may_hide_copies(values, width, tolerance):
                    return lanczos_eigenpairs(
                        apply, dimension, wanted, tolerance, budget, 4 * width, optional
                    )
                return values, matmul(coordinates, space.basis[:space.size])
            # Solving the projected problem is dear, so aim past the size that progress predicts.
            pace = 2.0 if not last_size else (
                (space.size - last_size) / <double>max(converged - last_converged, 1)
            )
            last_size, last_converged = space.size, converged
            more = min(<Py_ssize_t>(1.1 * pace * (count - converged)), space.size // 2)
            target = max(space.size + max(more, space.size // 8), count)
    return None
