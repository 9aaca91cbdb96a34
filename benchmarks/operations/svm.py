"""SVC training and prediction, and the parameter search."""

from importlib import import_module

import numpy as np

import facecore as fc
from benchmarks.case import Operation, as_is, mostly_equal

_MODULES = {"facecore": "facecore", "scikit-learn": "sklearn.svm", "intelex": "sklearnex.svm"}
_INTELEX_CLASSES = 100  # it takes minutes beyond this


def _contenders(prepare):
    def of(library):
        def contender(X, y, options, *rest):
            if library == "intelex" and y.max() >= _INTELEX_CLASSES:
                return None
            return prepare(import_module(_MODULES[library]).SVC(**options), X, y, *rest)

        return contender

    return {library: of(library) for library in _MODULES}


def _fit(model, X, y):
    return lambda: model.fit(X, y), lambda fitted: fitted.predict(X[:200])


def _predict(model, X, y, probes):
    model.fit(X, y)
    return lambda: model.predict(probes), as_is


def _liblinear(X, y, options):
    """It also penalises the intercept, and stops sooner; `SVC` would take minutes."""
    from sklearn.svm import LinearSVC

    model = LinearSVC(C=options["C"], loss="hinge", tol=0.01, random_state=0)
    return _fit(model, X, y)


SVC_FIT = Operation(_contenders(_fit), mostly_equal(0.99))
LINEAR_FIT = Operation(
    {"facecore": SVC_FIT.contenders["facecore"], "scikit-learn LinearSVC": _liblinear},
    mostly_equal(0.97),
)
SVC_PREDICT = Operation(_contenders(_predict), mostly_equal(0.99))


def _search(images, y, gammas):
    model, folds = fc.pca_svm(20, C=10, kernel="sigmoid"), fc.kfold(y, shuffle=False)
    return (
        lambda: fc.search(model, {"svc__gamma": gammas}, images, y, cv=folds),
        lambda result: [candidate.score for candidate in result.candidates],
    )


def _fold_scores(X, y, train, test, gammas):
    from sklearn import decomposition, pipeline, preprocessing, svm

    steps = pipeline.make_pipeline(
        decomposition.PCA(20, random_state=0), preprocessing.StandardScaler()
    )
    fitted_on, probes = steps.fit_transform(X[train]), steps.transform(X[test])
    models = (svm.SVC(C=10, kernel="sigmoid", gamma=gamma) for gamma in gammas)
    return [model.fit(fitted_on, y[train]).score(probes, y[test]) for model in models]


def _search_sklearn(images, y, gammas):
    """One PCA a fold, and the folds in parallel."""
    from joblib import Parallel, delayed

    X, folds = images.reshape(len(y), -1).astype(np.float32), fc.kfold(y, shuffle=False)
    jobs = [delayed(_fold_scores)(X, y, *fold, gammas) for fold in folds]
    return lambda: Parallel(fc.get_num_threads())(jobs), lambda scores: np.mean(scores, axis=0)


PARAMETER_SEARCH = Operation(
    {"facecore": _search, "scikit-learn": _search_sklearn},
    lambda ours, theirs: bool(np.abs(ours - theirs).mean() <= 0.01),
)
