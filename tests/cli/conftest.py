import csv
import json
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from PIL import Image

import facecore as fc
from facecore.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def csv(self):
        return list(csv.DictReader(self.out.splitlines()))

    def refused(self, words):
        lines = self.err.splitlines()
        return self.status != 0 and len(lines) == 1 and words in lines[0]


@pytest.fixture(scope="session")
def prepared(tmp_path_factory, faces):
    """people/ has s1 to s10 and model.npz knows them; newcomers/ has s11 and s12."""
    root = tmp_path_factory.mktemp("cli")
    for row, (image, label) in enumerate(zip(faces.images, faces.labels, strict=True)):
        folder = root / ("people" if row < 60 else "newcomers") / label
        folder.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / f"{row % 6 + 1}.png")
    fc.eigenfaces().fit(faces[:60]).save(root / "model.npz")
    return root


@pytest.fixture
def run(prepared, tmp_path, monkeypatch, capsys):
    """Runs a command line in a fresh copy of the prepared folder."""
    shutil.copytree(prepared, tmp_path / "work")
    monkeypatch.chdir(tmp_path / "work")

    def run(words, *more):
        return Result(main([*words.split(), *map(str, more)]), *capsys.readouterr())

    return run


@pytest.fixture
def pictures():
    return lambda folder: {path.stem for path in Path(folder).glob("*.png")}
