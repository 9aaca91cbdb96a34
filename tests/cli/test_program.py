import os
import subprocess
import sys

import pytest

import facecore as fc
from facecore.cli.program import facecore


@pytest.mark.parametrize("command", facecore.commands)
def test_help_has_an_example(run, command):
    result = run(f"{command} --help")
    assert result.status == 0
    assert f"  facecore {command}" in result.out.partition("Example")[2]


def test_version_and_no_arguments(run):
    assert run("--version").out == f"facecore {fc.__version__}\n"
    assert "Commands:" in run("").err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("frob", "No such command"),
        ("train people", "--output"),
        ("train nowhere -o new.npz", "nowhere does not exist"),
        ("train people -o nowhere/new.npz", "create the folder"),
        ("train people -o new.npz --size 64", "HEIGHTxWIDTH"),
        ("train people -o new.npz --crop 0,0,99,99", "--crop 0,0,99,99"),
        ("train people -o new.npz --min-images 7", "--min-images 7"),
        ("train people -o new.npz --set gamma", "NAME=VALUE"),
        ("train people -o new.npz --set gamma=1", "no parameter 'gamma'"),
        ("train people -o new.npz -m svm --set svc__C=big", "must be a number"),
        ("train people/s1 -o new.npz", "--pattern"),
        ("identify people/s1/1.png model.npz", "not a facecore model"),
        ("identify model.npz people --threshold 1 --false-accept-rate 0.1", "not both"),
        ("info missing.npz", "missing.npz: No such file"),
        ("enroll model.npz newcomers/s11/1.png", "--name"),
        ("evaluate people --model model.npz --folds 3", "--folds has no effect"),
        ("evaluate people --train-per-person 6", "--train-per-person 6 leaves nothing"),
        ("search people -g svc__C=9..1", "LOW..HIGH"),
        ("search people -g svc__C=1 -g svc__C=2", "once"),
        ("demo --size 9x9", "--size has no effect"),
        ("demo people --rebuild nobody", "no training face"),
    ],
)
def test_a_mistake_is_one_line(run, words, message):
    result = run(words)
    assert result.refused(message), result.err


def test_a_warning_is_one_line(run):
    result = run("enroll model.npz people/s1/1.png --name Anna")
    (line,) = result.err.splitlines()
    assert result.status == 0
    assert line.startswith("Warning: Nearly the same picture")


def test_ctrl_c_ends_quietly(run, monkeypatch):
    def interrupt(path):
        raise KeyboardInterrupt

    monkeypatch.setattr(fc, "load", interrupt)
    result = run("info model.npz")
    assert (result.status, result.err.strip()) == (130, "Error: Interrupted.")


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe differently")
@pytest.mark.parametrize("style", ["--csv", "--json"])
def test_a_closed_pipe_ends_quietly(prepared, style):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "facecore", "info", prepared / "model.npz", style]
    with os.fdopen(writer) as pipe:
        process = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE)
    assert (process.returncode, process.stderr) == (1, b"")


def test_identify_imports_nothing_heavy(prepared):
    script = """
import sys
from facecore.cli import main
assert main(["identify", "model.npz", "people/s1/1.png"]) == 0
print(sorted({"matplotlib", "scipy.stats", "pooch", "cv2", "tqdm"} & set(sys.modules)))
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=prepared, text=True)
    assert output.splitlines()[-1] == "[]"


def test_a_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert run("evaluate people --figures out").refused('pip install ".[plot]"')
