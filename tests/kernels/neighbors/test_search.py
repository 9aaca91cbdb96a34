import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from facecore._kernels.neighbors.gallery import METRICS, Gallery
from facecore._kernels.runtime import dispatch
from tests import reference
from tests.reference import random_rows

SCREENED = ["euclidean", "cosine", "manhattan"]


def assert_exact(templates, probes, metric, count):
    distances, indices = Gallery(templates, metric).nearest(probes, count)
    expected, expected_indices = reference.nearest(probes, templates, metric, count)
    assert_array_equal(indices, expected_indices)
    assert_allclose(distances, expected, rtol=1e-12, atol=1e-14 * (metric == "cosine"))


@given(
    st.integers(1, 900),
    st.integers(2, 70),
    st.integers(1, 40),
    st.sampled_from(list(METRICS)),
    st.sampled_from([np.float32, np.float64]),
    st.floats(0, 1),
)
def test_matches_brute_force(size, features, probes, metric, dtype, share):
    rows = random_rows((size + probes, features), dtype)
    rows = np.abs(rows) if metric == "chi2" else rows
    assert_exact(rows[:size], rows[size:], metric, max(1, int(share**3 * size)))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_ties_go_to_the_lowest_index(metric):
    rows = (random_rows((3000, 5), np.uint8) % 3).astype(np.float32)
    assert_exact(rows[50:], rows[:50], metric, 30)


@pytest.mark.parametrize("metric", SCREENED)
@pytest.mark.parametrize("trouble", ["shift", "giant", "crowd", "far", "huge", "tiny", "spiky"])
def test_hard_galleries(metric, trouble):
    rows = random_rows((1530, 37))
    if trouble == "shift":
        rows = (rows + 1e4).astype(np.float32)
    elif trouble == "giant":
        rows[30] *= 1e6
        rows[3] = rows[30] + 1
    elif trouble == "crowd":
        rows[::2] = rows[0] + 1e-5 * rows[::2]
    elif trouble == "far":
        rows[:30] *= np.geomspace(1e-6, 1e6, 30)[:, None]
    elif trouble == "spiky":
        rows **= 7
    else:
        rows *= 1e120 if trouble == "huge" else 1e-120
    gallery, probes = Gallery(rows[30:], metric), rows[:30]
    every = gallery.distances(probes)
    assert_allclose(
        every, reference.distances(probes, rows[30:], metric), 1e-12, 4e-15 * (metric == "cosine")
    )
    assert_array_equal(gallery.nearest(probes, 4)[1], every.argsort(axis=1, kind="stable")[:, :4])


@pytest.mark.parametrize("metric", METRICS)
def test_a_template_is_at_distance_zero_from_itself(metric):
    rows = np.abs(random_rows((200, 131), np.float32))
    distances, indices = Gallery(rows, metric).nearest(rows, 1)
    assert_array_equal(distances, 0)
    assert_array_equal(indices[:, 0], np.arange(200))


def test_a_zero_vector_is_at_cosine_distance_one():
    rows = -np.abs(random_rows((100, 8)))
    rows[70] = 0
    assert_exact(rows, np.array([np.ones(8), np.zeros(8)]), "cosine", 2)


@pytest.mark.parametrize("metric", METRICS)
def test_batch_threads_and_instruction_set_change_no_bit(metric, level, set_threads):
    rows = np.abs(random_rows((5150, 45), np.float32))
    gallery, probes = Gallery(rows[150:], metric), rows[:150]
    together = gallery.nearest(probes, 3)
    set_threads(7)
    assert_array_equal(gallery.nearest(probes, 3), together)
    assert_array_equal(gallery.nearest(probes[9:10], 3), np.array(together)[:, 9:10])
    dispatch.set_level("portable")
    try:
        assert_array_equal(gallery.nearest(probes, 3), together)
    finally:
        dispatch.set_level(level)


def falling_spread(size, features):
    return random_rows((size, features), np.float32) * np.geomspace(1, 0.01, features, dtype="f")


def assert_same_as_every_distance(gallery, probes, count):
    expected = gallery.distances(probes).argsort(axis=1, kind="stable")[:, :count]
    assert_array_equal(gallery.nearest(probes, count)[1], expected)


@pytest.mark.slow
@pytest.mark.parametrize("metric", SCREENED)
def test_leading_dimensions_lose_no_neighbour(metric):
    """Also of templates that come later, and on another scale."""
    rows = falling_spread(34_000, 256)
    rows[33_000:] *= 30
    rows[::997, :128] = rows[5, :128]  # alike wherever the first scan looks
    first = Gallery(rows[:33_000], metric, len(rows))
    whole = Gallery(rows, metric, extends=first)
    for count, probe in (1, 5), (3, 997), (40, 32_000), (2, 33_500):
        assert_same_as_every_distance(whole, rows[probe : probe + 2] * np.float32(1.1), count)


@pytest.mark.slow
@pytest.mark.parametrize("features", [1200, 2048])
def test_two_long_probes_with_leading_dimensions(features):
    spread = np.arange(1, features + 1, dtype="f") ** np.float32(-0.4)
    rows = random_rows((9_000_000 // features, features), np.float32) * spread
    assert_same_as_every_distance(Gallery(rows, "euclidean"), rows[:2], 2)


@given(
    st.integers(40, 3000),
    st.integers(1, 200),
    st.sampled_from(SCREENED),
    st.sampled_from([1, 3, 9]),
    st.integers(1, 40),
    st.integers(1, 50),
)
def test_bounds_hold_on_uneven_data(size, features, metric, power, count, period):
    rows = falling_spread(size + 5, features) ** power
    rows[5::period] = np.rint(rows[5::period])  # zero vectors, copies and ties
    assert_same_as_every_distance(Gallery(rows[5:], metric), rows[:7], count)


@pytest.mark.parametrize("features", [65_000, 70_001])
def test_long_extreme_vectors_do_not_overflow(features):
    signs = np.where(random_rows((36, features), np.uint8) > 127, 1, -1).astype(np.float32)
    for metric in "euclidean", "manhattan":
        assert_exact(signs[2:], signs[:4], metric, 2)


@pytest.mark.parametrize("probes", [3, 30])
def test_a_gallery_for_one_search_answers_alike(probes):
    rows = random_rows((500, 40), np.float32)
    assert_same_as_every_distance(Gallery(rows, "cosine", once=True), rows[:probes] + 1, 5)
