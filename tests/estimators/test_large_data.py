import pickle
import tracemalloc

import dask.array as da
import numpy as np
import pytest
from dask.distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import facecore as fc
from facecore.linalg import plan, principal_axes
from tests.reference import assert_close, random_rows


def assert_same_axes(model, expected):
    assert_allclose(model.explained_variance_, expected.explained_variance_, rtol=1e-6)
    assert_allclose(model.mean_, expected.mean_, rtol=1e-9, atol=1e-12)
    assert_allclose(model.components_, expected.components_, atol=1e-5)
    assert model.components_.dtype == expected.components_.dtype


@pytest.mark.parametrize("cuts", [[1, 2, 30], [20_000], list(range(0, 24_000, 13))[1:]], ids=len)
@pytest.mark.parametrize(("dtype", "shift"), [(np.uint8, 0), (np.float32, 1e4), (np.float64, 1e8)])
def test_partial_fit_equals_fit(cuts, dtype, shift):
    rows = random_rows((24_000, 50), dtype) + dtype(shift)
    rows = rows[rows[:, 0].argsort()]  # so that the chunks' means drift
    model = fc.PCA(4)
    for chunk in np.split(rows, cuts):
        model.partial_fit(chunk)
    assert_same_axes(model, fc.PCA(4).fit(rows))


def test_partial_fit_solves_only_when_read_and_can_go_on(monkeypatch):
    rows, solves, solve = random_rows((9000, 50)), [], principal_axes.from_moments
    monkeypatch.setattr(principal_axes, "from_moments", lambda *a: solves.append(1) or solve(*a))
    model = fc.PCA(3).partial_fit(rows[:3000]).partial_fit(rows[3000:6000])
    assert not solves
    assert model.transform(rows).shape == (9000, model.n_components_)
    assert len(solves) == 1
    model = pickle.loads(pickle.dumps(model)).partial_fit(rows[6000:])
    assert_same_axes(model, fc.PCA(3).fit(rows))


def test_a_reused_buffer_and_a_bad_chunk_lose_nothing():
    rows, buffer, model = random_rows((40, 300)), np.empty((10, 300)), fc.PCA(3)
    for chunk in np.split(rows, 4):
        buffer[:] = chunk
        model.partial_fit(buffer)
        with pytest.raises(ValueError, match="NaN"):
            model.partial_fit(np.full((2, 300), np.nan))
    assert_same_axes(model, fc.PCA(3).fit(rows))


def test_partial_fit_refusals():
    with pytest.raises(ValueError, match=r"100,000 x 100,000 matrix of 80\.0 GB"):
        fc.PCA(2).partial_fit(np.zeros((2, 100_000), np.uint8))
    rows = random_rows((5, 30))
    with pytest.raises(ValueError, match="at least as many samples as features"):
        fc.PCA(2).fit(rows).partial_fit(rows)


def test_partial_fit_goes_on_from_a_narrow_fit():
    rows = random_rows((90, 7))
    assert_same_axes(fc.PCA(2).fit(rows[:50]).partial_fit(rows[50:]), fc.PCA(2).fit(rows))


@pytest.mark.parametrize("dtype", [np.uint8, ">i2"])
def test_a_mapped_file_is_streamed(tmp_path, dtype):
    rows = np.lib.format.open_memmap(tmp_path / "rows.npy", "w+", dtype, (400_000, 100))
    rows[:] = random_rows(rows.shape, np.uint8) // np.arange(1, 101, dtype=np.uint8)
    rows = np.load(tmp_path / "rows.npy", mmap_mode="r")
    tracemalloc.start()
    model = fc.PCA(2).fit(rows)
    scores = model.transform(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * rows.size
    assert_allclose(scores.var(axis=0, ddof=1, dtype=float), model.explained_variance_, rtol=1e-5)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


def on_workers(rows, size):
    """A Dask array whose blocks refuse to be computed, or gathered, in the test's process."""

    def checked(block):
        from dask.distributed import get_worker

        get_worker()
        return block

    array = da.from_array(rows, chunks=(size, *(-(-n // 2) for n in rows.shape[1:])))
    return array.map_blocks(checked, meta=rows[:0])


@pytest.mark.parametrize("by_passes", [False, True])
@pytest.mark.parametrize("dtype", [np.uint8, np.float64])
@pytest.mark.slow
def test_pca_on_a_cluster(client, dtype, by_passes, monkeypatch):
    if by_passes:
        monkeypatch.setattr(plan, "WIDEST_SCATTER_FOR_BLOCKS", 0)
    images = random_rows((1000, 8, 9), dtype)
    array, expected = on_workers(images, 170), fc.PCA(4, whiten=True).fit(images)
    model = fc.PCA(4, whiten=True).fit(array)
    assert model.solver_ == ("lanczos_rows" if by_passes else "dense_scatter")
    assert_same_axes(model, expected)
    scores = model.transform(array)
    assert isinstance(scores, da.Array)
    model.fit(images[:10])
    assert_close(scores.compute(), expected.transform(images), 1e-4)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "chi2"])
@pytest.mark.slow
def test_a_sharded_gallery_merges_exactly(client, metric):
    rows, labels = random_rows((1003, 6), np.uint8) % 3, np.arange(1003) % 50
    sharded = fc.NearestTemplate(metric).fit(on_workers(rows, 100), labels)
    local = fc.NearestTemplate(metric).fit(rows, labels)
    assert isinstance(sharded.templates_, da.Array)
    assert_array_equal(sharded.kneighbors(rows[:20], 7), local.kneighbors(rows[:20], 7))
    for model in (sharded, local):
        model.remove(3).add(rows[:4] + 1, [77] * 4)
    assert_array_equal(sharded.kneighbors(rows[:20] + 1, 7), local.kneighbors(rows[:20] + 1, 7))


@pytest.mark.slow
def test_bad_values_on_a_worker_are_reported(client):
    rows = random_rows((100, 4))
    rows[77, 2] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        fc.PCA().fit(on_workers(rows, 30))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("widest", [0, 99])
def test_blocks_whose_squares_overflow_are_refused(widest, monkeypatch):
    monkeypatch.setattr(plan, "WIDEST_SCATTER_FOR_BLOCKS", widest)
    with pytest.raises(ValueError, match="rescale"):
        fc.PCA(2).fit(da.from_array(1e200 * random_rows((100, 4)), chunks=(30, 4)))
