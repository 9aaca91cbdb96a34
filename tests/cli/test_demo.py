import re
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest
from PIL import Image

import facecore as fc
from facecore.cli.figures import file_name


@pytest.fixture(autouse=True)
def no_download(monkeypatch):
    monkeypatch.setattr(fc, "fetch_orl", lambda: pytest.fail("The demo tried to download."))


@pytest.fixture
def no_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)


def test_generated_faces_give_every_figure(run, pictures, monkeypatch):
    monkeypatch.setattr(fc, "make_faces", partial(fc.make_faces, 6, 4, (24, 20)))
    result = run("demo --rebuild s1 --rebuild s2/2")
    assert (result.status, result.err) == (0, "")
    assert "not real" in result.out
    expected = """mean-face eigenfaces spectrum reconstruction reconstruction-error fisherfaces
        relative-error fisher-axes wrong-matches confusion cmc roc det svm-kernels
        svm-gamma-wide svm-gamma-fine svm-components"""
    assert pictures("facecore-demo") == set(expected.split())
    assert pictures("facecore-demo/reconstructions") == {"001-s1-1", "002-s1-2", "004-s2-2"}


@pytest.mark.usefixtures("no_matplotlib")
def test_without_matplotlib_it_still_answers_and_exports(run, pictures):
    result = run("demo newcomers --answers --export-eigenfaces -o out")
    assert result.status == 0
    assert 'pip install ".[plot]"' in result.out
    assert len(re.findall(r"^newcomers.s1[12].[456]\.png", result.out, re.M)) == 6
    assert len(pictures("out/eigenfaces")) == 5
    with Image.open("out/eigenfaces/001.png") as image:
        assert image.size == (32, 40)


@pytest.mark.usefixtures("no_matplotlib")
def test_orl_is_fetched_unless_it_is_a_folder_here(run, faces, monkeypatch):
    Path("newcomers").rename("orl")
    assert "Read 12 images" in run("demo orl").out
    shutil.rmtree("orl")
    monkeypatch.setattr(fc, "fetch_orl", lambda: faces[:4])
    assert "Read 4 images" in run("demo orl").out


@pytest.mark.slow
@pytest.mark.parametrize("shots", [[2], [4], [1, 1, 1], [2, 1], [2, 2], [5, 2, 1]])
def test_small_sets(run, pictures, shots):
    lines = [f"people/s{p}/{s + 1}.png;{p}" for p, n in enumerate(shots, 1) for s in range(n)]
    Path("few.txt").write_text("\n".join(lines))
    assert run("demo few.txt").status == 0
    assert "eigenfaces" in pictures("facecore-demo")


def test_no_name_leads_out_of_the_folder():
    assert [file_name(name) for name in ("../a", "1-C:\\$x$", "2-=1+1\n")] == [
        "a",
        "1-C-x",
        "2-1-1",
    ]


@pytest.mark.usefixtures("no_matplotlib")
def test_the_reference_results_on_orl(run, data_folder):
    out = run("demo", data_folder / "orl").out
    assert "400 images of 40 people" in out
    assert re.search(r"^eigenfaces +71 +177 of 200", out, re.M)
    errors = dict(re.findall(r"^ +(\d+) +([\d.]+)", out, re.M))
    found = [float(errors[count]) for count in ("10", "70", "150", "199")]
    assert found == pytest.approx([2579.00, 1268.33, 412.72, 0], abs=0.05)
    assert float(re.search(r"Best on shot folds: ([\d.]+)%", out)[1]) >= 97.35
    assert re.findall(r"at (\d+) people", out) == ["20", "40"]
