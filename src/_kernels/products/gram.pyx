"""The Gram and scatter matrices of centred data, with no centred copy of the data.

For n rows X of mean m, write A = X - 1 mᵀ. The Gram matrix is A Aᵀ (n x n), and the scatter matrix
is Aᵀ A (d x d). They share their eigenvalues, and facecore/linalg/principal_axes.py solves the
smaller.

Floats are centred as they are read. Bytes are multiplied as they are, and the small result is
centred afterwards. Doing that in one step would subtract large, nearly equal numbers. So the
origin is first moved to a whole-numbered point among the data, which is exact in float64, and
only the last, short move to the mean is rounded.
"""
import numpy as np

from facecore._kernels.passes.conversion import as_bytes
from facecore._kernels.passes.means import row_sums
from facecore._kernels.passes.triangle import add_outer_products
from facecore._kernels.products.gram_bytes import add_byte_product, has_byte_product
from facecore._kernels.products.gram_floats import add_float_product
from facecore._kernels.products.matmul import matmul
from facecore._kernels.runtime.matrix import Centered

from facecore._kernels.products.tuning cimport SMALLEST_TO_NARROW


def exact_pixels(rows, Py_ssize_t product_size):
    """`rows` as uint8 if they are that in value and the integer product pays, otherwise `rows`.

    Without this, whole images given as float64 take 1.7 times as long (benchmarks.shortcuts).
    """
    if rows.dtype == np.uint8 or product_size < SMALLEST_TO_NARROW:
        return rows
    if as_bytes(rows[:1]) is None:
        return rows
    pixels = as_bytes(rows)
    return rows if pixels is None else pixels


cdef int add_exact_product(out, pixels, bint transposed) except -1:
    """Add (X - offset)(X - 128)ᵀ for X = pixels or its transpose, and return the offset."""
    if has_byte_product():
        add_byte_product(out, pixels.T if transposed else pixels)
        return 0
    # 1,024 products of values within 128 add up to at most 2^24, so float32 is exact.
    shifted = Centered(pixels, np.full(pixels.shape[1], 128.0))
    add_float_product(out, shifted.T if transposed else shifted, np.float32, 1024)
    return 128


def gram_matrix(rows, mean, dtype):
    """The upper triangle of (X - mean)(X - mean)ᵀ, in float64. Floats are multiplied in `dtype`."""
    size = len(rows)
    gram = np.zeros((size, size))
    if rows.dtype != np.uint8:
        add_float_product(gram, Centered(rows, mean), dtype)
        return gram
    offset = add_exact_product(gram, rows, False)
    ones = np.ones(size)

    # P[i, j] = gram[i, j] + shortfall[i] is x[i] . x[j] + f(x[i]) + f(x[j]) for some function f,
    # which cancels when the origin moves to the first row:
    #     (x[i] - x[0]) . (x[j] - x[0]) = P[i, j] - P[0, i] - P[0, j] + P[0, 0]
    shortfall = (128 - offset) * row_sums(rows)
    first = gram[0] + shortfall[0]
    add_outer_products(gram, [shortfall - first, ones], [ones, first[0] - first])

    # Double centring moves the origin of any Gram matrix G, with row means g, to the mean:
    #     (x[i] - m) . (x[j] - m) = G[i, j] - g[i] - g[j] + mean(g)
    above_diagonal = matmul(ones[None], gram)[0]
    right_of_diagonal = matmul(gram, ones[:, None])[:, 0]
    means = (above_diagonal + right_of_diagonal - gram.diagonal()) / size
    add_outer_products(gram, [-means, ones], [ones, means.mean() - means])
    return gram


def add_scatter(scatter, rows, mean, dtype):
    """Add (X - mean)ᵀ(X - mean) to the upper triangle. `mean` must be the mean of the rows."""
    if rows.dtype != np.uint8:
        add_float_product(scatter, Centered(rows, mean).T, dtype)
        return
    count = len(rows)
    offset = add_exact_product(scatter, rows, True)

    # About the whole-numbered origin o, with the column sums s and their excess e = s - n o:
    #     (X - o)ᵀ(X - o) = (X - offset)ᵀ(X - 128) + (s - n offset)(128 - o)ᵀ + (offset - o) eᵀ
    #     (X - m)ᵀ(X - m) = (X - o)ᵀ(X - o) - e eᵀ / n
    origin = np.rint(mean)
    sums = np.rint(mean * count)
    excess = sums - count * origin
    add_outer_products(
        scatter,
        [sums - count * offset, offset - origin, -excess / count],
        [128 - origin, excess, excess],
    )
