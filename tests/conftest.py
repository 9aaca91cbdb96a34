import os
from pathlib import Path

import pytest
from hypothesis import settings

import facecore as fc
from facecore._kernels.runtime import dispatch
from facecore.photos import yunet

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


@pytest.fixture(scope="session", autouse=True)
def _no_download(tmp_path_factory):
    """Without a folder that holds YuNet, `detect=True` is Haar: no test reaches the network."""
    with pytest.MonkeyPatch.context() as patch:
        if not os.environ.get("FACECORE_MODELS"):
            patch.setenv("FACECORE_MODELS", str(tmp_path_factory.mktemp("models")))
        yield


@pytest.fixture(scope="session")
def yunet_file():
    path = Path(os.environ["FACECORE_MODELS"], yunet.FILE)
    if not path.is_file():
        pytest.skip("FACECORE_MODELS holds no YuNet file")
    return path


@pytest.fixture(scope="session", params=["yunet", "haar"])
def detector(request):
    pytest.importorskip("cv2")
    if request.param == "yunet":
        request.getfixturevalue("yunet_file")
    return request.param
