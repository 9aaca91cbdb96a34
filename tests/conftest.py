import os
from pathlib import Path

import pytest
from hypothesis import settings

import facecore as fc
from facecore._kernels.runtime import dispatch

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data_folder():
    if not os.environ.get("FACECORE_DATA"):
        pytest.skip("FACECORE_DATA is not set")
    return Path(os.environ["FACECORE_DATA"])


@pytest.fixture(scope="session")
def orl(data_folder):
    return fc.load_faces(data_folder / "orl")


@pytest.fixture(scope="session")
def faces():
    return fc.make_faces(people=12, shots=6, size=(40, 32))


@pytest.fixture(scope="module", params=dispatch.supported_levels())
def level(request):
    """Runs a test at every instruction set that this processor has."""
    before = dispatch.get_level()
    dispatch.set_level(request.param)
    yield request.param
    dispatch.set_level(before)


@pytest.fixture
def set_threads():
    yield fc.set_num_threads
    fc.set_num_threads()
