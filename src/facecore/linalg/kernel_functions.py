"""The kernels of `SVC` and `KernelPCA`: their parameters, and their values from dot products."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from facecore._kernels.passes.conversion import copy_rows
from facecore._kernels.passes.means import row_sums
from facecore._kernels.passes.spreads import column_spread
from facecore._kernels.passes.triangle import add_outer_products
from facecore._kernels.products.cross_bytes import cross_product
from facecore._kernels.products.gram import gram_matrix
from facecore._kernels.products.gram_bytes import has_byte_product
from facecore._kernels.products.matmul import matmul
from facecore._kernels.runtime.matrix import Centered
from facecore._kernels.svm.kernel_matrix import KERNELS, Kernel
from facecore.core.validation import (
    Array,
    check_choice,
    check_integer,
    check_number,
    native_blocks,
    result_type,
)

KernelSpec: TypeAlias = tuple[str, float, float, int]  # name, gamma, coef0 and degree

_CACHED_BYTES = 1 << 19


def checked_kernel(name: str, gamma: Any, coef0: Any, degree: Any) -> KernelSpec:
    check_choice("kernel", name, KERNELS)
    return (
        name,
        check_number("gamma", gamma, 0, closed=True),
        check_number("coef0", coef0),
        check_integer("degree", degree, 0, 1000),
    )


def gamma_for(gamma: Any, rows: Array, mean: Array) -> Any:
    """The number that "scale" or "auto" stands for; any other gamma as it is."""
    if not isinstance(gamma, str):
        return gamma
    check_choice("gamma, unless a number,", gamma, ("scale", "auto"))
    variance = 1.0
    if gamma == "scale":
        squares, _, _ = column_spread(Centered(rows, mean))
        variance = squares.mean() / len(rows) + mean.var()  # of all the values together
    return 1 / (rows.shape[1] * variance) if variance else 1.0


@dataclass(frozen=True)
class KernelBasis:
    """Kernel values against fixed rows.

    Products are taken about the rows' mean m, where they lose no digits. The RBF kernel does not
    depend on the origin. For "poly" and "sigmoid" it is moved back afterwards, in float64:

        x.z = (x - m).(z - m) + (x - m).m + (z - m).m + m.m

    "linear" stays about the mean, which is all the same once the matrix is centred.
    """

    kernel: KernelSpec
    rows: Array
    mean: Array

    def own_matrix(self, dtype: Any) -> Array:
        """The upper triangle of the rows' own kernel matrix. Floats are multiplied in `dtype`."""
        products = gram_matrix(self.rows, self.mean, dtype)
        if self._needs_origin:
            shifts, ones = self._shifts(self.rows), np.ones(len(products))
            add_outer_products(products, [shifts, ones], [ones, shifts])
        norms = products.diagonal().copy()
        Kernel(*self.kernel).apply(products, norms, norms, upper=True)
        return products

    def against(self, probes: Array) -> Array:
        """A row for each probe."""
        norms, shifts = self._own_terms
        products = self._products(probes)
        if self._needs_origin:
            products += self._shifts(probes)[:, None] + shifts
        Kernel(*self.kernel).apply(products, self._norms(probes), norms)
        return products

    def _products(self, probes: Array) -> Array:
        """(x - m).(z - m), in float64."""
        if probes.dtype == self.rows.dtype == np.uint8 and has_byte_product():
            # Exactly. By float32 products the row kernel-project takes 2.4 times as long.
            products = cross_product(self.rows, probes)
            products += (128 * self._row_sums - self._own_terms[1])[:, None]
            return np.subtract(products.T, self._shifts(probes)[:, None], order="C")
        dtype = np.promote_types(result_type(probes.dtype), result_type(self.rows.dtype))
        products = matmul(Centered(probes, self.mean), Centered(self.rows, self.mean).T, dtype)
        return products.astype(np.float64, copy=False)

    @cached_property
    def _row_sums(self) -> Array:
        return row_sums(self.rows)

    @property
    def _needs_origin(self) -> bool:
        return self.kernel[0] in ("poly", "sigmoid")

    @cached_property
    def _own_terms(self) -> tuple[Array, Array]:
        return self._norms(self.rows), self._shifts(self.rows)

    def _shifts(self, rows: Array) -> Array:
        """(x - m).m + m.m / 2"""
        along_mean = matmul(Centered(rows, self.mean), self.mean[:, None])[:, 0]
        return along_mean + self.mean @ self.mean / 2

    def _norms(self, rows: Array) -> Array:
        """|x - m|²"""
        blocks = native_blocks(rows, _CACHED_BYTES)
        centered = (copy_rows(Centered(each, self.mean), np.empty(each.shape)) for each in blocks)
        return np.concatenate([np.vecdot(each, each) for each in centered])
