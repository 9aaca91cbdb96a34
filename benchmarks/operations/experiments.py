"""Whole experiments, against the loops that they replace."""

import numpy as np

import facecore as fc
from benchmarks.case import Operation, as_is, close, mostly_equal

# With two images a person Sw would be all but singular, which each library treats in its own way.
_COUNTS, _REPEATS, _DIMENSIONS = (3, 4, 5), 5, (10, 20, 39)


def _evaluated(images, labels):
    return lambda: fc.evaluate(fc.eigenfaces(), images, labels, cv="loo").predictions, as_is


def _refitted(images, labels):
    """Our own loop, which is far quicker than any other library's."""
    model = fc.eigenfaces().set_params(false_accept_rate=None)

    def name(index):
        model.fit(np.delete(images, index, axis=0), np.delete(labels, index))
        return model.predict(images[index])[0]

    return lambda: list(map(name, range(len(images)))), as_is


LEAVE_ONE_OUT = Operation({"facecore": _evaluated, "facecore refitted": _refitted}, mostly_equal(1))


def _table(images, labels):
    methods = {
        "PCA": fc.eigenfaces(39),
        "LDA": fc.Recognizer([fc.PCA(40), fc.FLD(shrinkage=1e-9), fc.NearestTemplate()]),
    }
    options = {"train_per_person": _COUNTS, "repeats": _REPEATS, "dimensions": _DIMENSIONS}
    return (
        lambda: fc.compare_methods(methods, images, labels, **options),
        lambda result: np.reshape([cell.accuracy for cell in result.by_dimension], (2, 3, 3)),
    )


def _sklearn_table(images, labels):
    """A careful loop, with one PCA and one LDA a split."""
    from sklearn.decomposition import PCA
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.neighbors import KNeighborsClassifier

    X = images.reshape(len(images), -1).astype(np.float32)

    def scores(train, test):
        points = PCA(40, random_state=0).fit(X[train]).transform(X)
        lda = LinearDiscriminantAnalysis().fit(points[train], labels[train])
        nearest = KNeighborsClassifier(1)
        return [
            [
                nearest.fit(Z[train, :k], labels[train]).score(Z[test, :k], labels[test])
                for k in _DIMENSIONS
            ]
            for Z in (points, lda.transform(points))
        ]

    def table():
        splits = [fc.random_splits(labels, count, _REPEATS) for count in _COUNTS]
        return np.mean([[scores(*split) for split in each] for each in splits], axis=1)

    return table, lambda means: means.swapaxes(0, 1)


TABLE = Operation({"facecore": _table, "scikit-learn": _sklearn_table}, close(0.03))
