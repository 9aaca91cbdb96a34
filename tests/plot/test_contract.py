"""What every figure promises."""

import io
import subprocess
import sys

import pytest
from matplotlib.figure import Figure

import facecore as fc


@pytest.fixture(params=fc.plot.__all__)
def call(request, model, train, probes, evaluation, search, comparison):
    arguments = {
        **dict.fromkeys(("mean_face", "eigenfaces", "fisherfaces", "spectrum"), (model,)),
        **dict.fromkeys(("cmc", "roc", "det", "open_set", "confusion_matrix"), (evaluation,)),
        "reconstruction": (model, train.images[0]),
        "reconstruction_error": (model, probes),
        "fisher_axes": (model, probes),
        "wrong_matches": (model, probes, train),
        "accuracy_by_dimension": (comparison,),
        "search_scores": (search, "svc__gamma"),
    }
    return getattr(fc.plot, request.param), arguments[request.param]


@pytest.mark.filterwarnings("error")
def test_a_new_figure_renders_and_belongs_to_no_window(call):
    draw, arguments = call
    figure = draw(*arguments)
    figure.savefig(io.BytesIO(), dpi=30)
    assert figure.canvas.manager is None
    assert figure.axes[0].get_title()


def test_only_the_given_axes_is_drawn_on(call):
    draw, arguments = call
    figure = Figure()
    mine, other = figure.subplots(1, 2)
    assert draw(*arguments, ax=mine) is figure
    assert mine.get_title()
    assert not other.has_data()


def test_a_wrong_first_argument_is_a_type_error(call):
    draw, arguments = call
    with pytest.raises(TypeError):
        draw("people.npz", *arguments[1:])


def test_matplotlib_loads_late_and_pyplot_never():
    script = """
import sys, facecore as fc, facecore.cli
assert fc.plot and "matplotlib" not in sys.modules
fc.plot.eigenfaces(fc.PCA().fit(fc.make_faces(2, 2, (16, 16)).images))
print("matplotlib.pyplot" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_a_missing_extra_is_named(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r'pip install "\.\[plot\]"'):
        fc.plot.mean_face(model)
