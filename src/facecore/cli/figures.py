"""Writing figures to a folder."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import facecore as fc
from facecore.cli.messages import counted, report
from facecore.core.extras import require

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class FigureFolder:
    """Made before the work starts, so that a missing extra or a bad path costs no waiting."""

    def __init__(self, path: Path) -> None:
        require("matplotlib", "plot")
        path.mkdir(parents=True, exist_ok=True)
        self.path, self.count = path, 0

    def save(self, name: str, figure: "Figure") -> None:
        figure.savefig(self.path / f"{file_name(name)}.png")
        self.count += 1

    def save_subspace(self, model: Any) -> None:
        self.save("mean-face", fc.plot.mean_face(model))
        self.save("eigenfaces", fc.plot.eigenfaces(model))
        self.save("spectrum", fc.plot.spectrum(model))

    def save_curves(self, results: Mapping[str, fc.Evaluation]) -> None:
        """Each curve with the methods for which it could be measured."""
        self.save("cmc", fc.plot.cmc(results))
        if verified := {name: each for name, each in results.items() if each.roc}:
            self.save("roc", fc.plot.roc(verified))
            self.save("det", fc.plot.det(verified))
        if with_strangers := {name: each for name, each in results.items() if each.open_set}:
            self.save("open-set", fc.plot.open_set(with_strangers))

    def report(self) -> None:
        report(f"Wrote {counted(self.count, 'figure')} to {self.path}")


def has_step(model: Any, kind: Any) -> bool:
    steps = model.steps_ if isinstance(model, fc.Recognizer) else [model]
    return any(isinstance(step, kind) for step in steps)


def file_name(text: str) -> str:
    """Only letters, digits and hyphens, so that no name can lead out of the folder."""
    return re.sub(r"\W+", "-", text).strip("-")[:60]
