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
    with pytest.raises(ValueError, match=r"fc\.lbph"):
        fc.from_opencv(
            written(cv2.face.LBPHFaceRecognizer_create(), faces[:2], path), size=faces.size
        )
    with pytest.raises(FileNotFoundError):
        fc.from_opencv(tmp_path / "missing.yml", size=faces.size)
