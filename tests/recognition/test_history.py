"""A recognizer depends only on who is in it."""

import pickle
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test
from numpy.testing import assert_allclose

import facecore as fc

FACES = fc.make_faces(people=9, shots=4, size=(24, 20))
TRAIN, PROBES = FACES.split(3)
AXES = fc.PCA(12).fit(fc.make_faces(20, 3, (24, 20), random_state=1).images)


def frozen():
    return fc.Recognizer([fc.Frozen(AXES), fc.NearestTemplate()])


RECIPES = [fc.Recognizer, fc.eigenfaces, fc.fisherfaces, fc.pca_svm, fc.lbph, frozen]


def assert_same_answers(model, fresh, probes=FACES.images):
    ours, theirs = model.identify(probes), fresh.identify(probes)
    assert [match.label for match in ours] == [match.label for match in theirs]
    scale = max(match.distance for match in theirs)
    assert_allclose([m.distance for m in ours], [m.distance for m in theirs], 1e-4, 1e-4 * scale)
    assert model.threshold_ == pytest.approx(fresh.threshold_, 1e-4)


def content(model, folder):
    model.save(folder / "model")
    return (folder / "model").read_bytes()


@pytest.mark.parametrize("make", RECIPES)
def test_any_history_equals_one_fit(make):
    class History(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.model, self.rows = make().fit(TRAIN[:15]), set(range(15))

        @precondition(lambda self: len(self.rows) < len(TRAIN))
        @rule(data=st.data())
        def enroll(self, data):
            absent = st.sampled_from(sorted(set(range(len(TRAIN))) - self.rows))
            rows = data.draw(st.lists(absent, min_size=1, max_size=9, unique=True))
            self.model.enroll(TRAIN[rows])
            self.rows |= set(rows)

        @precondition(lambda self: self.rows)
        @rule(data=st.data())
        def remove(self, data):
            people = st.sampled_from(self.model.classes_.tolist())
            for person in data.draw(st.lists(people, min_size=1, unique=True)):
                self.model.remove(person)
                self.rows -= set(np.flatnonzero(TRAIN.labels == person).tolist())

        @rule(pickled=st.booleans())
        def reopen(self, pickled):
            with tempfile.TemporaryDirectory() as folder:
                self.model.save(path := Path(folder, "model"))
                self.model = pickle.loads(pickle.dumps(self.model)) if pickled else fc.load(path)

        @rule()
        def ask(self):
            if self.rows:
                assert_same_answers(self.model, make().fit(TRAIN[sorted(self.rows)]), PROBES.images)
            else:
                assert {match.label for match in self.model.identify(PROBES)} == {None}

        def teardown(self):
            self.ask()

    run_state_machine_as_test(History, settings=settings(max_examples=5, stateful_step_count=7))


@pytest.mark.parametrize("make", RECIPES[:5])
@pytest.mark.parametrize("people", [2, 9])
def test_the_file_equals_one_that_never_held_the_person(make, people, tmp_path):
    others = TRAIN[3 : 3 * people]
    model = make().fit(TRAIN.images[:3], ["a name much longer than the others"] * 3).enroll(others)
    model.enroll(TRAIN.images[0] + 0.25, 7).save(tmp_path / "before")
    model = fc.load(tmp_path / "before").remove(7).remove("a name much longer than the others")
    assert content(model, tmp_path) == content(make().fit(others), tmp_path)


def test_a_frozen_step_forgets_the_name_and_is_stored_once(tmp_path):
    fisher = fc.FLD().fit(TRAIN.images, TRAIN.labels)
    model = fc.Recognizer([fc.Frozen(fisher), fc.NearestTemplate()]).fit(TRAIN).remove("s7")
    saved = content(model, tmp_path)
    assert "s7".encode("utf-32-le") not in saved
    assert saved.count(fisher.components_.tobytes()) == 1
    assert "s7" in fisher.classes_


@pytest.mark.parametrize("make", RECIPES)
def test_neither_order_nor_spelling_matters(make):
    shuffled = TRAIN[np.random.default_rng(0).permutation(len(TRAIN))]
    numbers = {label: 100 - place for place, label in enumerate(TRAIN.people)}
    by_name = make().fit(TRAIN)
    by_number = make().fit(shuffled.images, [numbers[label] for label in shuffled.labels])
    assert by_number.threshold_ == pytest.approx(by_name.threshold_, 1e-4)
    if make is not fc.pca_svm:  # whose tied votes go to the first class
        expected = [numbers.get(match.label) for match in by_name.identify(PROBES)]
        assert [match.label for match in by_number.identify(PROBES)] == expected


@pytest.fixture
def fits(monkeypatch):
    """The number of rows in each fit of a PCA."""
    counts, fit = [], fc.PCA.fit
    monkeypatch.setattr(fc.PCA, "fit", lambda pca, X, y=None: counts.append(len(X)) or fit(pca, X))
    return counts


def test_many_enrolments_and_threads_pay_for_one_refit(fits):
    model = fc.eigenfaces().fit(TRAIN[:3])
    fits.clear()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda row: model.enroll(TRAIN[row]), range(3, len(TRAIN))))
        assert fits == []
        answers = list(pool.map(lambda _: model.identify(PROBES), range(8)))
    assert fits.count(len(TRAIN)) == 1
    assert all(each == answers[0] for each in answers)
    assert_same_answers(model, fc.eigenfaces().fit(TRAIN))


def test_loading_and_frozen_steps_learn_nothing(fits, tmp_path):
    fc.fisherfaces().fit(TRAIN).save(tmp_path / "model")
    fits.clear()
    fc.load(tmp_path / "model").identify(PROBES)
    frozen().fit(TRAIN[:18]).enroll(TRAIN[18:]).remove("s1").identify(PROBES)
    assert fits == []


def test_a_refit_that_fails_loses_nothing(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    model = fc.eigenfaces().fit(TRAIN[:18]).enroll(TRAIN[18:])
    with monkeypatch.context() as patch:
        patch.setattr(fc.PCA, "fit", interrupt)
        with pytest.raises(KeyboardInterrupt):
            model.identify(PROBES)
    assert_same_answers(model, fc.eigenfaces().fit(TRAIN))


def test_a_change_of_parameters_waits_for_the_next_fit():
    model = fc.eigenfaces(5).fit(TRAIN[:18]).set_params(pca__n_components=2).enroll(TRAIN[18:])
    assert model.transform(PROBES).shape[1] == 5


def test_large_templates_are_made_again_from_the_records(tmp_path, monkeypatch):
    monkeypatch.setattr("facecore.recognition.storage._SMALL_TEMPLATES", 1 << 20)
    crowd = fc.make_faces(85, 4, (16, 16))
    model = fc.Recognizer(false_accept_rate=None).fit(crowd)
    model.save(tmp_path / "model")
    axes = model.named_steps_["wccn"].components_
    assert len(axes) <= 320
    assert (tmp_path / "model").stat().st_size - axes.nbytes < 8500 * len(crowd)
    assert fc.load(tmp_path / "model").identify(crowd[:9], 3) == model.identify(crowd[:9], 3)


def test_orl_enrolled_later_is_as_accurate(orl):
    train, test = orl.split(5)
    model = fc.Recognizer().fit(train[:150]).enroll(train[150:])
    assert_same_answers(model, fc.Recognizer().fit(train), test.images)
    assert model.score(test) >= 0.99
