"""Times one library's contenders with pytest-benchmark. `python -m benchmarks` runs it for each."""

from functools import lru_cache
from pathlib import Path
from time import sleep

import numpy as np
import pytest
import scipy.linalg  # noqa: F401  (facecore would import it within its first call)
from threadpoolctl import threadpool_info

from benchmarks.memory import first_call

_SECONDS_A_CASE = 1.0


@lru_cache(maxsize=1)
def _inputs(make):
    return make()


def test_contender(benchmark, case, contender, request):
    prepared = case.operation.contenders[contender](*_inputs(case.inputs))
    if prepared is None:
        pytest.skip("not a case for this contender")
    call, answer_of = prepared
    sleep(0.2)  # BLAS threads that made the inputs are still spinning
    result, seconds, megabytes = first_call(call)
    answer = np.asarray(answer_of(result))
    assert answer.size
    del result
    rounds = int(np.clip(_SECONDS_A_CASE / seconds, 1 if seconds > 2 else 3, 300))
    benchmark.pedantic(call, rounds=rounds)
    cores = {each["architecture"] for each in threadpool_info() if "architecture" in each}
    benchmark.extra_info.update(
        case=case.name, contender=contender, mb=megabytes, blas=sorted(cores)
    )
    if folder := request.config.option.answers:
        np.save(Path(folder, f"{case.name} {contender}.npy"), answer)
