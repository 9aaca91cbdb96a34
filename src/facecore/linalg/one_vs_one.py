"""Trains every pair of classes, each by the solver that suits its size."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facecore._kernels.runtime.blas_threads import limit_blas
from facecore._kernels.svm.kernel_matrix import Kernel, SampleSet
from facecore._kernels.svm.small_pairs import solve_small_pairs
from facecore._kernels.svm.working_sets import solve_large_pair
from facecore.core.threads import get_num_threads, parallel_map
from facecore.core.validation import Array
from facecore.linalg.interior_point import near_optimum

# From the SVC fits of `python -m benchmarks sweep`.
# Up to this many samples a class, computing whole kernel blocks beats choosing rows.
_SMALL_CLASS = 400
# Up to this cost of a kernel row, making rows one at a time beats a working set's products (2.8
# times, on "two small classes" in benchmarks.shortcuts). Pairs that run side by side gain no
# threads from those products, so their limit is higher.
_CHEAP_ROW, _CHEAP_ROW_AMONG_PAIRS = 1.5e5, 5e5
# Working sets would hardly shorten the scans of so few samples.
_SHORT_SCAN = 1300
# A linear pair with this many samples a feature goes to interior_point.py, unless SMO ends within
# so many iterations a feature. Without that, the row svc-linear takes 3.9 times as long.
_SAMPLES_A_FEATURE, _TRIAL_ITERATIONS_A_FEATURE = 4, 50
# By default a pair stops after this many iterations a sample, or later while all the pairs together
# would scan no more than so many weights, which takes about a second.
_ITERATIONS_A_SAMPLE = 3000
_SCANNED_WEIGHTS = 2e9


class Solution(NamedTuple):
    """In LIBSVM's layout: a sample's weight against class j is in row j, less 1 past its own."""

    coefficients: Array
    intercepts: Array
    iterations: Array
    converged: Array


@dataclass(frozen=True)
class Trainer:
    kernel: Kernel
    is_convex: bool
    tolerance: float
    max_iterations: int | None
    cache_bytes: float
    shrinking: bool

    def solve(self, samples: SampleSet, sizes: Array, bounds: Array) -> Solution:
        """`samples` and their `bounds` are sorted by class, and `sizes` counts each class."""
        classes, pairs = len(sizes), len(sizes) * (len(sizes) - 1) // 2
        solution = Solution(
            np.empty((classes - 1, len(samples))),
            np.empty(pairs),
            np.empty(pairs, np.intc),
            np.empty(pairs, np.uint8),
        )
        starts = np.concatenate([[0], sizes.cumsum()])
        # The small classes' own kernel blocks are all kept, so they have to fit the cache.
        largest_cached = max(32, self.cache_bytes / (8 * len(samples)))
        is_small = sizes <= min(_SMALL_CLASS, largest_cached)
        if is_small.sum() > 1:
            limit = self._iteration_limit(2 * int(sizes[is_small].max()), pairs)
            solve_small_pairs(
                self.kernel,
                samples,
                starts,
                is_small,
                bounds,
                self.tolerance,
                limit,
                self.shrinking and self.is_convex,
                solution,
            )
        if not is_small.all():
            self._solve_large_pairs(samples, starts, ~is_small, bounds, solution)
        return solution

    def _solve_large_pairs(
        self, samples: SampleSet, starts: Array, is_large: Array, bounds: Array, solution: Solution
    ) -> None:
        firsts, seconds = np.triu_indices(len(is_large), 1)
        pairs = np.flatnonzero(is_large[firsts] | is_large[seconds]).tolist()
        # With few pairs, the threads do better sharing each one.
        at_once = get_num_threads() if len(pairs) >= 2 * get_num_threads() else 1

        def solve(pair: int) -> None:
            first, second = firsts[pair], seconds[pair]
            own = np.arange(starts[first], starts[first + 1])
            other = np.arange(starts[second], starts[second + 1])
            members = samples.take(np.concatenate([own, other])) if len(firsts) > 1 else samples
            weights, *outcome = self._solve_large_pair(
                members,
                np.concatenate([bounds[own], -bounds[other]]),
                len(pairs),
                self._iteration_limit(len(members), len(firsts)),
                self.cache_bytes / at_once,
            )
            solution.coefficients[second - 1, own] = weights[: len(own)]
            solution.coefficients[first, other] = weights[len(own) :]
            solution.intercepts[pair], solution.iterations[pair], solution.converged[pair] = outcome

        if at_once > 1:
            parallel_map(solve, pairs)
        else:
            with limit_blas(1):
                for pair in pairs:
                    solve(pair)

    def _solve_large_pair(
        self, members: SampleSet, signed_bounds: Array, pairs: int, limit: int, cache_bytes: float
    ) -> tuple[Array, float, int, bool]:
        def by_smo(most: int, start: Array | float = 0) -> tuple[Array, float, int, bool]:
            plain = self._plain_iterations(members, pairs, most)
            options = self.tolerance, plain, most, cache_bytes, self.shrinking and self.is_convex
            return solve_large_pair(self.kernel, members, signed_bounds, *options, start)

        features = members.rows.shape[1]
        is_low_rank = self.kernel.is_linear and _SAMPLES_A_FEATURE * features <= len(members)
        trial = _TRIAL_ITERATIONS_A_FEATURE * features
        if not is_low_rank or members.indices is not None or limit <= trial:
            return by_smo(limit)
        reached, _, tried, is_easy = found = by_smo(trial)
        if is_easy:
            return found
        near = near_optimum(members.rows, signed_bounds)
        start = reached if near is None else near
        weights, intercept, iterations, converged = by_smo(limit - tried, start)
        return weights, intercept, tried + iterations, converged

    def _plain_iterations(self, members: SampleSet, pairs: int, limit: int) -> int:
        """An easy problem ends within as many as it has samples, sooner than by working sets."""
        if not self.is_convex:  # the optimum then depends on the path, so keep to LIBSVM's
            return limit
        if members.cost * len(members) > (_CHEAP_ROW_AMONG_PAIRS if pairs >= 4 else _CHEAP_ROW):
            return 0
        return len(members) if len(members) > _SHORT_SCAN else limit

    def _iteration_limit(self, size: int, pairs: int) -> int:
        affordable = int(_SCANNED_WEIGHTS / (pairs * (size + 100)))
        default = max(_ITERATIONS_A_SAMPLE * size, affordable)
        return min(self.max_iterations or default, 2**31 - 1)
