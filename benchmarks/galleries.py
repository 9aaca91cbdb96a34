"""Strangers named and known people named, by size and kind of gallery.

Run `python -m benchmarks.galleries`, or name some of the tables: few, classic, sets, newcomers,
frozen, history, svm, embeddings, rank, cost. A pair is per cent of strangers named / of the known
named rightly.
"""

import sys
import warnings
from copy import copy
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from scipy.ndimage import gaussian_filter

import facecore as fc
from benchmarks.report import print_rows
from benchmarks.workloads import data_folder

RECIPES = [fc.eigenfaces, fc.fisherfaces, fc.pca_svm, fc.lbph, fc.Recognizer]
HEADINGS = [f"`{make.__name__}()`" for make in RECIPES]
DRAWS = 20
_MOST_PROBES = 300
_SETS = {
    "ORL": lambda: fc.load_faces(data_folder("orl")),
    "Yale B": lambda: fc.load_faces(data_folder("yaleb"), size=(112, 92)),
    "PIE": lambda: fc.load_faces(data_folder("mat") / "warpPIE10P.mat", size=(55, 44)),
    "LFW, unaligned": lambda: fc.load_faces(data_folder("lfw-158"), crop=(69, 79, 112, 92)),
    "Generated": lambda: fc.make_faces(100, 10, (56, 46)),
}


@cache
def faces_of(name):
    return _SETS[name]()


def _some(faces, seed):
    return faces[np.random.default_rng(seed).permutation(len(faces))[:_MOST_PROBES]]


def draw(faces, people, shots, seed):
    """Images to enrol, others of the same people, and strangers."""
    chosen = np.isin(faces.labels, np.random.default_rng(seed).permutation(faces.people)[:people])
    train, test = faces[chosen].split(shots, seed)
    return train, _some(test, seed), _some(faces[~chosen], seed)


def rates(model, test, strangers):
    """Strangers named, the known named rightly, and the latter at the best 1% threshold."""
    known, unknown = model.identify(test), model.identify(strangers)
    best = np.quantile([match.distance for match in unknown], 0.01)
    is_right = np.array([match.candidates[0].label for match in known]) == test.labels
    return (
        np.mean([match.label is not None for match in unknown]),
        np.mean(is_right & [match.label is not None for match in known]),
        np.mean(is_right & [match.distance < best for match in known]),
    )


def _cell(results, hindsight=False):
    strangers, known, best = 100 * np.mean(results, axis=0)
    return f"{strangers:.1f} / {known:.0f}" + (f" ({best:.0f})" if hindsight else "")


def _drawn(make, name, people, shots, draws):
    splits = (draw(faces_of(name), people, shots, seed) for seed in range(draws))
    return [rates(make().fit(train), *probes) for train, *probes in splits]


def _by_recipe(sizes, hindsight):
    rows = [
        [f"{people} x {shots}"]
        + [_cell(_drawn(make, "ORL", people, shots, DRAWS), hindsight) for make in RECIPES]
        for people, shots in sizes
    ]
    print_rows(["ORL, people x shots", *HEADINGS], rows)


def few():
    _by_recipe([(1, 1), (1, 5), (2, 1), (2, 5), (4, 5)], False)


def classic():
    """In brackets: the known named at the best 1% threshold in hindsight."""
    _by_recipe([(6, 5), (10, 1), (10, 5), (30, 1), (30, 5)], True)


def sets(make=fc.Recognizer, draws=DRAWS):
    sizes = [(1, 1), (1, 5), (2, 5), (4, 5), (7, 5), (25, 1), (25, 5)]
    rows = [
        [name]
        + [
            _cell(_drawn(make, name, *size, draws)) if size[0] < len(faces_of(name).people) else ""
            for size in sizes
        ]
        for name in _SETS
    ]
    print_rows(["Set", *(f"{people} x {shots}" for people, shots in sizes)], rows)


def newcomers(draws=10, recipes=RECIPES):
    """30 ORL people and some of another kind. The strangers and the known are of that kind."""
    orl = faces_of("ORL")
    blurred = replace(orl[300:], images=gaussian_filter(orl.images[300:], (0, 3, 3)))
    yale = faces_of("Yale B")
    kinds = [("Yale B", yale, *size) for size in [(1, 1), (1, 5), (2, 5), (5, 5), (10, 5)]]
    kinds += [("Blurred", blurred, 1, 1), ("Blurred", blurred, 3, 5)]
    rows = []
    for name, faces, people, shots in kinds:
        splits = [draw(faces, people, shots, seed) for seed in range(draws)]
        models = [make().fit(orl[:300].split(5)[0]) for make in recipes]
        cells = [
            _cell([rates(copy(model).enroll(train), *probes) for train, *probes in splits])
            for model in models
        ]
        rows.append([f"{name}, {people} x {shots}", *cells])
    print_rows(["Newcomers", *HEADINGS], rows)


def frozen(draws=10):
    """Steps frozen on the 10 or 20 enrolled ORL people themselves, or on 18 others."""
    features, orl = fc.Recognizer().recipe()[:3], faces_of("ORL")
    recipes = {
        "`PCA(20)`": [fc.PCA(20), fc.NearestTemplate("euclidean")],
        "`FLD()`": [fc.FLD(), fc.NearestTemplate("euclidean")],
        "`FLD()`, cosine": [fc.FLD(), fc.NearestTemplate("cosine")],
        "`KernelPCA(20)`": [fc.KernelPCA(20), fc.NearestTemplate("euclidean")],
        "The default's `WCCN()`": [*features, fc.WCCN(), fc.NearestTemplate("cosine")],
    }

    def measure(steps, people, on_others, seed):
        is_other = np.isin(orl.labels, orl.people[seed : seed + 18 * on_others])
        train, *probes = draw(orl[~is_other], people, 5, seed)
        source = fc.Recognizer(steps, false_accept_rate=None)
        *fixed, learned, _ = source.fit(orl[is_other] if on_others else train).steps_
        return rates(fc.Recognizer([*fixed, fc.Frozen(learned), steps[-1]]).fit(train), *probes)

    cases = {"10, on them": (10, False), "20, on them": (20, False), "10, on others": (10, True)}
    rows = [
        [name]
        + [_cell([measure(steps, *case, seed) for seed in range(draws)]) for case in cases.values()]
        for name, steps in recipes.items()
    ]
    print_rows(["Frozen step", *cases], rows)


def history():
    """Per cent of answers that equal those of one `fit`, after 20 random changes."""
    train, test = faces_of("ORL").split(5)
    cells = []
    for make in RECIPES:
        random, model = np.random.default_rng(0), make().fit(train[:50])
        for person in random.choice(train.people, 20):
            is_in = person in model.classes_
            model = model.remove(person) if is_in else model.enroll(train[train.labels == person])
        fresh = make().fit(train[np.isin(train.labels, model.classes_)])
        pairs = zip(model.identify(test), fresh.identify(test), strict=True)
        cells.append(f"{100 * np.mean([ours.label == theirs.label for ours, theirs in pairs]):.1f}")
    print_rows(HEADINGS, [cells])


def svm():
    orl = faces_of("ORL")
    uneven = (np.arange(400) % 10 == 0) | (np.arange(400) < 10)
    splits = {"first five": orl.split(5), "ten of one, one of 39": (orl[uneven], orl[~uneven])}
    scores = [fc.pca_svm().fit(train).score(test) for train, test in splits.values()]
    print_rows(list(splits), [[f"{100 * score:.1f}" for score in scores]])


def embeddings():
    """Gaussian people in 128 dimensions, whose images vary by 0.6 of what people do."""
    rows = []
    for people, shots in [(1, 1), (1, 4), (2, 1), (4, 4), (30, 4), (1000, 1), (100_000, 4)]:
        results = []
        for seed in range(DRAWS if people < 10_000 else 3):
            random = np.random.default_rng(seed)
            centres = random.standard_normal((people + 1000, 128), np.float32)
            owners = np.r_[np.repeat(range(people), shots), random.integers(people, size=300)]
            owners = np.r_[owners, people + np.arange(1000)]
            X = centres[owners] + 0.6 * random.standard_normal((len(owners), 128), np.float32)
            model = fc.Recognizer([fc.NearestTemplate("cosine")]).fit(X[:-1300], owners[:-1300])
            named = np.array([match.label for match in model.identify(X[-1300:])])
            unknown = np.mean([label is not None for label in named[300:]])
            results.append((unknown, np.mean(named[:300] == owners[-1300:-1000]), 0))
        rows.append([f"{people:,} x {shots}", _cell(results)])
    print_rows(["People x shots", "Cosine"], rows)


def rank():
    """Per cent named rightly with WCCN's bounded rank, and with every direction damped."""
    crowd = fc.make_faces(500, 6, (56, 46))
    splits = {
        "Yale B": faces_of("Yale B").split(16, 0),
        "LFW, unaligned": faces_of("LFW, unaligned").split(5),
        "Generated": crowd.split(4),
    }
    rows = []
    for name, (train, test) in splits.items():
        model = fc.Recognizer(false_accept_rate=None)
        scores = [model.set_params(wccn__rank=each).fit(train).score(test) for each in (320, None)]
        rows.append([name, f"{len(train):,}", *(f"{100 * score:.1f}" for score in scores)])
    print_rows(["Set", "Images", "`rank=320`", "`rank=None`"], rows)


def cost(sizes=(400, 4000, 20_000)):
    """The default recipe on generated faces of 112 x 112, five a person."""
    rows = []
    for count in sizes:
        faces = fc.make_faces(count // 5, 5, (112, 112))
        with TemporaryDirectory() as folder:
            path, start = Path(folder, "model"), perf_counter()
            model = fc.Recognizer().fit(faces)
            model.identify(faces[:1])
            fitting = perf_counter() - start
            model.save(path)
            del model
            start = perf_counter()
            fc.load(path).identify(faces[:1])
            loading, size = perf_counter() - start, path.stat().st_size / count / 1000
        rows.append([f"{count:,}", f"{fitting:.2f}", f"{loading:.2f}", f"{size:.1f}"])
    print_rows(["Images", "`fit` and an answer, s", "`load` and an answer, s", "kB an image"], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", fc.CalibrationWarning)
    tables = [few, classic, sets, newcomers, frozen, history, svm, embeddings, rank, cost]
    for table in tables:
        if table.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            print(f"\n{table.__name__}: {table.__doc__ or ''}\n")
            table()
