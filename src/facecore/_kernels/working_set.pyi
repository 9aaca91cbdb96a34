from typing import Any

from numpy.typing import NDArray

from facecore._kernels.kernel_matrix import Kernel, SampleSet

PLAIN_SMO_LIMIT: int

def solve_by_plain_smo(
    kernel: Kernel,
    samples: SampleSet,
    signed_bounds: NDArray[Any],
    tolerance: float,
    max_iterations: int,
    cache_bytes: float,
    shrinking: bool,
) -> tuple[NDArray[Any], float, int, bool]: ...
def solve_by_working_sets(
    kernel: Kernel,
    samples: SampleSet,
    signed_bounds: NDArray[Any],
    tolerance: float,
    max_iterations: int,
    cache_bytes: float,
    shrinking: bool,
) -> tuple[NDArray[Any], float, int, bool]: ...
