"""train, identify, enroll, remove, info and plot."""

from pathlib import Path

import pytest
from PIL import Image

import facecore as fc
from facecore.cli.methods import METHODS


@pytest.mark.parametrize("method", METHODS)
def test_train_then_identify(run, method):
    trained = run(f"train people -o new.npz --method {method}")
    assert (trained.status, trained.err) == (0, "")
    assert run("identify new.npz people/s3/1.png").out.splitlines()[1].split()[1] == "s3"


def test_options_reach_the_model(run):
    run("train people -o model.npz -m svm --set pca__n_components=7 --size 20x16 --threshold 2")
    facts = run("info model.npz --json").json
    assert (facts["dimensions"], facts["size"], facts["threshold"]) == (7, [20, 16], 2)
    assert facts["people"][9] == {"person": "s10", "images": 6}
    assert "20x16" in run("info model.npz").out


@pytest.mark.parametrize("command", ["train people", "search people -g svc__C=1"])
def test_only_a_model_is_overwritten(run, command):
    before = Path("people/s1/1.png").read_bytes()
    assert run(f"{command} -o people/s1/1.png").refused("not a facecore model")
    assert Path("people/s1/1.png").read_bytes() == before


def test_bad_files_stop_training_unless_skipped(run):
    Path("people/s1/torn.png").write_bytes(b"torn")
    Path("people/README").write_text("notes")
    assert run("train people -o new.npz").refused("torn.png")
    result = run("train people -o new.npz --skip-bad --exclude 6.png")
    skipped, excluded = result.err.splitlines()
    assert "torn.png" in skipped
    assert excluded.startswith("Left out 10 files")
    assert "50 images" in result.out


def test_mixed_sizes_name_the_option(run):
    Image.new("L", (9, 9)).save("people/s1/7.png")
    assert run("train people -o new.npz").refused("--size 112x92")


def test_a_stranger_is_unknown(run):
    words = "identify model.npz newcomers/s11/1.png --threshold 1 --top 3"
    assert run(words).out.splitlines()[1].split()[1] == "unknown"
    assert run(words, "--csv").csv[0]["person"] == "unknown"
    (answer,) = run(words, "--json").json
    assert (answer["person"], answer["status"]) == (None, "unknown")
    assert len({each["person"] for each in answer["candidates"]}) == 3


def test_unreadable_photos_cost_no_other_answer(run):
    Path("people/s2/torn.png").write_bytes(b"torn")
    Path("people/s2/notes.txt").write_text("notes")
    Path("people/s2/.DS_Store").write_text("notes")
    result = run("identify model.npz missing.png people/s2 people/s1/1.png --json")
    assert result.status == 1
    assert [each["person"] for each in result.json] == [None, *["s2"] * 6, None, "s1"]
    assert [each["status"] for each in result.json] == ["error", *["known"] * 6, "error", "known"]
    assert [each["error_kind"] for each in result.json[::7]] == ["missing", "not_an_image"]
    missing, torn = result.err.splitlines()
    assert "missing.png" in missing
    assert "torn.png" in torn


def test_a_remembered_crop_applies_to_files_and_folders(run):
    run("train people -o new.npz --crop 4,2,30,24")
    answers = run("identify new.npz people/s1/1.png people/s2 --json").json
    assert max(each["distance"] for each in answers) < 1e-5


def test_enroll_a_set_or_a_person(run):
    assert "New: s11, s12." in run("enroll model.npz newcomers").out
    assert "New: nobody." in run("enroll model.npz --name s1 people/s1/1.png people/s1").out
    counts = {row["person"]: row["images"] for row in run("info model.npz --csv").csv}
    assert (counts["s1"], counts["s12"]) == ("13", "6")


def test_a_failure_leaves_the_model_as_it_was(run):
    before = Path("model.npz").read_bytes()
    assert run("enroll model.npz --name Anna newcomers/s11 missing.png").refused("missing.png")
    assert run("remove model.npz s1 nobody").refused("nobody")
    assert Path("model.npz").read_bytes() == before


def test_integer_labels_are_found_from_their_text(run, faces):
    fc.eigenfaces().fit(faces.images, [row // 6 - 1 for row in range(72)]).save("model.npz")
    assert run("remove model.npz -- 3 -1").status == 0
    run("enroll model.npz --name 77 people/s1")
    run("enroll model.npz --name 0 people/s2")
    assert fc.load("model.npz").classes_.tolist() == [0, 1, 2, *range(4, 11), 77]


def test_json_is_strict_when_nobody_is_left(run):
    run("remove model.npz", *(f"s{number}" for number in range(1, 11)))
    (answer,) = run("identify model.npz people/s1/1.png --json").json
    assert (answer["person"], answer["distance"]) == (None, None)
    assert run("info model.npz --json").json["people"] == []


@pytest.mark.parametrize(
    ("name", "in_table", "in_csv"),
    [
        ("=1+1", "=1+1", "'=1+1"),
        ("../a", "../a", "../a"),
        ("\x1b[2J\n!", r"\x1b[2J\n!", r"\x1b[2J\n!"),
        ("unknown", '"unknown"', '"unknown"'),
        ("李雷", "李雷", "李雷"),
    ],
)
def test_names_stay_text(run, name, in_table, in_csv):
    run("enroll model.npz newcomers/s11 --name", name)
    words = "identify model.npz newcomers/s11/1.png"
    assert run(words).out.splitlines()[1].split()[1] == in_table
    assert run(words, "--csv").csv[0]["person"] == in_csv
    assert run(words, "--json").json[0]["person"] == name
    assert run("remove model.npz", name).status == 0


def test_plot_draws_what_the_model_has(run, pictures):
    run("train people -o fisher.npz -m fisherfaces")
    assert run("plot fisher.npz people/s1/2.png -o out").status == 0
    expected = "mean-face eigenfaces spectrum fisherfaces reconstruction-error reconstruction-1-2"
    assert pictures("out") == set(expected.split())
    run("train people -o lbph.npz -m lbph")
    assert run("plot lbph.npz").refused("--method eigenfaces")


def test_a_model_remembers_to_detect(run, orl):
    pytest.importorskip("cv2")
    for row in (0, 2, 40, 41):
        photo = Image.new("L", (300, 260), 128)
        photo.paste(Image.fromarray(orl.images[row]), (60 + row, 70))
        Path("photos", orl.labels[row]).mkdir(parents=True, exist_ok=True)
        photo.save(f"photos/{orl.labels[row]}/{row}.png")
    Image.new("L", (300, 260), 128).save("wall.png")
    assert run("train photos -o new.npz --detect").status == 0
    result = run("identify new.npz photos/s1/0.png wall.png photos/s5 --json")
    assert [each["person"] for each in result.json] == ["s1", None, "s5", "s5"]
    assert (result.status, result.json[1]["status"]) == (0, "no_face")


def test_spaces_and_accent_forms_do_not_make_a_second_person(run):
    for shot, name in enumerate(["José", "José ", "Jose\u0301"], 1):
        assert run(f"enroll model.npz newcomers/s11/{shot}.png --name", name).status == 0
    assert {"person": "José", "images": 3} in run("info model.npz --json").json["people"]
    assert run("remove model.npz", " Jose\u0301").status == 0
