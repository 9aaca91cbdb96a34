from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.photos.scenes import DRAWN, portrait, scene

pytest.importorskip("cv2")

PAIR = scene((DRAWN.images[0], 150, 150, 1.3), (DRAWN.images[3], 290, 150, 1.2))


@pytest.fixture
def run(run):
    files = {"photos/anna/1.png": portrait(0), "photos/bob/1.png": portrait(3)}
    files |= {"new/pair.png": PAIR, "new/more/pair.png": np.full((50, 50), 9, np.uint8)}
    for name, pixels in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(name)
    return run


def test_from_photos_to_a_row_and_a_box_for_each_face(run, detector):
    assert run(f"train photos -o m.npz --detector {detector}").status == 0
    assert run("info m.npz --json").json["detect"] == detector
    Path("new/torn.jpg").write_text("torn")
    result = run("identify m.npz new --json --draw drawn")
    assert (result.status, "torn.jpg" in result.err) == (1, True)
    assert [(Path(each["image"]).name, each["status"], each["person"]) for each in result.json] == [
        ("pair.png", "no_face", None),
        ("pair.png", "known", "anna"),
        ("pair.png", "known", "bob"),
        ("torn.jpg", "error", None),
    ]
    top, left, height, width = result.json[2]["box"]
    assert left < 290 < left + width
    red, green, _ = Image.open("drawn/pair-faces-2.jpg").getpixel((left + 1, top + height // 2))
    assert green > red + 40
    rows = run("identify m.npz new/pair.png new/more --csv")
    assert rows.status == 0
    assert [(row["person"], row["left"]) for row in rows.csv[1:]] == [
        ("bob", str(left)),
        ("no face", ""),
    ]


def test_a_photo_in_doubt_is_refused_by_name(run):
    Image.fromarray(PAIR).save("photos/anna/both.png")
    assert run("train photos -o m.npz --detector haar").refused("both.png: 2 faces")
    assert "both.png" in run("train photos -o m.npz --detector haar --skip-bad").err
    assert run("enroll m.npz --name carl new/pair.png").refused("pair.png: 2 faces")


def test_drawing_needs_a_detector(run):
    assert run("identify model.npz people --draw drawn").refused("--detect")


def test_compare(run):
    command = "compare --detector haar photos/anna/1.png"
    assert run(command, "new/pair.png", "--json").json["same"] is True
    assert (
        run(command, "photos/bob/1.png", "--false-accept-rate=1e-5").out.split()[3] == "different"
    )
    assert run(command, "new/more/pair.png").refused("pair.png: No face")


def test_evaluate_pairs(run):
    Path("pairs.txt").write_text("2 1\ns1 1 2\ns1 1 s2 1\ns3 1 2\ns3 1 s4 1\n")
    rows = run("evaluate people --pairs pairs.txt -m eigenfaces -m lbph --json").json
    assert [(row["method"], row["pairs"]) for row in rows] == [("eigenfaces", 4), ("lbph", 4)]
    assert "deviation" in run("evaluate people --pairs pairs.txt --model model.npz").out
    assert run("evaluate people --pairs pairs.txt --folds 3").refused("no effect with --pairs")


def test_names_in_any_script_are_drawn_apart(run):
    Path("photos/anna").rename("photos/张三")
    run("train photos -o a.npz --detector haar")
    Path("photos/张三").rename("photos/李四")
    run("train photos -o b.npz --detector haar")
    for name in "ab":
        assert run(f"identify {name}.npz new/pair.png --draw {name}").status == 0
    assert Path("a/pair-faces.jpg").read_bytes() != Path("b/pair-faces.jpg").read_bytes()


def test_training_offline_warns_once(run, monkeypatch):
    monkeypatch.setenv("FACECORE_MODELS", "new")
    result = run("train photos -o m.npz --detect")
    assert (result.status, result.err.count("Using the Haar")) == (0, 1)
