import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from sklearn.metrics import roc_curve

import facecore as fc
from tests.photos.scenes import portrait

# Two folds of four people; s9 to s12 are in no pair.
LINES = [
    line
    for first in (1, 5)
    for line in (
        *(f"s{first + step}\t1\t{2 + step}" for step in range(4)),
        *(f"s{first + step}\t2\ts{first + (step + 1) % 4}\t3" for step in range(4)),
    )
]
GOOD = "\n".join(["2\t4", *LINES])


@pytest.fixture(scope="module")
def folder(faces, tmp_path_factory):
    root = tmp_path_factory.mktemp("pairs")
    for row, (image, label) in enumerate(zip(faces.images, faces.labels, strict=True)):
        (root / label).mkdir(exist_ok=True)
        Image.fromarray(image).save(root / label / f"{label}_{row % 6 + 1:04}.png")
    return root


@pytest.fixture
def evaluate(folder, tmp_path):
    def evaluate(model, text=GOOD, folder=folder):
        (tmp_path / "pairs.txt").write_bytes(text.encode())
        return fc.evaluate_pairs(model, tmp_path / "pairs.txt", folder)

    return evaluate


def test_each_fold_is_measured_on_the_axes_of_other_people(evaluate, faces):
    model = fc.eigenfaces(10)
    result = evaluate(model)
    assert not hasattr(model, "crop_")
    images = faces.images.reshape(12, 6, 40, 32)
    for fold in (0, 1):
        own = np.arange(4) + 4 * fold
        pca = fc.PCA(10).fit(np.delete(images, own, axis=0).reshape(-1, 40, 32))
        first = np.concatenate([images[own, 0], images[own, 1]])
        second = np.concatenate([images[own, 1 + np.arange(4)], images[np.roll(own, -1), 2]])
        expected = np.linalg.norm(pca.transform(first) - pca.transform(second), axis=1)
        assert_allclose(result.distances[result.folds == fold], expected, 1e-4)


def test_a_folds_threshold_comes_from_the_others(evaluate):
    result = evaluate(fc.Recognizer([fc.NearestTemplate()]))
    for fold in (0, 1):
        own = result.folds == fold
        false, true, levels = roc_curve(
            result.same[~own], -result.distances[~own], drop_intermediate=False
        )
        best = np.argmax(true - false)
        judged = result.distances[own] <= -levels[best : best + 2].mean()
        assert result.accuracies[fold] == np.mean(judged == result.same[own])
    assert result.accuracy == result.accuracies.mean()
    assert result.deviation == pytest.approx(np.std(result.accuracies, ddof=1))


@pytest.mark.parametrize(
    "text",
    [
        GOOD.replace("\t", " "),
        "\ufeff" + GOOD.replace("\n", "\r\n\r\n"),
        GOOD.replace("\t", ","),
        f"Our pairs of 2027\n# two folds\n{GOOD}",
        re.sub(r"\w+", r'"\g<0>"', GOOD),
        re.sub(r"\t\d+", r"\g<0>.0", GOOD).replace("\t", ";"),
    ],
)
def test_a_list_as_people_save_it(evaluate, text):
    assert_allclose(evaluate(fc.lbph(), text).distances, evaluate(fc.lbph()).distances)


def test_a_list_without_folds(evaluate):
    assert len(evaluate(fc.eigenfaces(5), "\n".join(["8", *LINES])).accuracies) == 10


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no pairs"),
        ("s1 one two\ns1 1 2", "Line 1 is not a pair"),
        ("s1 1 2\ns1 one two", "Line 2 is not a pair"),
        ("s1 1 2\ns1 1 s2 9", "Line 2 asks for image 9 of s2"),
        ("s1 1 2", "only one kind"),
        (GOOD.replace("2\t4", "3\t4", 1), "promises 3 folds"),
    ],
)
def test_a_bad_list_is_named(evaluate, text, words):
    with pytest.raises(fc.InputError, match=f"pairs.txt: .*{words}"):
        evaluate(fc.lbph(), text)


@pytest.fixture
def photos(tmp_path):
    pytest.importorskip("cv2")
    (tmp_path / "photos").mkdir()
    for index in range(12):
        name = f"photos/{'abcd'[index // 3]}_{index % 3 + 1}.png"
        Image.fromarray(portrait(index) * (index != 5)).save(tmp_path / name)
    return tmp_path / "photos"


def test_a_pair_without_a_face_is_wrong(evaluate, photos):
    result = evaluate(fc.Recognizer(detect="haar"), "a 1 2\nb 1 2\na 1 b 1\na 2 b 3", photos)
    assert (result.refused, result.accuracies[3]) == (1, 0)
    expected = fc.compare(photos / "a_1.png", photos / "b_1.png", detector="haar").distance
    assert result.distances[2] == pytest.approx(expected, abs=1e-4)


def test_weights_that_know_the_people_are_learned_again(evaluate, photos):
    faces = fc.load_faces(photos, detect="haar", on_error="skip")

    def distances(names, seen):
        embedding = fc.FaceEmbedding(views=[(fc.HOG(2), 1.5, 18, 3)])
        embedding.fit(faces.images[seen], names[seen])
        model = fc.Recognizer([fc.Frozen(embedding), fc.NearestTemplate()], detect="haar")
        return evaluate(model, "a 1 2\na 1 b 1", photos).distances

    others = ~np.isin(faces.labels, ["a", "b"])
    assert_allclose(
        distances(faces.labels, slice(None)), distances(faces.labels, others), atol=1e-3
    )
