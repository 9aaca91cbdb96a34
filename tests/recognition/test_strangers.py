"""The threshold keeps its rate in galleries of any size and kind, and still names the known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import facecore as fc
from facecore.recognition.calibration import SMOOTH, from_nearest, from_pairs
from tests.reference import random_rows


def named(model, probes):
    return np.mean([match.label is not None for match in model.identify(probes)])


def right(model, probes):
    return np.mean(np.array([match.label for match in model.identify(probes)]) == probes.labels)


def drawn(faces, people, shots, seed):
    """Images to enrol, others of the same people, and a hundred of strangers."""
    random = np.random.default_rng(seed)
    chosen = np.isin(faces.labels, random.permutation(faces.people)[:people])
    return *faces[chosen].split(shots, seed), faces[
        random.permutation(np.flatnonzero(~chosen))[:100]
    ]


def rates(make, faces, people, shots, draws):
    results = []
    for seed in range(draws):
        train, test, strangers = drawn(faces, people, shots, seed)
        model = make().fit(train)
        results.append((named(model, strangers), right(model, test)))
    return np.mean(results, axis=0)


def test_the_tails_find_a_known_quantile():
    random = np.random.default_rng(0)
    # With P(d < x) = x⁸ for each of 1,000 people, a chance of 1e-5 is at its eighth root.
    distances = random.random((2000, 1000)) ** (1 / 8)
    table = from_nearest(distances.min(axis=1), 1000, distances[:200, :50].ravel(), "euclidean")
    for chance in (1e-5, 1e-3, 1e-2, 0.5):
        assert 0.93 <= table.limit(chance) / chance ** (1 / 8) <= 1.02
    pairs = np.exp(0.1 * random.normal(size=(2000, 10)))
    assert from_pairs([pairs], "euclidean", SMOOTH).limit(1e-3) == pytest.approx(
        np.exp(-0.309), 0.03
    )


@pytest.mark.parametrize(("people", "shots"), [(1, 4), (2, 1), (4, 4), (30, 4), (3000, 1)])
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_embeddings(people, shots, metric):
    random = np.random.default_rng(0)
    centres = random.normal(size=(people + 500, 128))
    owners = np.r_[
        np.repeat(range(people), shots), np.arange(200) % people, people + np.arange(500)
    ]
    X = centres[owners] + 0.5 * random.normal(size=(len(owners), 128))
    model = fc.Recognizer([fc.NearestTemplate(metric)]).fit(X[:-700], owners[:-700])
    assert named(model, X[-500:]) <= 0.025
    assert (
        np.mean([match.label for match in model.identify(X[-700:-500])] == owners[-700:-500]) > 0.9
    )


@pytest.mark.parametrize("people", [1, 2, 5])
def test_few_people_with_one_photo_each(recipe, faces, people):
    few = faces[: 6 * people : 6]
    model = recipe().fit(few)
    assert right(model, few) == 1
    assert named(model, faces[30:]) < 0.05


@pytest.mark.slow
@pytest.mark.parametrize("people", [1, 2, 4])
def test_a_household_of_orl(orl, people):
    strangers, known = rates(fc.Recognizer, orl, people, 5, 20)
    assert strangers <= 0.025
    assert known >= 0.75


@pytest.mark.slow
@pytest.mark.parametrize("people", [10, 30])
@pytest.mark.parametrize("make", [fc.eigenfaces, fc.fisherfaces, fc.pca_svm, fc.lbph])
def test_classic_recipes_come_near_the_best_threshold(orl, make, people):
    results = []
    for seed in range(20):
        train, test, strangers = drawn(orl, people, 5, seed)
        model = make().fit(train)
        calibrated = named(model, strangers), right(model, test)
        best = np.quantile([match.distance for match in model.identify(strangers)], 0.01)
        results.append((*calibrated, right(model.set_params(threshold=best), test)))
    strangers, known, in_hindsight = np.mean(results, axis=0)
    assert strangers <= 0.025
    assert known >= in_hindsight - 0.1


def test_a_third_person_enrolled_later(orl):
    model = fc.Recognizer().fit(orl[:20]).enroll(orl[20:30])
    assert named(model, orl[200:]) <= 0.02
    assert model.verify(orl[200:], "s3").mean() <= 0.02


@pytest.mark.parametrize("make", [fc.Recognizer, fc.eigenfaces, fc.fisherfaces])
def test_a_newcomer_from_another_camera(make, orl, data_folder):
    paths = sorted((data_folder / "yaleb").glob("*/*.png"))
    newcomer, strangers = (
        fc.read_images(each, size=orl.size) for each in (paths[:60:12], paths[70::24])
    )
    blurred = replace(orl[300:], images=gaussian_filter(orl.images[300:], (0, 3, 3)))
    model = make().fit(orl[:300:2]).enroll(newcomer, "yale").enroll(blurred[0])
    assert named(model, strangers) <= 0.04
    assert named(model, blurred[10:]) <= 0.04
    assert [match.label for match in model.identify(newcomer)] == ["yale"] * 5


@pytest.mark.parametrize("brightest", [0, 4])
def test_a_dark_frame_is_reported_and_names_no_other(recipe, faces, brightest):
    noise = gaussian_filter(np.random.default_rng(0).random((9, *faces.size)), (0, 2, 2))
    frames = np.uint8(brightest * (noise - noise.min()) / np.ptp(noise))
    with pytest.warns(fc.CalibrationWarning, match=r"nearly black.*image 0 \('dark'\)") as reports:
        model = recipe().fit(faces).enroll(frames[0], "dark")
    assert named(model, frames) == 0
    assert reports[0].filename == __file__


@pytest.mark.parametrize("noise", [0, 7])
def test_a_photo_under_two_names_is_reported_and_harms_nobody_else(recipe, orl, noise):
    train, test = orl[:200].split(5)
    noise = (
        min(noise, 1) if recipe is fc.lbph else noise
    )  # more changes its codes as a new photo does
    copy = train.images[0] ^ (random_rows(orl.size, np.uint8) & noise)
    model = recipe().fit(train)
    before = right(model, test[10:])
    with pytest.warns(
        fc.CalibrationWarning, match=r"an enrolled image \('s1'\) and image 0 \('s2'"
    ):
        model.enroll(copy, "s2")
    assert right(model, test[10:]) >= before - 0.1


@pytest.mark.filterwarnings("error")
def test_ordinary_sets_draw_no_report(recipe, orl, faces):
    recipe().fit(orl[::2])
    assert len(recipe().fit(faces[:3]).enroll(faces[3:]).labels_) == len(faces)


def test_an_imported_two_person_model_with_repeated_frames(orl, tmp_path):
    cv2 = pytest.importorskip("cv2")
    random, small = np.random.default_rng(0), fc.resize_images(orl.images, (28, 23))
    frames = (small[:20].repeat(20, axis=0) + random.normal(0, 4, (400, 28, 23))).clip(0, 255)
    frames = np.uint8(frames)[np.r_[:400, 0:400:2]]
    theirs = cv2.face.FisherFaceRecognizer_create()
    theirs.train(list(frames), np.int32(np.r_[:400, 0:400:2] // 200))
    theirs.write(str(tmp_path / "model.yml"))
    assert named(fc.from_opencv(tmp_path / "model.yml", size=(28, 23)), small[20:]) <= 0.025


@pytest.mark.parametrize("step", [fc.PCA(), fc.PCA(20), fc.FLD(), fc.WCCN(), fc.PLDA()], ids=repr)
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_axes_frozen_on_some_of_the_gallery(orl, step, metric):
    train = orl[:250].split(5)[0]
    frozen = fc.Frozen(step.fit(train.images[:100], train.labels[:100]))
    model = fc.Recognizer([frozen, fc.NearestTemplate(metric)]).fit(train)
    assert named(model, orl[250:]) <= 0.04


def test_frozen_axes_of_any_make_and_before_steps_that_learn(orl):
    train, strangers = orl[:200].split(5)[0], orl[200:]
    theirs = LinearDiscriminantAnalysis().fit(train.images.reshape(100, -1), train.labels)
    ours = fc.FLD().fit(train.images, train.labels)
    for steps in (
        [fc.Frozen(theirs), fc.NearestTemplate()],
        [fc.Frozen(ours), fc.Scaler(), fc.SVC()],
    ):
        assert named(fc.Recognizer(steps).fit(train), strangers) <= 0.05


@pytest.mark.parametrize("on_others", [False, True])
def test_the_default_recipe_with_its_axes_frozen(orl, on_others):
    train, test = orl[:150].split(5)
    *fixed, wccn, last = fc.Recognizer().fit(orl[150:300] if on_others else train).steps_
    model = fc.Recognizer([*fixed, fc.Frozen(wccn), last]).fit(train)
    assert named(model, orl[300:]) <= 0.04
    assert right(model, test) >= 0.8


def test_an_svm_with_uneven_classes(orl):
    uneven = (np.arange(400) % 10 == 0) | (np.arange(400) < 10)
    assert fc.pca_svm().fit(orl[uneven]).score(orl[~uneven]) >= 0.55
    train, test = orl.split(5)
    assert fc.pca_svm().fit(train).score(test) >= 0.85
