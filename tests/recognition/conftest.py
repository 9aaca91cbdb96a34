import pytest

import facecore as fc


@pytest.fixture(params=[fc.Recognizer, fc.eigenfaces, fc.fisherfaces, fc.pca_svm, fc.lbph])
def recipe(request):
    return request.param
