"""The Gram and scatter matrices of centred data, with no centred copy of the data.

Bytes are multiplied as they are, and the small result is centred afterwards. That is first done
about a whole-numbered origin near the data, which is exact in float64, so no cancellation remains
for the last, fractional step.
"""
import numpy as np

from facecore._kernels.passes.conversion import as_bytes
from facecore._kernels.passes.means import row_sums
from facecore._kernels.passes.triangle import add_outer_products
from facecore._kernels.products.gram_bytes import add_byte_product, has_byte_product
from facecore._kernels.products.gram_floats import add_float_product
from facecore._kernels.products.matmul import matmul
from facecore._kernels.runtime.matrix import Centered

# Below this size the product costs too little to be worth looking for whole numbers.
cdef Py_ssize_t NARROWING_SIZE = 128


def exact_pixels(rows, Py_ssize_t product_size):
    """`rows` as uint8 if they are that in value and the integer product pays, otherwise `rows`."""
    if rows.dtype == np.uint8 or product_size < NARROWING_SIZE or as_bytes(rows[:1]) is None:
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
    gram, ones = np.zeros((size, size)), np.ones(size)
    if rows.dtype != np.uint8:
        add_float_product(gram, Centered(rows, mean), dtype)
        return gram
    shortfall = (128 - add_exact_product(gram, rows, False)) * row_sums(rows)
    first = gram[0] + shortfall[0]
    add_outer_products(gram, [shortfall - first, ones], [ones, first[0] - first])
    above, beside = matmul(ones[None], gram)[0], matmul(gram, ones[:, None])[:, 0]
    means = (above + beside - gram.diagonal()) / size
    add_outer_products(gram, [-means, ones], [ones, means.mean() - means])
    return gram


def add_scatter(scatter, rows, mean, dtype):
    """Add (X - mean)ᵀ(X - mean) to the upper triangle. `mean` must be the mean of the rows."""
    if rows.dtype != np.uint8:
        add_float_product(scatter, Centered(rows, mean).T, dtype)
        return
    count, offset = len(rows), add_exact_product(scatter, rows, True)
    origin, sums = np.rint(mean), np.rint(mean * count)
    excess = sums - count * origin
    add_outer_products(
        scatter,
        [sums - count * offset, offset - origin, -excess / count],
        [128 - origin, excess, excess],
    )
