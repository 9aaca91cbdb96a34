"""Encodings in and out, and errors in the command line's own words."""

import io
import sys
from pathlib import Path

import pytest

from facecore.cli import main


@pytest.mark.parametrize("style", [[], ["--csv"], ["--json"]], ids=str)
def test_output_is_complete_on_a_console_that_lacks_a_name(run, monkeypatch, style):
    console = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", console)
    assert main(["enroll", "model.npz", "--name", "张三", "newcomers/s11"]) == 0
    assert main(["identify", "model.npz", "newcomers/s11/1.png", "people/s2/1.png", *style]) == 0
    enrolled, identified = console.buffer.getvalue().decode("cp1252").split("now holds")
    assert r"\u5f20\u4e09" in enrolled
    assert r"\u5f20\u4e09" in identified
    assert "people/s2/1.png" in identified


def test_a_list_in_another_encoding(run):
    lines = (f"people/s{n}/{shot}.png;Zoë {n}\n" for n in range(1, 11) for shot in (1, 2))
    Path("list.csv").write_text("".join(lines), "cp1252")
    assert run("train list.csv -o new.npz -m eigenfaces").refused("--encoding cp1252")
    assert run("train list.csv -o new.npz -m eigenfaces --encoding cp1252").status == 0
    assert "Zoë 7" in run("info new.npz").out


def test_a_path_is_never_reworded(run):
    Path("people").rename("min_images=3 size=(1, 2)")
    result = run("train -o new.npz --min-images 9", "min_images=3 size=(1, 2)")
    assert result.refused("Cannot use min_images=3 size=(1, 2): ")
    assert result.err.endswith("has 6 of --min-images 9\n")


def test_a_file_is_not_sorted_by_the_words_in_its_name(run):
    Path("list.csv").write_text("people/s1/1.png;1\npeople/s2/1.png;2\nexclude.png;2\n")
    assert "Warning: Skipped exclude.png" in run("train list.csv -o new.npz --skip-bad").err


def test_advice_for_programs_is_left_out(run):
    assert run("train people/s1/1.png -o new.npz").err.endswith("give its folder.\n")


def test_train_and_enroll_show_whom_they_found(run):
    assert run("enroll model.npz newcomers").out.startswith("Found s11 (6), s12 (6).\n")
    Path("newcomers/s11").rename("people/s11")
    assert "s9 (6), s10 (6) and 1 more." in run("train people -o new.npz -m eigenfaces").out


def test_enroll_words_its_advice_as_options(run):
    result = run("enroll model.npz newcomers/s11")
    assert result.refused("--pattern")
    assert result.refused("pass --name")
