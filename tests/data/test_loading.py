"""The options of load_faces and iter_faces, and real face sets."""

import hashlib
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image

from facecore.core.threads import get_num_threads
from facecore.data import iter_faces, load_faces, resize_images
from tests.data.files import noise, skipped_names, write_images


@pytest.fixture
def images(tmp_path):
    return write_images(tmp_path, "a/1.png", "a/2.png", "a/3.png", "b/1.png", "b/2.png")


@pytest.mark.parametrize("length", [0, 3, 700])
@pytest.mark.parametrize("name", ["a/0.jpg", "b/9.jpg"])
def test_truncated_file(tmp_path, images, name, length):
    Image.fromarray(noise(0, (64, 64))).save(file := tmp_path / name)
    file.write_bytes(file.read_bytes()[:length])
    with pytest.raises(ValueError, match=file.name):
        load_faces(tmp_path)
    faces = load_faces(tmp_path, on_error="skip")
    assert_array_equal(faces.images, images)
    assert (faces.labels.tolist(), skipped_names(faces)) == (list("aaabb"), {file.name})


def test_mixed_sizes(tmp_path, images):
    Image.fromarray(noise(0, (20, 20))).save(tmp_path / "b/big.png")
    with pytest.raises(ValueError, match=r"big\.png: .*1\.png .*size="):
        load_faces(tmp_path, on_error="skip")
    with pytest.raises(ValueError, match=r"big\.png"):
        list(iter_faces(tmp_path, batch_size=5))
    assert_array_equal(load_faces(tmp_path, size=(6, 5)).images[:5], resize_images(images, (6, 5)))


def test_crop(tmp_path, images):
    assert_array_equal(load_faces(tmp_path, crop=(1, 2, 8, 4)).images, images[:, 1:9, 2:6])
    with pytest.raises(ValueError, match=r"1\.png.*reaches outside"):
        load_faces(tmp_path, crop=(5, 0, 8, 4))


def test_min_images_counts_usable_images(tmp_path, images):
    (tmp_path / "b/3.png").touch()
    faces = load_faces(tmp_path, min_images=3, on_error="skip")
    assert (faces.people, len(faces.skipped)) == (["a"], 3)
    with pytest.raises(ValueError, match="min_images=4"):
        load_faces(tmp_path, min_images=4)


def test_the_same_image_twice(tmp_path, images):
    Image.fromarray(images[0]).save(tmp_path / "b/copy.bmp")
    with pytest.warns(UserWarning, match=r"1\.png and .*copy\.bmp"):
        faces = load_faces(tmp_path)
    assert faces.duplicates == [(faces.paths[0], faces.paths[-1])]


@pytest.mark.parametrize("batch_size", [1, 2, 100])
def test_batches_add_up_to_the_whole(tmp_path, images, batch_size):
    for name in ("README", "a/0.png", "b/8.png", "b/9.png"):
        (tmp_path / name).touch()
    whole = load_faces(tmp_path, on_error="skip")
    batches = list(iter_faces(tmp_path, batch_size=batch_size, on_error="skip"))
    assert all(1 <= len(batch) <= batch_size for batch in batches)
    for name in ("images", "labels", "paths", "skipped"):
        joined = [item for batch in batches for item in getattr(batch, name)]
        assert_array_equal(joined, getattr(whole, name))


def test_full_size_photos_are_not_kept(tmp_path):
    threads, side = get_num_threads(), 400
    for number in range(20 * threads):
        Image.new("L", (side, side), number % 256).save(tmp_path / f"a_{number}.png")
    next(iter_faces(tmp_path, batch_size=1))  # imports would count as memory
    tracemalloc.start()
    count = sum(map(len, iter_faces(tmp_path, size=(8, 8))))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert count == 20 * threads
    assert peak < 5 * threads * side**2


@pytest.mark.parametrize(
    ("option", "value", "error"),
    [
        ("size", 64, TypeError),
        ("size", (0, 4), ValueError),
        ("size", (4.5, 4), TypeError),
        ("size", (10**5, 10**5), ValueError),
        ("crop", (4, 4), ValueError),
        ("detect", "no", ValueError),
        ("pattern", "(", ValueError),
        ("exclude", None, TypeError),
        ("min_images", 0, ValueError),
        ("on_error", "ignore", ValueError),
        ("encoding", "klingon", ValueError),
        ("encoding", 8, TypeError),
    ],
)
def test_bad_options(tmp_path, images, option, value, error):
    with pytest.raises(error, match=option):
        load_faces(tmp_path, **{option: value})


def test_bad_sources(tmp_path):
    with pytest.raises(ValueError, match="no images"):
        load_faces(tmp_path)
    with pytest.raises(FileNotFoundError, match="nowhere"):
        load_faces(tmp_path / "nowhere")
    with pytest.raises(TypeError, match="source"):
        load_faces(np.zeros(3))
    write_images(tmp_path, "one.png")
    with pytest.raises(ValueError, match="single image"):
        load_faces(tmp_path / "one.png")


def test_import_is_cheap():
    code = "import sys, facecore.data; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"PIL", "pooch", "cv2", "scipy.io", "scipy.ndimage", "tqdm"} & set(loaded)


def test_orl(data_folder):
    digest = hashlib.sha256(load_faces(data_folder / "orl").images).hexdigest()
    assert digest == "2e4844a9f4fa4397058f69d6208047170f2e9d399cda18b55c1e8d28f0a83431"


def test_yale_b(data_folder):
    faces = load_faces(data_folder / "yaleb")
    assert (faces.images.shape, len(faces.people)) == ((2414, 192, 168), 38)
