"""The commands on OpenCV's trainer.yml, whose crops each have a size of their own."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import facecore as fc

cv2 = pytest.importorskip("cv2")


@pytest.fixture
def opencv(run, faces):
    """OpenCV's label and distance for each file in crops/."""
    theirs = cv2.face.LBPHFaceRecognizer_create(1, 8, 3, 3)
    theirs.train(list(faces.images[:24:2]), np.arange(12) // 3)
    theirs.write("trainer.yml")
    Path("crops").mkdir()
    answers = []
    for index, image in enumerate(faces.images[1:24:2]):
        crop = image[index % 5 :, index % 3 :].copy()
        cv2.imwrite(f"crops/{index // 3}_{index}.png", crop)
        answers.append(theirs.predict(crop))
    return answers


def test_identify_gives_opencvs_answers(run, opencv):
    best = [each["candidates"][0] for each in run("identify trainer.yml crops --json").json]
    assert [(each["person"], pytest.approx(each["distance"])) for each in best] == opencv


@pytest.mark.parametrize("source", ["crops", "crops.zip"])
def test_evaluate_takes_a_set_of_mixed_sizes(run, opencv, source):
    shutil.make_archive("crops", "zip", "crops")
    rows = run(f"evaluate {source} --model trainer.yml --answers --json").json
    assert [(row["answer"], pytest.approx(row["distance"])) for row in rows] == opencv


def test_info_gives_no_size(run, opencv):
    assert run("info trainer.yml --json").json["size"] is None


def test_only_a_converted_file_is_changed(run, opencv):
    assert run("enroll trainer.yml crops").refused("from_opencv")
    fc.from_opencv("trainer.yml").save("ours.npz")
    assert run("enroll ours.npz crops").status == 0
    assert {each["distance"] for each in run("identify ours.npz crops --json").json} == {0}
    assert run("enroll ours.npz crops/0_0.png crops/0_1.png --name 9").status == 0
    assert len(fc.load("ours.npz").labels_) == 26
