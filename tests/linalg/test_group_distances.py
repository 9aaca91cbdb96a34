import numpy as np
import pytest
from numpy.testing import assert_allclose

import facecore as fc
from facecore.linalg.group_distances import group_distances
from tests.reference import random_rows


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("offset", [0, 1e4])
def test_products_agree_with_direct_distances(metric, dtype, offset):
    X, probes = (offset + random_rows((count, 40), seed=count) for count in (300, 50))
    probes[:2], probes[2], probes[3], X[9] = X[:2], X[2] * (1 + 1e-6), 0, 0
    gallery, groups = fc.NearestTemplate(metric).fit(X.astype(dtype)), np.arange(300) % 7
    probes = probes.astype(dtype)
    direct = gallery.distances(probes)
    expected = np.stack([direct[:, groups == group].min(axis=1) for group in range(7)], axis=1)
    found = group_distances(gallery.distances, gallery.templates_, groups, probes, metric)
    assert_allclose(found, expected, rtol=1e-10)
