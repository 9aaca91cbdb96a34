from typing import Any

from numpy.typing import NDArray

from facecore._kernels.svm.kernel_matrix import Kernel, SampleSet

def solve_small_pairs(
    kernel: Kernel,
    samples: SampleSet,
    starts: NDArray[Any],
    is_small: NDArray[Any],
    bounds: NDArray[Any],
    tolerance: float,
    max_iterations: int,
    shrinking: bool,
    solution: tuple[NDArray[Any], ...],
) -> None: ...
