from typing import Any

from numpy.typing import NDArray

from facecore._kernels.svm.kernel_matrix import Kernel, SampleSet

def tally_leaders(
    kernel: Kernel,
    probes: SampleSet,
    support: SampleSet,
    starts: NDArray[Any],
    coefficients: NDArray[Any],
    intercepts: NDArray[Any],
) -> NDArray[Any]: ...
