import contextlib
import json
import os
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import Normalizer

import facecore as fc
from facecore.core import model_file

VERSION_1 = Path(__file__).parent / "version-1"
VERSION_2 = Path(__file__).parent / "version-2"


@pytest.fixture
def saved(faces, tmp_path):
    path = tmp_path / "people.model"
    fc.eigenfaces(5).fit(faces).save(path)
    return path


def parts_of(path):
    with np.load(path) as file:
        arrays = dict(file)
    return json.loads(arrays.pop("header").tobytes()), arrays


def write_parts(path, header, arrays):
    with path.open("wb") as file:
        np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    return path


@pytest.mark.parametrize("name", ["default", "fisherfaces", "svm", "frozen"])
def test_version_2_files_open_and_answer_as_they_did(name, level):
    expected = json.loads((VERSION_2 / "answers.json").read_text("utf-8"))[name]
    model = fc.load(VERSION_2 / f"{name}.npz")
    matches = model.identify(np.load(VERSION_1 / "probes.npy"))
    assert [match.label for match in matches] == expected["labels"]
    assert_allclose([match.distance for match in matches], expected["distances"], 5e-3, 1e-3)
    assert model.threshold_ == pytest.approx(expected["threshold"])


def test_the_file_is_at_exactly_that_path_and_alone(saved):
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize("length", [0, 3, 200, -300, -1])
def test_a_file_cut_short_is_refused(saved, length):
    saved.write_bytes(saved.read_bytes()[:length])
    with pytest.raises(ValueError, match=r"people\.model is damaged"):
        fc.load(saved)


def test_a_flipped_bit_is_refused_or_harmless(tmp_path):
    path, rows = tmp_path / "model", np.eye(3)
    model = fc.Scaler().fit(rows)
    model.save(path)
    content, refusals = path.read_bytes(), 0
    for position in range(len(content)):
        damaged = bytearray(content)
        damaged[position] ^= 1 << position % 8
        path.write_bytes(damaged)
        try:
            loaded = fc.load(path)
        except ValueError:
            refusals += 1
        else:
            assert_array_equal(loaded.transform(rows), model.transform(rows))
    assert refusals > len(content) / 2


def test_a_newer_version_asks_for_an_upgrade(saved):
    header, arrays = parts_of(saved)
    with pytest.raises(ValueError, match=r"version 3.*Upgrade"):
        fc.load(write_parts(saved, header | {"version": 3}, arrays))


class Marker:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_pickle_never_runs(saved, tmp_path):
    marker = Marker(tmp_path / "ran")
    header, arrays = parts_of(saved)
    with pytest.raises(ValueError, match="pickle"):
        fc.load(write_parts(saved, header, arrays | {"0": np.array([marker])}))
    saved.write_bytes(pickle.dumps(marker))
    with pytest.raises(ValueError, match="not a facecore model"):
        fc.load(saved)
    assert not marker.path.exists()


def test_oversized_content_is_refused(saved):
    header, arrays = parts_of(saved)
    with pytest.raises(ValueError, match="limit of 16 MiB"):
        fc.load(write_parts(saved, header | {"pad": " " * model_file.MAX_HEADER_BYTES}, arrays))
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("header.npy", bytes(1 << 24))
    with pytest.raises(ValueError, match="compressed"):
        fc.load(saved)


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_model_whole(saved, faces, failure, monkeypatch):
    def fail(descriptor):
        raise failure

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(failure)):
        fc.lbph().fit(faces).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.skipif(os.name != "posix", reason="needs links and permission bits")
def test_saving_again_keeps_links_and_permissions(saved, faces):
    saved.chmod(0o600)
    link = saved.with_name("link")
    link.symlink_to(saved)
    fc.lbph().fit(faces).save(link)
    assert "lbp" in fc.load(saved).named_steps_
    assert saved.stat().st_mode & 0o777 == 0o600


def test_what_cannot_be_saved_or_found(faces, tmp_path):
    with pytest.raises(fc.NotFittedError):
        fc.PCA().save(tmp_path / "model")
    with pytest.raises(TypeError, match="Normalizer cannot be saved"):
        fc.Recognizer([Normalizer(), fc.NearestTemplate()]).fit(faces).save(tmp_path / "model")
    with pytest.raises(FileNotFoundError, match="create the folder"):
        fc.lbph().fit(faces).save(tmp_path / "missing" / "model")
    with pytest.raises(FileNotFoundError):
        fc.load(tmp_path / "model")


def places(node):
    """Every (container, key) in a header."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], (dict, list)):
            yield from places(node[key])


ODD_VALUES = [
    None,
    -1,
    0,
    1,
    3,
    10**9,
    10**30,
    0.5,
    "precomputed",
    "PCA",
    [],
    {},
    [1, 1],
    {"array": "3"},
]
ARRAY_CHANGES = [
    lambda array: array[:-1],
    lambda array: array[..., :-1],
    lambda array: array[:0],
    lambda array: array[None],
    lambda array: array.T.copy(),
    lambda array: array[::-1],
    lambda array: np.zeros(array.shape, np.float32),
    lambda array: np.zeros(array.shape, np.float16),
    lambda array: np.full(array.shape, np.nan),
    lambda array: np.full(array.shape, 1e300),
    lambda array: np.full(array.shape, 2**31 - 1, np.int32),
    lambda array: np.full(array.shape, -1),
    lambda array: np.full(array.shape, "x"),
]


@pytest.mark.large
@settings(max_examples=int(os.environ.get("FACECORE_FUZZ", "400")))
@given(name=st.sampled_from(["default", "fisherfaces", "svm"]), data=st.data())
def test_any_well_formed_file_gives_a_result_or_a_clear_error(tmp_path_factory, name, data):
    header, arrays = parts_of(data.draw(st.sampled_from([VERSION_1, VERSION_2])) / f"{name}.npz")
    if data.draw(st.booleans()):
        node, key = data.draw(st.sampled_from(list(places(header))))
        node[key] = data.draw(st.sampled_from(ODD_VALUES))
    else:
        key = data.draw(st.sampled_from(sorted(arrays)))
        arrays[key] = np.ascontiguousarray(data.draw(st.sampled_from(ARRAY_CHANGES))(arrays[key]))
    path = write_parts(tmp_path_factory.getbasetemp() / "fuzzed", header, arrays)
    probes = np.load(VERSION_1 / "probes.npy")
    with contextlib.suppress(ValueError, TypeError), np.errstate(all="ignore"):
        assert len(fc.load(path).identify(probes, top=2)) == len(probes)
