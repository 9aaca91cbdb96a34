from typing import Any

from numpy.typing import NDArray

from facecore._kernels.svm.kernel_matrix import Kernel, SampleSet

def solve_large_pair(
    kernel: Kernel,
    samples: SampleSet,
    signed_bounds: NDArray[Any],
    tolerance: float,
    plain_iterations: int,
    max_iterations: int,
    cache_bytes: float,
    shrinking: bool,
    start: NDArray[Any] | float = 0,
) -> tuple[NDArray[Any], float, int, bool]: ...
