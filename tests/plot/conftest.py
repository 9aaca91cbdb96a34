import pytest

import facecore as fc


@pytest.fixture(scope="session")
def train(faces):
    return faces.split(3)[0]


@pytest.fixture(scope="session")
def probes(faces):
    return faces.split(3)[1]


@pytest.fixture(scope="session")
def model(train):
    return fc.fisherfaces().fit(train)


@pytest.fixture(scope="session")
def evaluation(faces):
    return fc.evaluate(fc.eigenfaces(3), faces, cv=3)


@pytest.fixture(scope="session")
def search(faces):
    grid = {"svc__kernel": ["rbf", "sigmoid"], "svc__gamma": [0.1, 0.001, 0.01, -1]}
    return fc.search(fc.pca_svm(10, C=10), grid, faces, cv=3)


@pytest.fixture(scope="session")
def comparison(faces):
    methods = {"$PCA": fc.eigenfaces(), "pixels": fc.NearestTemplate()}
    return fc.compare_methods(methods, faces, train_per_person=2, repeats=2, dimensions=[2, 9, 99])
