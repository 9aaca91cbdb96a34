import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV

import facecore as fc
from tests.reference import assert_close, blobs, random_rows

NAMES = ["Zoë", 10**18, -1, *"abcdefghi"]


@pytest.fixture
def model(recipe, faces):
    return recipe().fit(faces.images, np.repeat(np.array(NAMES, object), 6))


def test_enrolled_images_are_named_at_distance_zero(model, faces):
    matches = model.identify(faces.images[::6])
    assert [match.label for match in matches] == NAMES
    assert max(match.distance for match in matches) < 1e-4 * model.threshold_


def test_noise_and_blanks_get_no_name_whatever_the_threshold(model, faces):
    blanks = np.uint8([0, 128, 255])[:, None, None] * np.ones(faces.size, np.uint8)
    junk = np.concatenate([blanks, random_rows((9, *faces.size), np.uint8)])
    model.set_params(threshold=1e30)
    assert [match.label for match in model.identify(junk)] == [None] * 12
    assert not model.verify(junk, "Zoë").any()
    assert len(model.predict(junk)) == 12


def test_candidates_are_distinct_people_led_by_the_prediction(model, faces):
    model.enroll(np.repeat(faces.images[:1], 10, axis=0), "Zoë")
    probes = faces.images[:, ::-1]
    for top in (5, 99):
        matches = model.identify(probes, top)
        assert {len({each.label for each in match.candidates}) for match in matches} == {
            min(top, 12)
        }
        assert [match.candidates[0].label for match in matches] == model.predict(probes).tolist()
    label, distance = matches[0].candidates[3]
    to_templates = model.gallery_.distances(model.transform(probes[:1]))[0]
    assert distance == pytest.approx(to_templates[model.gallery_.owned_by(label)].min(), 1e-4)


def test_no_probes_and_too_many_names(model):
    assert model.identify([]) == []
    with pytest.raises(TypeError, match="one label at a time"):
        model.remove(["a", "b"])


def test_one_label_stands_for_every_image(faces, tmp_path):
    for images, count in (faces.images[0], 1), (faces.images[:3], 3):
        assert fc.Recognizer().fit(images, "anna").labels_.tolist() == ["anna"] * count
    embeddings = fc.Recognizer([fc.NearestTemplate()]).fit(random_rows((5, 64)), 7)
    assert embeddings.labels_.tolist() == [7] * 5
    with pytest.raises(IsADirectoryError, match="load_faces"):
        fc.Recognizer().fit(tmp_path)


def test_verify(model, faces):
    assert model.verify(faces.images[:6], "Zoë").all()
    assert model.verify(faces.images[6:], "Zoë").mean() < 0.05
    with pytest.raises(ValueError, match="Nobody is enrolled as 'zoe'"):
        model.verify(faces.images, "zoe")


def test_enrol_remove_save_and_load(model, faces, tmp_path):
    newcomer = fc.make_faces(1, 4, faces.size, random_state=5).images
    model.enroll(newcomer, "new")
    templates = model.gallery_.templates_[:6].copy()
    model.remove("Zoë").save(tmp_path / "model")
    content = (tmp_path / "model").read_bytes()
    for trace in (
        *templates,
        *templates.astype(np.float64),
        "Zoë".encode("utf-32-le"),
        "Zo\\u00eb".encode("utf-32-le"),
    ):
        assert bytes(trace) not in content
    for copy in (fc.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert copy.identify(faces.images, 3) == model.identify(faces.images, 3)
        assert set(copy.classes_.tolist()) == {"new", *NAMES[1:]}
        assert "Zoë" not in copy.predict(faces.images).tolist()
        assert copy.identify(newcomer[0])[0].label == "new"


def test_everyone_can_be_removed_and_someone_enrolled(model, faces, tmp_path):
    for name in NAMES:
        model.remove(name)
    model.save(tmp_path / "model")
    model = fc.load(tmp_path / "model")
    assert model.identify(faces.images[:1]) == [(None, np.inf, [])]
    with pytest.raises(ValueError, match="holds 0 templates"):
        model.predict(faces.images)
    assert model.enroll(faces.images[:2], "back").identify(faces.images[0])[0].label == "back"


def test_files_are_resized_and_transposed_arrays_refused(model, faces, tmp_path):
    Image.fromarray(faces.images[0]).resize((96, 120)).save(tmp_path / "big.png")
    assert (
        model.predict(tmp_path / "big.png") == model.predict([str(tmp_path / "big.png")]) == "Zoë"
    )
    assert model.predict(tmp_path.glob("*.png")) == model.predict(pd.Series([tmp_path / "big.png"]))
    with pytest.raises(ValueError, match=r"32 x 40 .* fitted on 40 x 32"):
        model.predict(faces.images.swapaxes(1, 2))


def test_size_resizes_arrays_but_never_a_transpose(faces):
    model = fc.eigenfaces().set_params(size=(20, 16)).fit(faces)
    assert model.input_shape_ == (20, 16)
    assert model.score(faces) == 1
    assert model.predict(faces.images[0]) == faces.labels[0]
    with pytest.raises(ValueError, match="transpose"):
        model.predict(faces.images.swapaxes(1, 2))
    with pytest.raises(ValueError, match="transpose"):
        model.predict(np.zeros((1, 16, 20), np.uint8))


def test_another_pixel_scale_is_refused(recipe, faces):
    model = recipe().fit(faces)
    assert_array_equal(model.predict(faces.images.astype(float)), model.predict(faces))
    with pytest.raises(ValueError, match="values up to 255"):
        model.identify(faces.images / 255 - 0.5)
    model = recipe().fit(faces.images / 255, faces.labels)
    assert len(model.predict(faces.images / 25_500)) == len(faces)  # merely dark
    with pytest.raises(ValueError, match="reach 255"):
        model.enroll(faces)


def test_a_failed_fit_or_enrolment_changes_nothing(model, faces):
    before = model.identify(faces.images, 2)
    for call in (model.fit, model.enroll):
        with pytest.raises(ValueError, match="NaN"):
            call(np.full((2, *faces.size), np.nan), ["x", "y"])
        with pytest.raises(ValueError, match="Expected 2 labels"):
            call(faces.images[:2], ["x", "y", "z"])
    assert model.identify(faces.images, 2) == before


@pytest.mark.parametrize(
    "steps",
    [
        [fc.PCA(20, whiten=True), fc.FLD(), fc.Scaler("minmax"), fc.PCA(4, whiten=True)],
        [fc.Equalize(), fc.Scaler(), fc.PCA(9), fc.Scaler()],
    ],
)
def test_folded_steps_equal_the_steps_in_turn(steps, faces):
    model = fc.Recognizer([*steps, fc.NearestTemplate()]).fit(faces)
    expected = faces.images
    for step in model.steps_[:-1]:
        expected = step.transform(expected)
    assert_close(model.transform(faces), expected, 1e-5)


@pytest.mark.parametrize(
    "classifier", [fc.NearestTemplate("cosine"), fc.FLD(), LogisticRegression()]
)
def test_embeddings_and_any_classifier(classifier):
    X, y = blobs(30, 4, 64, spread=0.3)
    model = fc.Recognizer([classifier]).fit(X[y < 20], y[y < 20])
    assert [match.label for match in model.identify(X + 0.01, 2)] == [
        i if i < 20 else None for i in y
    ]


def test_a_large_batch_equals_small_ones(faces):
    model = fc.Recognizer().fit(faces)
    assert_close(
        model.transform(np.tile(faces.images, (3, 1, 1))),
        np.tile(model.transform(faces), (3, 1)),
        1e-5,
    )


def test_one_image_is_enough_to_enrol(recipe, faces):
    newcomers = faces[48:].split(1)[0]
    assert recipe().fit(faces[:48]).enroll(newcomers).score(newcomers) == 1


def test_removal_reaches_the_class_weights(faces, tmp_path):
    model = fc.pca_svm(class_weight={"s12": 2, "s2": 3}).fit(faces).remove("s12")
    model.enroll(faces.images[-1], "new").save(tmp_path / "model")
    assert b'"s12"' not in (tmp_path / "model").read_bytes()
    assert model.get_params()["svc__class_weight"] == {"s2": 3}


def test_nested_parameters(faces):
    model = fc.Recognizer([fc.PCA(), fc.PCA(), fc.SVC()]).set_params(
        pca_2__n_components=3, svc__C=2
    )
    assert (model.steps[1].n_components, model.get_params()["svc__C"]) == (3, 2)
    assert (
        fc.Recognizer()
        .set_params(concatenate__lbp_1__grid=2)
        .get_params()["concatenate__lbp_1__grid"]
        == 2
    )
    with pytest.raises(ValueError, match="It has: steps"):
        model.set_params(pca__n_components=1)
    with pytest.raises(TypeError, match="then a classifier"):
        fc.Recognizer([fc.PCA()]).fit(faces)
    grid = GridSearchCV(fc.eigenfaces(), {"pca__n_components": [1, 20]}, cv=2)
    assert grid.fit(faces.images, faces.labels).best_params_ == {"pca__n_components": 20}


def test_the_rate_can_change_after_fitting(faces):
    model = fc.eigenfaces().fit(faces)
    limits = [model.set_params(false_accept_rate=rate).threshold_ for rate in (0.001, 0.1, None)]
    assert limits[0] < limits[1] < limits[2] == np.inf
    assert model.fit(faces).set_params(false_accept_rate=0.1).threshold_ == limits[1]
    assert_allclose(model.set_params(threshold=5).threshold_, 5)


@pytest.mark.parametrize("method", ["predict", "identify", "transform", "enroll", "remove"])
def test_use_before_fit(method, faces):
    with pytest.raises(fc.NotFittedError):
        getattr(fc.Recognizer(), method)(faces)


def test_a_model_remembers_to_detect(orl, tmp_path):
    def photo(index, scale):
        face = Image.fromarray(orl.images[index]).resize((int(92 * scale), int(112 * scale)))
        picture = Image.new("L", (400, 360), 90)
        picture.paste(face, (30 + index, 40))
        picture.save(path := tmp_path / f"{orl.labels[index]}_{index}.png")
        return path

    for index in range(0, 60, 10):
        photo(index, 1.2), photo(index + 2, 1.6)
    fc.Recognizer().fit(fc.load_faces(tmp_path, detect=True)).save(tmp_path / "model")
    model = fc.load(tmp_path / "model")
    assert_array_equal(
        model.predict([photo(i + 4, 2.2) for i in range(0, 60, 10)]), orl.labels[:60:10]
    )
