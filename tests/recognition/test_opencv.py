import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

import facecore as fc

MAKERS = [cv2.face.EigenFaceRecognizer_create, cv2.face.FisherFaceRecognizer_create]


def written(recognizer, faces, path):
    labels = 7 * np.unique(faces.labels, return_inverse=True)[1].astype(np.int32) - 3
    recognizer.train(list(faces.images), labels)
    recognizer.write(str(path))
    return path


@pytest.mark.parametrize("suffix", ["yml", "xml"])
@pytest.mark.parametrize("components", [0, 1, 5])
@pytest.mark.parametrize("make", MAKERS)
def test_same_labels_and_distances(make, components, suffix, faces, tmp_path):
    (train, test), theirs = faces.split(4), make(components)
    imported = fc.from_opencv(written(theirs, train, tmp_path / f"model.{suffix}"), size=faces.size)
    imported.save(tmp_path / "ours")
    ours = fc.load(tmp_path / "ours")
    labels, distances = zip(*map(theirs.predict, test.images), strict=True)
    assert ours.predict(test).tolist() == list(labels)
    assert_allclose([match.distance for match in ours.identify(test)], distances, 1e-5, 1e-3)
    assert ours.enroll(test.images[:1], 999).identify(test.images[:1])[0].label == 999


def test_the_files_threshold_is_kept(faces, tmp_path):
    (train, test), theirs = faces.split(4), MAKERS[0]()
    written(theirs, train, tmp_path / "model.yml")
    theirs.setThreshold(np.median([theirs.predict(image)[1] for image in test.images]))
    ours = fc.from_opencv(written(theirs, train, tmp_path / "model.yml"), size=faces.size)
    labels = [theirs.predict(image)[0] for image in test.images]
    assert [match.label for match in ours.identify(test)] == [
        None if i == -1 else i for i in labels
    ]


@pytest.mark.parametrize("make", MAKERS)
def test_without_one_strangers_are_still_refused(make, orl, tmp_path):
    train, test = orl[:300].split(5)
    ours = fc.from_opencv(written(make(), train, tmp_path / "model.yml"), size=orl.size)
    assert sum(match.label is not None for match in ours.identify(orl[300:])) <= 3
    assert sum(match.label is not None for match in ours.identify(test)) >= 15


def test_errors(faces, tmp_path):
    path = written(MAKERS[0](), faces, tmp_path / "model.yml")
    with pytest.raises(ValueError, match="1,280 pixels"):
        fc.from_opencv(path, size=(9, 9))
    for content in (path.read_bytes()[:5000], b"", b"hello"):
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"model\.yml is not a whole"):
            fc.from_opencv(path, size=faces.size)
    with pytest.raises(ValueError, match=r"size=\(height, width\)"):
        fc.from_opencv(written(MAKERS[0](), faces[:12], path))
    with pytest.raises(FileNotFoundError):
        fc.from_opencv(tmp_path / "missing.yml", size=faces.size)


def crops(images, seed):
    """Each of a size of its own, and with a flat patch, where only rounding decides the bits."""
    margins = np.random.default_rng(seed).integers(1, 6, (len(images), 4))
    cut = [image[a:-b, c:-d].copy() for image, (a, b, c, d) in zip(images, margins, strict=True)]
    for image in cut:
        image[:7, :7] = image[0, 0]
    return cut


@pytest.mark.parametrize(
    ("options", "suffix"), [((), "yml"), ((2, 8, 3, 5), "xml"), ((3, 5, 2, 2), "yml.gz")]
)
def test_lbph_takes_crops_of_any_size(options, suffix, faces, tmp_path):
    (train, test), theirs = faces[:36].split(3), cv2.face.LBPHFaceRecognizer_create(*options)
    theirs.train(crops(train.images, 0), np.arange(18) // 3 * 7)
    theirs.write(str(tmp_path / f"trainer.{suffix}"))
    fc.from_opencv(tmp_path / f"trainer.{suffix}").save(tmp_path / "ours")
    ours, probes = fc.load(tmp_path / "ours"), crops(test.images, 1)
    theirs.update(probes[:2], np.array([99, 99]))
    ours.enroll(probes[:2], 99)
    labels, distances = zip(*map(theirs.predict, probes), strict=True)
    assert ours.predict(probes).tolist() == list(labels)
    assert_allclose([match.distance for match in ours.identify(probes)], distances, 1e-6)
    cv2.imwrite(str(tmp_path / "probe.png"), probes[5])
    for form in (probes[5], tmp_path / "probe.png", np.dstack([probes[5]] * 3)):
        assert ours.identify(form)[0].distance == pytest.approx(distances[5], rel=1e-6)
    with pytest.raises(fc.InputError, match=r"image 1.*at least"):
        ours.predict([probes[0], probes[0][:5, :5]])


def test_lbph_keeps_its_threshold_and_can_be_given_a_size(faces, tmp_path):
    (train, test), theirs = faces.split(2), cv2.face.LBPHFaceRecognizer_create(1, 8, 3, 3)
    written(theirs, train, tmp_path / "trainer.yml")
    theirs.setThreshold(np.median([theirs.predict(image)[1] for image in test.images]))
    path = written(theirs, train, tmp_path / "trainer.yml")
    expected = [theirs.predict(image)[0] for image in test.images]
    for ours in (fc.from_opencv(path), fc.from_opencv(path, size=faces.size)):
        assert [-1 if m.label is None else m.label for m in ours.identify(test)] == expected
    assert ours.prepare(np.kron(test.images[0], np.ones((2, 2), np.uint8))).shape[1:] == faces.size


def test_lbph_without_a_threshold_refuses_strangers(orl, tmp_path):
    train, test = orl[:200].split(3)
    theirs = cv2.face.LBPHFaceRecognizer_create()
    ours = fc.from_opencv(written(theirs, train, tmp_path / "trainer.yml"))
    assert sum(match.label is not None for match in ours.identify(orl[300:])) <= 3
    assert sum(match.label is not None for match in ours.identify(test)) >= 50
