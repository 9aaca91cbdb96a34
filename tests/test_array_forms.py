"""Every public entry point that takes arrays, with every type, byte order and layout.

Entry points are found by the names of their parameters, so new ones join by themselves. One that
requires a new kind of argument needs a line in `ARGUMENTS`.
"""

import inspect
from dataclasses import is_dataclass
from functools import cache

import numpy as np
import pytest

import facecore as fc
from facecore.core.estimator import Estimator
from tests.reference import assert_close

FACES = fc.make_faces(people=4, shots=4, size=(20, 16))
SAMPLES = ("X", "images", "image", "paths")
ARGUMENTS = {
    "y": lambda: FACES.labels,
    "labels": lambda: FACES.labels,
    "label": lambda: "s1",
    "size": lambda: (10, 8),
    "left_eye": lambda: (4, 8),
    "right_eye": lambda: (11, 9),
    "n_components": lambda: 3,
    "step": lambda: fc.PCA(3).fit(FACES.images),
    "branches": lambda: [fc.LBP(grid=2)],
    "model": lambda: fc.fisherfaces().fit(FACES),
    "grid": lambda: {"pca__n_components": [3]},
    "cv": lambda: 2,
    "methods": lambda: ["eigenfaces"],
    "train_per_person": lambda: 2,
    "repeats": lambda: 2,
}
PRETRAINED = (fc.FaceEmbedding, fc.Landmarks)  # slow to fit, so they have a test of their own
ALWAYS_GIVEN = ("y", "labels", "cv", "train_per_person", "repeats")


def spelled_out(array):
    """As scipy.io.loadmat returns them."""
    return array.view(array.dtype.newbyteorder("<" if np.little_endian else ">"))


def unaligned(array):
    return np.frombuffer(b"." + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


FORMS = {
    "spelled-out float64": lambda X: spelled_out(X.astype("f8")),
    "spelled-out float32, strided": lambda X: spelled_out(X.astype("f4").repeat(2, -1))[..., ::2],
    "swapped float64": lambda X: X.astype(np.dtype("f8").newbyteorder()),
    "swapped int16, Fortran": lambda X: X.astype(np.dtype("i2").newbyteorder(), order="F"),
    "uint8, reversed": lambda X: np.flip(np.flip(X).copy()),
    "float32, unaligned and read-only": lambda X: unaligned(X.astype("f4")),
    "float16": lambda X: X.astype("f2"),
    "long double": lambda X: X.astype("g"),
    "uint64": lambda X: X.astype("u8"),
    "objects": lambda X: X.astype(object),
    "masked, with nothing masked": lambda X: np.ma.masked_array(X * 1.0),
    "lists": np.ndarray.tolist,
}

pytestmark = pytest.mark.filterwarnings("ignore::facecore.CalibrationWarning")


def parameters(function):
    return inspect.signature(function).parameters


def takes_samples(function):
    return inspect.isfunction(function) and bool(parameters(function).keys() & SAMPLES)


def entry_points():
    for module in (fc, fc.plot):
        for name in module.__all__:
            owner = getattr(module, name)
            if takes_samples(owner):
                yield pytest.param(None, owner, id=name)
            elif (
                isinstance(owner, type) and issubclass(owner, Estimator) and owner not in PRETRAINED
            ):
                for method, function in inspect.getmembers(owner, takes_samples):
                    if not method.startswith("_"):
                        yield pytest.param(owner, function, id=f"{name}.{method}")


def arguments_of(function):
    return {
        name: ARGUMENTS[name]()
        for name, parameter in parameters(function).items()
        if name not in (*SAMPLES, "self")
        and parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        and (parameter.default is parameter.empty or name in ALWAYS_GIVEN)
    }


def call(owner, function, form):
    (name,) = parameters(function).keys() & SAMPLES
    samples = FACES.images[0] if name == "image" else FACES.images
    arguments = arguments_of(function)
    if owner:
        model = arguments["self"] = owner(**arguments_of(owner))
        if function.__name__ not in ("fit", "fit_transform", "partial_fit"):
            model.fit(FACES.images, FACES.labels)
        if function.__name__ == "inverse_transform":  # whole numbers, which every type holds
            samples = np.abs(model.transform(samples)).clip(0, 99).astype(np.uint8)
    return function(**arguments, **{name: form(samples)})


def essence(result):
    """The numbers or names by which two results are compared."""
    if isinstance(result, Estimator):
        use = result.predict if hasattr(result, "predict") else result.transform
        return essence(use(FACES.images))
    if isinstance(result, fc.Evaluation | fc.Search):
        return essence(result.predictions if hasattr(result, "predictions") else result.best_score)
    if isinstance(result, fc.Comparison):
        return essence(str(result.cells[0].scores))
    if hasattr(result, "savefig"):
        return np.array(len(result.axes))
    if isinstance(result, list | tuple):
        return essence(result[0])
    return essence(result.label) if is_dataclass(result) else np.asarray(result)


@cache
def expected(owner, function):
    return essence(call(owner, function, lambda X: X.astype(np.float64)))


@pytest.mark.parametrize(("owner", "function"), list(entry_points()))
def test_every_form_gives_the_same_answer(owner, function):
    wanted = expected(owner, function)
    draws = "plot" in function.__module__  # slowly
    for name, form in list(FORMS.items())[:2] if draws else FORMS.items():
        result = essence(call(owner, function, form))
        if wanted.dtype.kind != "f":
            assert result.tolist() == wanted.tolist(), name
        elif owner is None:  # images come back in the type that they were given
            assert np.abs(result.astype(float) - wanted).max() <= 1, name
        else:
            assert_close(result, wanted, 1e-3)


def test_the_search_finds_the_entry_points():
    found = {each.id for each in entry_points()}
    assert {"SVC.fit", "Recognizer.identify", "LBP.transform", "align_face", "evaluate"} <= found


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_embedding(form):
    embedding, images = fc.pretrained_embedding(), FACES.images[:1]
    assert_close(embedding.transform(form(images)), embedding.transform(images), 1e-4)
