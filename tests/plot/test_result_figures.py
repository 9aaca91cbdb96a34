import io
from dataclasses import replace

import numpy as np
import pytest

import facecore as fc


def legend(figure):
    return [text.get_text() for text in figure.axes[0].get_legend().get_texts()]


def test_the_curves_show_the_evaluation(evaluation):
    np.testing.assert_array_equal(
        fc.plot.cmc(evaluation).axes[0].lines[0].get_ydata(), evaluation.cmc
    )
    for draw in fc.plot.roc, fc.plot.det:
        figure = draw(evaluation)
        assert legend(figure) == [f"EER {evaluation.eer:.1%}"]
        assert figure.axes[0].lines[1].get_xdata() == pytest.approx([evaluation.eer])
    dot = fc.plot.open_set(evaluation).axes[0].lines[1]
    assert dot.get_ydata() == pytest.approx([evaluation.open_set.identification_rate])


def test_a_curve_that_was_not_measured_says_what_it_needs(model, probes):
    with pytest.raises(ValueError, match="needs strangers"):
        fc.plot.open_set(fc.evaluate(model, probes))


def test_names_stay_text(evaluation):
    names = ["$\\broken{$", "_hidden", "\x1b[31m"]
    figure = fc.plot.cmc(dict.fromkeys(names, evaluation))
    figure.savefig(io.BytesIO(), dpi=30)
    assert [each.split(":")[0] for each in legend(figure)] == [*names[:2], "\\x1b[31m"]
    labels = np.resize(names, len(evaluation.labels))
    figure = fc.plot.confusion_matrix(replace(evaluation, labels=labels, predictions=labels))
    figure.savefig(io.BytesIO(), dpi=30)
    assert names[0] in [each.get_text() for each in figure.axes[0].get_xticklabels()]


def test_the_confusion_matrix_has_true_people_down_in_numeric_order(evaluation):
    ax = fc.plot.confusion_matrix(evaluation).axes[0]
    people = [each.get_text() for each in ax.get_yticklabels()]
    assert people == [f"s{number}" for number in range(1, 13)]
    for text in ax.texts:
        answer, person = (people[index] for index in text.get_position())
        probes = (evaluation.labels == person) & (evaluation.predictions == answer)
        assert int(text.get_text()) == probes.sum()
    assert sum(int(text.get_text()) for text in ax.texts) == 72


def test_many_people_get_a_colour_bar_in_place_of_numbers(evaluation):
    crowd = replace(evaluation, labels=np.arange(72), predictions=np.arange(72) // 2)
    figure = fc.plot.confusion_matrix(crowd)
    assert (len(figure.axes), len(figure.axes[0].texts)) == (2, 0)


def test_gamma_gets_a_log_axis_and_each_kernel_a_line(search):
    figure = fc.plot.search_scores(search, "svc__gamma", by="svc__kernel")
    assert figure.axes[0].get_xscale() == "log"
    assert figure.axes[0].get_xlabel() == "Kernel coefficient gamma"
    assert [each.split(":")[0] for each in legend(figure)] == ["rbf", "sigmoid"]
    rbf = {each.params["svc__gamma"]: each.score for each in search.candidates[:3]}
    np.testing.assert_array_equal(figure.axes[0].lines[0].get_xydata(), sorted(rbf.items()))


def test_words_become_ticks_with_the_best_of_the_other_parameters(search):
    ax = fc.plot.search_scores(search, "svc__kernel").axes[0]
    assert [each.get_text() for each in ax.get_xticklabels()] == ["rbf", "sigmoid"]
    assert max(ax.lines[0].get_ydata()) == pytest.approx(search.best_score)


def test_a_parameter_that_was_not_searched_is_refused(search):
    with pytest.raises(ValueError, match="It has: svc__kernel, svc__gamma"):
        fc.plot.search_scores(search, "gamma")


@pytest.mark.parametrize(
    ("model", "grid", "words"),
    [
        (fc.SVC(), {"C": [1, 10]}, "Penalty C"),
        (fc.eigenfaces(), {"pca__n_components": [2, 4]}, "Number of principal components"),
        (fc.eigenfaces(), {"pca__whiten": [False, True]}, "Whiten (PCA)"),
    ],
)
def test_the_searched_parameter_is_named_in_words(train, model, grid, words):
    search = fc.search(model, grid, train, cv=2)
    assert fc.plot.search_scores(search, *grid).axes[0].get_xlabel() == words


def test_accuracy_by_dimension_ends_at_the_last_axis(comparison):
    curve, level = fc.plot.accuracy_by_dimension(comparison).axes[0].lines
    assert curve.get_xdata().tolist() == [2, 9, 23]
    assert curve.get_ydata().tolist() == [cell.accuracy for cell in comparison.by_dimension]
    assert level.get_ydata()[0] == comparison.cells[1].accuracy
    with pytest.raises(ValueError, match=r"one of \[2\]"):
        fc.plot.accuracy_by_dimension(comparison, 3)


def test_a_log_axis_has_only_plain_labels(faces):
    dimensions = [1, 40]
    table = fc.compare_methods(["eigenfaces"], faces, repeats=1, dimensions=dimensions)
    figure = fc.plot.accuracy_by_dimension(table)
    figure.draw_without_rendering()
    labels = {label.get_text() for label in figure.axes[0].get_xticklabels(which="both")}
    assert {"1", "2", "5", "10", "20"} <= labels
    assert not any("times" in label for label in labels)


def test_a_legend_says_what_its_lines_differ_in(faces):
    grid = {"svc__gamma": [0.01, 0.1], "pca__n_components": [3, 6]}
    search = fc.search(fc.pca_svm(), grid, faces, cv=2)
    legend = fc.plot.search_scores(search, "svc__gamma", "pca__n_components").axes[0].get_legend()
    assert legend.get_title().get_text() == "Number of principal components"
