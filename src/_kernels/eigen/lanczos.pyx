"""The top eigenpairs of a positive semi-definite operator A by block Lanczos.

The method (Golub and Underwood, 1977) needs only products with A. Vectors are rows here. From a
random block Q[1], it builds an orthonormal basis Q of the Krylov space of Q[1], Q[1] A,
Q[1] A², ... by the three-term recurrence

    R = Q[j] A - (its parts along Q[j - 1] and Q[j]),    Q[j + 1] = R, orthonormalised.

An eigenpair (value, s) of the small matrix T = Q A Qᵀ gives the Ritz pair (value, y = s Q), which
approaches a pair of A, the largest first. Its residual needs no further product, because

    y A - value y = (the entries of s for the last block) R.

The run stops when |y A - value y| <= tolerance * value for every wanted pair; A then has an
eigenvalue within that distance of each. Rounding would let converged directions back into the
basis, so every block is also orthogonalised against all of it.
"""
import numpy as np

from facecore._kernels.eigen.dense import dense_eigenpairs
from facecore._kernels.products.matmul import matmul
from facecore._kernels.runtime.blas_threads import limit_blas

from facecore._kernels.eigen.tuning cimport (
    FIRST_CHECK_BLOCKS,
    FIRST_CHECK_PERCENT,
    FIRST_PACE_PERCENT,
    FLAT_CHECK_BLOCKS,
    FLAT_CHECK_PERCENT,
    FLAT_PERCENT,
    LEAST_GROWTH_PERCENT,
    MOST_GROWTH_PERCENT,
    OVERSHOOT_PERCENT,
)

cdef double RESIDUAL_FLOOR = 1e-14  # of the largest value: rounding allows no less
cdef double LOST_SHARE = 1e-15  # of a block's largest squared length: that direction is rounding
# A projection that leaves less of a squared length than this has cancelled digits, and is repeated.
cdef double SAFE_SHARE = 1e-2
cdef double CLUSTER_WIDTH = 1e3  # tolerances, within which Ritz values may be copies of one


def first_check(Py_ssize_t count, Py_ssize_t width):
    """The size of basis at which `count` pairs of a falling spectrum have usually converged."""
    return count * FIRST_CHECK_PERCENT // 100 + FIRST_CHECK_BLOCKS * width


def lanczos_eigenpairs(apply, Py_ssize_t dimension, wanted, double tolerance, Py_ssize_t budget,
                       Py_ssize_t width, bint optional=False):
    """The largest eigenvalues and their vectors, or None if that takes over `budget` vectors.

    `apply(V)` gives V A in float64, for a block of `width` rows. `wanted` is as for
    `dense_eigenpairs`. An `optional` run gives up as soon as the spectrum looks too flat for the
    budget.
    """
    cdef Py_ssize_t count = wanted(np.empty(0))
    cdef Py_ssize_t target = first_check(count, width)
    cdef Py_ssize_t converged, last_size = 0, last_converged = 0
    cdef double pace = FIRST_PACE_PERCENT / 100.0  # vectors for each pair that converges
    cdef KrylovSpace space = KrylovSpace(apply, dimension, min(width, dimension))
    cdef Py_ssize_t if_flat = count * FLAT_CHECK_PERCENT // 100 + FLAT_CHECK_BLOCKS * width
    with limit_blas(1):
        if optional and if_flat > budget and space.is_flat():
            return None
        while min(target, dimension) <= budget:
            space.grow(target)
            values, coordinates = space.ritz_pairs(wanted)
            count = wanted(values)
            if space.size == dimension:  # then T is A itself, turned
                return values, space.vectors(coordinates)

            # The stopping rule.
            allowed = tolerance * values + RESIDUAL_FLOOR * values[0]
            failing = space.residuals(coordinates) > allowed
            converged = np.argmax(failing) if failing.any() else len(values)
            if converged >= count:
                if not may_hide_copies(values, width, tolerance):
                    return values, space.vectors(coordinates)
                return lanczos_eigenpairs(
                    apply, dimension, wanted, tolerance, budget, 4 * width, optional
                )

            if last_size:
                pace = (space.size - last_size) / <double>max(converged - last_converged, 1)
            last_size, last_converged = space.size, converged
            target = max(next_check(space.size, pace * (count - converged)), count)
    return None


cdef Py_ssize_t next_check(Py_ssize_t size, double predicted_growth) noexcept:
    cdef Py_ssize_t growth = <Py_ssize_t>(predicted_growth * OVERSHOOT_PERCENT / 100)
    growth = min(growth, size * MOST_GROWTH_PERCENT // 100)
    return size + max(growth, size * LEAST_GROWTH_PERCENT // 100, 1)


cdef bint may_hide_copies(values, Py_ssize_t width, double tolerance):
    """A block sees at most `width` copies of a value, so that many may stand for more.

    That matters only if a smaller value is wanted too, since the hidden copies would displace it.
    """
    if len(values) <= width:
        return False
    first, last = values[:len(values) - width + 1], values[width - 1:]
    margin = CLUSTER_WIDTH * tolerance * first
    is_cluster = first - last <= margin
    has_smaller = last - values[len(values) - 1] > margin
    return np.any(is_cluster & has_smaller)


cdef class KrylovSpace:
    cdef object apply, random
    cdef object basis  # Q, in its first `size` rows
    cdef object projected  # the upper triangle of T
    cdef object block  # the next one
    cdef object residual_gram  # R Rᵀ / scale²
    cdef Py_ssize_t size, width, dimension
    cdef Py_ssize_t last_block  # its first row
    cdef double scale  # about the norm of A; dividing by it keeps squares within float64

    def __init__(self, apply, Py_ssize_t dimension, Py_ssize_t width):
        self.apply, self.dimension, self.width = apply, dimension, width
        self.random = np.random.default_rng(0)
        self.basis, self.projected = np.empty((0, dimension)), np.empty((0, 0))
        self.block = self.orthonormal(self.noise(width))

    cdef grow(self, Py_ssize_t target):
        """Run the recurrence until the basis has `target` rows, or fills the space."""
        cdef Py_ssize_t start
        self.reserve(min(target + self.width, self.dimension))
        while self.size < min(target, self.dimension):
            start = self.size
            self.size += len(self.block)
            self.basis[start:self.size] = self.block
            residual = self.apply(self.block)
            recent = self.basis[self.last_block:self.size]  # Q[j - 1] and Q[j]
            parts = matmul(recent, residual.T)
            self.projected[self.last_block:self.size, start:self.size] = parts
            self.last_block = start
            self.scale = max(self.scale, np.abs(parts).max(), 1e-300)
            residual -= matmul(parts.T, recent)
            residual /= self.scale
            self.residual_gram = matmul(residual, residual.T)
            if self.size < self.dimension:
                self.block = self.orthonormal(residual)

    cdef bint is_flat(self) except -1:
        """For a random unit q, q A q estimates the mean eigenvalue, and |q A|² the mean square."""
        self.grow(self.width)
        first = self.projected[:self.width, :self.width] / self.scale
        mean = first.trace() / len(first)
        mean_square = (np.square(first).sum() + self.residual_gram.trace()) / len(first)
        return mean * mean > FLAT_PERCENT / 100.0 * mean_square

    cdef ritz_pairs(self, wanted):
        """The top eigenvalues of T, and each one's s as a row."""
        return dense_eigenpairs(self.projected[:self.size, :self.size].copy(), wanted)

    cdef vectors(self, coordinates):
        return matmul(coordinates, self.basis[:self.size])

    cdef residuals(self, coordinates):
        """|y A - value y| for each Ritz pair."""
        last = coordinates[:, self.last_block:]
        squares = (matmul(last, self.residual_gram) * last).sum(axis=1)
        return self.scale * np.sqrt(np.abs(squares))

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
            # If B Bᵀ = U diag(squares) Uᵀ, the rows of Uᵀ B / sqrt(squares) are orthonormal.
            squares, rotation = np.linalg.eigh(matmul(block, block.T))
            largest = max(squares[len(squares) - 1], 1e-40)
            lengths = np.sqrt(np.maximum(squares, LOST_SHARE * largest))
            block = matmul((rotation / lengths).T, block)
            if squares[0] > SAFE_SHARE * max(largest, np.square(inside).sum()):
                return block
            lost = np.count_nonzero(squares < LOST_SHARE * largest)
            block[:lost] += 1e-9 / self.dimension * self.noise(lost)

    cdef noise(self, Py_ssize_t rows):
        return self.random.random((rows, self.dimension)) - 0.5

    cdef reserve(self, Py_ssize_t capacity):
        if capacity > len(self.basis):
            basis, projected = np.empty((capacity, self.dimension)), np.zeros((capacity, capacity))
            basis[:self.size] = self.basis[:self.size]
            projected[:self.size, :self.size] = self.projected[:self.size, :self.size]
            self.basis, self.projected = basis, projected
