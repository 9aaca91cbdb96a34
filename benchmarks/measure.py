"""Times one library's contenders with pytest-benchmark. `python -m benchmarks` runs it for each."""

import ctypes
import re
from functools import lru_cache
from pathlib import Path
from time import perf_counter, sleep

import numpy as np
import pytest
from threadpoolctl import threadpool_info

_SECONDS_A_CASE = 1.0


@lru_cache(maxsize=1)
def _inputs(make):
    return make()


def resident_mb(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def first_call(call):
    """The result, the seconds, and the peak of resident memory above where it began (Linux)."""
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before, start = resident_mb("VmRSS"), perf_counter()
    result = call()
    return result, perf_counter() - start, resident_mb("VmHWM") - before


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
