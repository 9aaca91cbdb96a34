"""Grid and random search."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from facecore.core.estimator import clone
from facecore.core.progress import progress
from facecore.core.steps import input_for
from facecore.core.validation import Array
from facecore.evaluation.candidates import Grid, expand
from facecore.evaluation.samples import as_recognizer, labelled_samples
from facecore.evaluation.shared_work import cross_validate
from facecore.evaluation.splits import make_splits


@dataclass(frozen=True)
class Setting:
    """One candidate of a search. If it failed, `error` says why and `score` is NaN."""

    params: dict[str, Any]
    score: float  # the mean of the folds' accuracies
    fold_scores: Array
    seconds: float  # with an equal share of the work that it had in common with others
    error: str | None


class Search:
    """A parameter search. `search` makes and runs one, and `evaluate` can repeat one in each fold.

    Parameters
    ----------
    model : Recognizer or classifier
        It is copied, and never fitted itself.
    grid : dict, or list of dict
        Lists or SciPy distributions by parameter name, such as `svc__gamma`.
    cv : int, "loo", splitter or list of (train, test), default 10
        A number of stratified, shuffled folds, leave-one-out, a scikit-learn splitter, or
        index pairs such as `kfold` and `random_splits` give.
    n_iter : int, optional
        Try this many random candidates. By default all combinations of lists are tried, or
        ten draws where there is a distribution.
    random_state : int, Generator or None, default 0
        Seeds the folds and the draws.

    Attributes
    ----------
    best_params, best_score
        The winner, and its mean accuracy over the folds.
    best_model
        The winner, fitted on all the samples.
    candidates : list
        Each one's `params`, `score`, `fold_scores`, `seconds` and `error`.
    table : list of dict
        The same as rows.

    Examples
    --------
    >>> import facecore as fc
    >>> faces = fc.make_faces(people=8, shots=4, size=(28, 23))
    >>> grid = {"pca__n_components": [1, 12]}
    >>> fc.Search(fc.eigenfaces(), grid, cv=2).fit(faces).best_params
    {'pca__n_components': 12}
    """

    candidates: list[Setting]
    best_params: dict[str, Any]
    best_score: float
    best_model: Any

    def __init__(
        self,
        model: Any,
        grid: Grid,
        *,
        cv: Any = 10,
        n_iter: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.model = model
        self.grid = grid
        self.cv = cv
        self.n_iter = n_iter
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Score every candidate, and fit the best on all the samples.

        Parameters
        ----------
        X : Faces, images or rows
            The samples.
        y : array of shape (n,), optional
            Each one's label. `Faces` bring their own.

        Returns
        -------
        self
            The finished search.
        """
        model = as_recognizer(self.model)
        samples, labels = labelled_samples(model, X, y)
        best = self.choose(samples, labels)
        self.best_model = (
            best.fit(X, y) if model is self.model else best.fit(input_for(best, samples), labels)
        )
        return self

    def choose(self, samples: Array, labels: Array) -> Any:
        """Score every candidate, without fitting the winner.

        Parameters
        ----------
        samples : ndarray
            Images or rows, as `Recognizer.prepare` gives them.
        labels : ndarray of shape (n,)
            Each one's label.

        Returns
        -------
        Recognizer or classifier
            The first of the best, unfitted.
        """
        settings = expand(self.grid, self.n_iter, self.random_state)
        if unshared := {name for params in settings for name in params} & {
            "size",
            "crop",
            "detect",
        }:
            raise ValueError(f"{unshared.pop()} changes how images are read; search a Resize step.")
        models = [clone(self.model).set_params(**_cloned(params)) for params in settings]
        splits = make_splits(self.cv, samples, labels, self.random_state)
        with progress(len(models) * len(splits), "Searching", "fit") as advance:
            trials = cross_validate(models, samples, labels, splits, advance)
        if all(trial.error for trial in trials):
            raise ValueError(f"Every candidate failed; the first: {trials[0].error}") from trials[
                0
            ].error
        candidates = [
            Setting(
                params,
                float(trial.scores.mean()),
                trial.scores,
                sum(trial.seconds),
                f"{type(trial.error).__name__}: {trial.error}" if trial.error else None,
            )
            for params, trial in zip(settings, trials, strict=True)
        ]
        # Rounding, so that the order in which equal fold scores were summed breaks no tie.
        best = int(np.nanargmax(np.round([each.score for each in candidates], 12)))
        self.candidates, self.best_params = candidates, settings[best]
        self.best_score = candidates[best].score
        return models[best]

    @property
    def table(self) -> list[dict[str, Any]]:
        """A row for each candidate, as `pandas.DataFrame` and `csv.DictWriter` take them."""
        names = dict.fromkeys(name for each in self.candidates for name in each.params)
        return [
            {name: each.params.get(name) for name in names}
            | {"score": each.score, "seconds": each.seconds, "error": each.error}
            | {f"fold_{fold}": score for fold, score in enumerate(each.fold_scores.tolist(), 1)}
            for each in self.candidates
        ]

    def __repr__(self) -> str:
        if not hasattr(self, "candidates"):
            return f"Search({self.model!r}, {self.grid!r})"
        failures = sum(each.error is not None for each in self.candidates)
        return (
            f"<Search: best of {len(self.candidates)} is {self.best_params} at "
            f"{self.best_score:.2%}{f'; {failures} failed' if failures else ''}>"
        )


def _cloned(params: dict[str, Any]) -> dict[str, Any]:
    """Steps given in a grid are shared by many candidates, which go on to set their parameters."""
    return {name: clone(value) for name, value in params.items()}


def search(
    model: Any,
    grid: Grid,
    X: Any,
    y: Any = None,
    *,
    cv: Any = 10,
    n_iter: int | None = None,
    random_state: Any = 0,
) -> Search:
    """Find the parameters of `model` that cross-validate best.

    Parameters
    ----------
    model : Recognizer or classifier
        It is copied, and never fitted itself.
    grid : dict, or list of dict
        Lists or SciPy distributions by parameter name, such as `svc__gamma`.
    X : Faces, images or rows
        The samples.
    y : array of shape (n,), optional
        Each one's label. `Faces` bring their own.
    cv : int, "loo", splitter or list of (train, test), default 10
        A number of stratified, shuffled folds, leave-one-out, a scikit-learn splitter, or
        index pairs such as `kfold` and `random_splits` give.
    n_iter : int, optional
        Try this many random candidates. By default all combinations of lists are tried, or
        ten draws where there is a distribution.
    random_state : int, Generator or None, default 0
        Seeds the folds and the draws.

    Returns
    -------
    Search
        Every candidate's score, and the best one fitted on all the samples.

    Examples
    --------
    >>> import facecore as fc
    >>> faces = fc.make_faces(people=8, shots=4, size=(28, 23))
    >>> grid = {"pca__n_components": [1, 12]}
    >>> fc.search(fc.eigenfaces(), grid, faces, cv=2).best_params
    {'pca__n_components': 12}
    """
    return Search(model, grid, cv=cv, n_iter=n_iter, random_state=random_state).fit(X, y)
