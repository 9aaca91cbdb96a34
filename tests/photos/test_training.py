import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import facecore as fc
from facecore.photos.shapes import MESH_VERTICES
from facecore.photos.training.__main__ import main

pytest.importorskip("cv2")


@pytest.fixture
def photos(tmp_path, monkeypatch):
    """Drawn people, with the shipped landmarks in place of MediaPipe's."""
    monkeypatch.chdir(tmp_path)
    faces = fc.make_faces(people=8, shots=3, size=(112, 112))
    for index, (image, label) in enumerate(zip(faces.images, faces.labels, strict=True)):
        (tmp_path / "lfw" / label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(f"lfw/{label}/{index:02}.jpg")
    mesh = np.zeros((len(faces), 478, 2))
    mesh[:, MESH_VERTICES] = fc.pretrained_embedding().landmarks_.transform(faces.images)
    np.save("lfw-mesh.npy", mesh)
    return faces


@pytest.mark.slow
def test_the_command_gives_weights_that_a_recognizer_takes(photos, yunet_file):
    CliRunner().invoke(main, "lfw weights.npz", catch_exceptions=False)
    steps = [fc.Frozen(fc.load("weights.npz")), fc.NearestTemplate("cosine")]
    train, test = photos.split(2)
    model = fc.Recognizer(steps, detect="yunet").fit(train.images, train.labels)
    assert model.score(test.images, test.labels) > 0.8


def test_the_labels_of_other_photos_are_refused(photos, yunet_file):
    np.save("lfw-mesh.npy", np.zeros((3, 478, 2)))
    assert "other photos" in CliRunner().invoke(main, "lfw weights.npz").output
