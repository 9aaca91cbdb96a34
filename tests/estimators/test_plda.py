import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import eigvalsh
from scipy.stats import multivariate_normal

import facecore as fc


def draw(people, seed=0, width=6):
    """Rows from the model itself, one to six a person, with its two covariances."""
    rng = np.random.default_rng(seed)
    person, image = rng.normal(size=(2, width, width)) + 2 * np.eye(width)
    labels = np.repeat(np.arange(people), rng.integers(1, 7, people))
    rows = (rng.normal(size=(people, width)) @ person)[labels]
    rows += rng.normal(size=rows.shape) @ image + 50
    return rows, labels, person.T @ person, image.T @ image


@pytest.mark.parametrize("seed", range(3))
def test_it_recovers_the_covariances(seed):
    rows, labels, between, within = draw(20_000, seed)
    plda = fc.PLDA(shrinkage=0).fit(rows, labels)
    assert_allclose(plda.between_variance_, eigvalsh(between, within)[::-1], rtol=0.05, atol=0.01)
    assert_allclose(plda.components_ @ within @ plda.components_.T, np.eye(6), atol=0.03)


def test_the_ratio_is_that_of_the_two_gaussians():
    rows, labels, _, _ = draw(200)
    plda = fc.PLDA().fit(rows, labels)
    back = np.linalg.inv(plda.components_)
    between = back * plda.between_variance_ @ back.T
    total = between + back @ back.T
    pairs = np.c_[rows[:20], rows[1:21]] - np.tile(plda.mean_, 2)
    same, other = (
        multivariate_normal(cov=np.block([[total, shared], [shared, total]])).logpdf(pairs)
        for shared in (between, 0 * between)
    )
    assert_allclose(plda.log_likelihood_ratio(rows[:20], rows[1:21]), same - other, atol=1e-8)
    with pytest.raises(ValueError, match="A has 2 samples and B has 3"):
        plda.log_likelihood_ratio(rows[:2], rows[:3])


def test_wide_rows_give_what_their_span_does():
    rows, labels, _, _ = draw(8, width=100)
    reduced = fc.PCA().fit_transform(rows)
    wide, narrow = (fc.PLDA().fit_transform(each, labels) for each in (rows, reduced))
    assert wide.shape == (len(rows), 7)
    assert_allclose(wide @ wide.T, narrow @ narrow.T, atol=1e-7)


def test_one_image_each_still_gives_axes():
    rows = draw(30)[0][:12]
    assert np.isfinite(fc.PLDA(3).fit_transform(rows, np.arange(12))).all()


def test_it_helps_people_that_it_never_saw(data_folder):
    faces = fc.load_faces(data_folder / "yaleb", size=(24, 21))
    seen = np.isin(faces.labels, np.unique(faces.labels)[:28])
    images, labels = faces.images[~seen], faces.labels[~seen]

    def accuracy(step):
        points = step.fit(faces.images[seen], faces.labels[seen]).transform(images)
        return fc.NearestTemplate("cosine").fit(points[::16], labels[::16]).score(points, labels)

    assert accuracy(fc.PLDA()) > accuracy(fc.PCA(27)) + 0.2
