from typing import Any

from numpy.typing import NDArray

from facecore._kernels.svm.kernel_matrix import Kernel, SampleSet

def decide(
    kernel: Kernel,
    probes: SampleSet,
    support: SampleSet,
    starts: NDArray[Any],
    coefficients: NDArray[Any],
    intercepts: NDArray[Any],
    by_pair: bool,
) -> NDArray[Any]: ...
