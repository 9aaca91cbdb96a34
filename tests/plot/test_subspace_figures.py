import numpy as np
import pytest
from PIL import Image

import facecore as fc


def tile(figure, index=0):
    """A 40 x 32 picture from the first row of a sheet."""
    row = figure.axes[0].images[0].get_array()[:40]
    return np.ma.compress_cols(row)[:, 32 * index : 32 * (index + 1)]


def captions(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


def test_the_mean_face_is_the_mean(model, train):
    assert correlation(tile(fc.plot.mean_face(model)), train.images.mean(axis=0)) > 0.99999


def test_eigenfaces_are_the_first_components(model, train):
    figure = fc.plot.eigenfaces(model)
    assert len(captions(figure)) == 32
    assert correlation(tile(figure, 2), model.named_steps_["pca"].components_[2]) > 0.999
    assert len(captions(fc.plot.eigenfaces(fc.PCA(3).fit(train.images)))) == 3


@pytest.mark.parametrize("before", [[], [fc.PCA(20, whiten=True)], [fc.PCA(20), fc.Scaler()]])
def test_a_fisherface_is_the_gradient_of_its_score(train, before):
    images = train.images.astype(float)
    model = fc.Recognizer([*before, fc.FLD(shrinkage=0.5), fc.NearestTemplate()])
    model.fit(images, train.labels)
    nudged = images[0] + np.eye(40 * 32).reshape(-1, 40, 32)
    gradient = (model.transform(nudged) - model.transform(images[:1]))[:, 0]
    assert correlation(tile(fc.plot.fisherfaces(model)), gradient) > 0.999


@pytest.mark.parametrize("whiten", [False, True])
def test_the_error_curve_agrees_with_pca(train, probes, whiten):
    pca = fc.PCA(12, whiten=whiten).fit(train.images)
    curve = fc.plot.reconstruction_error(pca, {"a": train, "b": probes}).axes[0].lines[1]
    expected = [pca.reconstruction_error(probes.images, count).mean() for count in range(13)]
    np.testing.assert_allclose(curve.get_ydata(), expected, rtol=1e-4)


def test_a_face_is_rebuilt_in_tens_and_at_last_exactly(model, train):
    figure = fc.plot.reconstruction(model, train.images[0])
    assert [each.split()[0] for each in captions(figure)] == ["10", "20", "30", "35", "Original"]
    np.testing.assert_allclose(tile(figure, 3), tile(figure, 4), atol=1e-3)
    with pytest.raises(ValueError, match="one image"):
        fc.plot.reconstruction(model, train.images)
    with pytest.raises(ValueError, match="count"):
        fc.plot.reconstruction(model, train.images[0], [36])


def test_images_pass_through_the_steps_before_the_pca(train):
    steps = [fc.Equalize(), fc.PCA(), fc.NearestTemplate()]
    model = fc.Recognizer(steps, size=(20, 16)).fit(train)
    errors = fc.plot.reconstruction_error(model, train).axes[0].lines[0].get_ydata()
    assert errors[-1] < 1e-3 * errors[0]


def test_the_spectrum_marks_ninety_percent(model):
    legend = fc.plot.spectrum(model).axes[0].get_legend().get_texts()
    assert legend[-1].get_text() == f"The first {model.named_steps_['pca'].count_for(0.9)} keep 90%"


def test_a_model_that_cannot_give_the_figure_is_told_why(train):
    with pytest.raises(ValueError, match=r"needs a FLD.*PCA, NearestTemplate"):
        fc.plot.fisherfaces(fc.eigenfaces().fit(train))
    with pytest.raises(fc.NotFittedError):
        fc.plot.eigenfaces(fc.eigenfaces())
    with pytest.raises(ValueError, match="no pictures"):
        fc.plot.eigenfaces(fc.PCA(2).fit(train.images.reshape(len(train), -1)))


@pytest.mark.parametrize("classifier", [fc.eigenfaces(), fc.NearestTemplate()])
def test_a_wrong_match_stands_beside_its_probe(train, classifier):
    classifier.fit(train.images, train.labels)
    impostor = fc.Faces(train.images[4:5], ["$x$"], ["copy"])
    figure = fc.plot.wrong_matches(classifier, impostor, train)
    assert captions(figure) == ["probe\n$x$", "taken for\ns2"]
    np.testing.assert_array_equal(tile(figure, 0), tile(figure, 1))
    assert "0 of 36" in fc.plot.wrong_matches(classifier, train, train).axes[0].get_title()
    with pytest.raises(ValueError, match="no image of 's2'"):
        fc.plot.wrong_matches(classifier, impostor, train[:3])


def test_the_relative_error_divides_by_each_norm(train, probes):
    pca = fc.PCA(12).fit(train.images)
    curve = fc.plot.reconstruction_error(pca, probes, relative=True).axes[0].lines[0]
    norms = np.linalg.norm(probes.images.astype(float), axis=(1, 2))
    expected = [np.mean(pca.reconstruction_error(probes.images, k) / norms) for k in range(13)]
    np.testing.assert_allclose(curve.get_ydata(), expected, rtol=1e-4)
    with pytest.raises(ValueError, match="Image 1 is all zeros"):
        fc.plot.reconstruction_error(pca, probes.images[:2] * [[[1]], [[0]]], relative=True)


def test_a_file_or_a_colour_image_is_rebuilt_as_its_array_is(model, train, tmp_path):
    picture = Image.fromarray(train.images[0]).convert("RGB")
    picture.save(tmp_path / "face.png")
    expected = captions(fc.plot.reconstruction(model, train.images[0]))
    for form in picture, np.asarray(picture), tmp_path / "face.png":
        assert captions(fc.plot.reconstruction(model, form)) == expected


def test_each_class_is_drawn_where_the_model_puts_it(model, probes):
    figure = fc.plot.fisher_axes(model, probes)
    assert captions(figure) == [f"s{number}" for number in range(1, 13)]
    expected = model.transform(probes.images[probes.labels == "s10"])[:, :2]
    np.testing.assert_allclose(figure.axes[0].lines[9].get_xydata(), expected, atol=1e-3)


def test_the_boundary_is_where_the_prediction_changes():
    random = np.random.default_rng(0)
    labels = np.repeat(["rare", "$usual$"], [20, 200])
    rows = random.normal(size=(220, 3)) + (labels == "rare")[:, None]
    fld = fc.FLD().fit(rows, labels)
    ax = fc.plot.fisher_axes(fld, rows, labels).axes[0]
    boundary = ax.lines[-1].get_xdata()[0]
    np.testing.assert_array_equal(fld.transform(rows)[:, 0] > boundary, fld.predict(rows) == "rare")
    assert [each.get_text() for each in ax.get_yticklabels()] == ["$usual$", "rare"]
    with pytest.raises(TypeError, match="pass labels"):
        fc.plot.fisher_axes(fld, rows)
