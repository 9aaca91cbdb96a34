"""The third part: tuning the SVM's kernel, gamma and number of components."""

import warnings
from typing import Any, NamedTuple

import numpy as np

import facecore as fc
from facecore.cli.demo.timing import duration, timed
from facecore.cli.loading import headcount
from facecore.cli.messages import describe
from facecore.cli.output import print_table, say
from facecore.cli.splitting import make_folds

KERNEL, GAMMA, COMPONENTS = "svc__kernel", "svc__gamma", "pca__n_components"

_MOST_PEOPLE, _MOST_SHOTS = 40, 10  # so that a large set takes no longer
_FIXED = {"svc__C": 10, KERNEL: "sigmoid", COMPONENTS: 20, "false_accept_rate": None}
_FOLD_NAMES = {"shots": "shot folds", "shuffled": "shuffled folds"}


class Experiment(NamedTuple):
    name: str
    title: str
    parameter: str  # the one to plot against
    grid: dict[str, Any]


class Finding(NamedTuple):
    experiment: Experiment
    searches: dict[str, fc.Search]  # by the name of the folds


def run_study(faces: fc.Faces) -> list[Finding]:
    faces = _first(faces, _MOST_PEOPLE)
    say()
    if len(faces.people) < 2:
        say("Skipped the SVM study, which needs two people with two images each.")
        return []
    say(f"SVM study on {headcount(len(faces), len(faces.people))}: PCA, scaling, SVC with C = 10.")
    say("Shot fold s tests everyone's image s; shuffled folds ignore who is who.")
    experiments = _experiments(len(faces))
    try:
        with warnings.catch_warnings():
            # The grids reach into hopeless settings on purpose, and the folds of any set will do.
            warnings.simplefilter("ignore", UserWarning)
            findings = _run(experiments, faces)
            _time_by_people(experiments[1], faces)
    except ValueError as error:
        say(f"Skipped the SVM study: {describe(error)}")
        return []
    return findings


def _experiments(images: int) -> list[Experiment]:
    draw = np.random.default_rng(0).uniform
    kernels = {KERNEL: ["rbf", "poly", "sigmoid"], GAMMA: np.geomspace(1e-4, 1, 9)}
    counts = [count for count in (2, 5, 10, 20, 30, 40, 60, 80, 100) if count < images]
    sweep = {COMPONENTS: counts, GAMMA: [0.01, 0.025, 0.04]}
    return [
        Experiment("kernels", "3 kernels, gamma 0.0001 to 1", GAMMA, kernels),
        Experiment("gamma-wide", "50 gammas in [0.001, 1]", GAMMA, {GAMMA: 10 ** draw(-3, 0, 50)}),
        Experiment("gamma-fine", "50 gammas in [0.01, 0.05]", GAMMA, {GAMMA: draw(0.01, 0.05, 50)}),
        Experiment("components", f"2 to {counts[-1]} components, 3 gammas", COMPONENTS, sweep),
    ]


def _run(experiments: list[Experiment], faces: fc.Faces) -> list[Finding]:
    findings, rows = [Finding(each, {}) for each in experiments], []
    for kind, folds in _FOLD_NAMES.items():
        for experiment, searches in findings:
            searches[folds], seconds = timed(_search, experiment, faces, kind)
            best = _FIXED | searches[folds].best_params
            rows.append(
                {
                    "folds": kind,
                    "search": experiment.title,
                    "best": searches[folds].best_score,
                    "kernel": best[KERNEL],
                    "k": best[COMPONENTS],
                    "gamma": best[GAMMA],
                    "ms": round(1000 * seconds),
                }
            )
    print_table(rows, {"best": ".2%", "gamma": ".3g"})
    for folds in _FOLD_NAMES.values():
        say(f"Best on {folds}: {max(each.searches[folds].best_score for each in findings):.2%}")
    say("These are optimistic, since each winner was chosen by its score.")
    return findings


def _time_by_people(experiment: Experiment, faces: fc.Faces) -> None:
    say()
    for count in sorted({max(2, len(faces.people) // 2), len(faces.people)}):
        search, seconds = timed(_search, experiment, _first(faces, count), "shots")
        best = search.best_score
        say(f"{experiment.title} at {count} people: {duration(seconds)}, best {best:.2%}")


def _search(experiment: Experiment, faces: fc.Faces, kind: str) -> fc.Search:
    model = fc.pca_svm().set_params(**_FIXED)
    return fc.search(model, experiment.grid, faces, cv=make_folds(faces, kind))


def _first(faces: fc.Faces, people: int) -> fc.Faces:
    """The first shots of the first people who have enough to be tested."""
    owned = (np.flatnonzero(faces.labels == person)[:_MOST_SHOTS] for person in faces.people)
    chosen = [rows for rows in owned if len(rows) > 1][:people]
    return faces[np.concatenate([np.empty(0, int), *chosen])]
