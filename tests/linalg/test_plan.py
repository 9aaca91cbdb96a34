import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facecore.core import limits
from facecore.core.validation import result_type
from facecore.linalg.plan import plan_blocks, plan_rows
from facecore.linalg.spectrum import Request


def request_for(shape, dtype, wanted, solver="auto"):
    return Request(wanted, solver, result_type(np.dtype(dtype)), min(shape[0] - 1, shape[1]))


def plan_for(shape, dtype, wanted, solver="auto"):
    return plan_rows(shape, np.dtype(dtype), request_for(shape, dtype, wanted, solver))


@pytest.mark.parametrize(
    ("shape", "dtype", "wanted", "solver", "name"),
    [
        ((200, 10_304), "uint8", 71, "auto", "dense_gram"),
        ((200, 10_304), "uint8", 71, "lanczos", "lanczos_gram"),
        ((2414, 32_256), "uint8", 150, "auto", "lanczos_gram"),
        ((2414, 32_256), "uint8", 0.9, "auto", "lanczos_gram"),
        ((2414, 32_256), "uint8", None, "auto", "dense_gram"),
        ((2414, 32_256), "float32", 5, "auto", "lanczos_rows"),
        ((2414, 32_256), "float32", 5, "dense", "dense_gram"),
        ((100_000, 1024), "uint8", 100, "auto", "lanczos_scatter"),
        ((100_000, 128), "float32", 10, "auto", "dense_scatter"),
        ((300, 300), "float64", 10, "auto", "dense_scatter"),
        ((50_000, 60_000), "uint8", 0.9, "auto", "lanczos_rows"),
    ],
)
def test_the_solver_is_named(shape, dtype, wanted, solver, name):
    assert plan_for(shape, dtype, wanted, solver).name == name


@pytest.mark.parametrize(
    ("shape", "dtype", "wanted", "precision"),
    [
        ((2414, 32_256), "float32", 150, np.float32),
        ((2414, 32_256), "float32", None, np.float64),
        ((2414, 32_256), "float64", 150, np.float64),
        ((2414, 32_256), "int16", 150, np.float64),
        ((40, 300), "float32", 3, np.float64),
    ],
)
def test_float32_is_for_the_top_of_large_float32_data(shape, dtype, wanted, precision):
    assert plan_for(shape, dtype, wanted).precision == precision


@given(
    st.tuples(st.integers(2, 10**6), st.integers(1, 10**6)),
    st.sampled_from(["uint8", "float32", "float64"]),
    st.one_of(st.integers(1, 100), st.floats(0.1, 0.99)),
    st.sampled_from(["auto", "lanczos"]),
)
def test_every_plan_keeps_to_the_memory_limit(shape, dtype, wanted, solver):
    plan, size = plan_for(shape, dtype, wanted, solver), min(shape)
    assert plan.product == ("gram" if shape[0] < shape[1] else "scatter")
    for each in plan.solvers:
        assert limits.fits_in_memory(each.budget if each.method == "passes" else size, size)
    last = plan.solvers[-1]
    assert last.method == "dense" or last.budget >= size or not limits.fits_in_memory(size, size)


def test_what_cannot_fit_is_refused_by_the_plan():
    with pytest.raises(ValueError, match=r"more than 10,737 vectors of 50,000 .* 4\.3 GB"):
        plan_for((50_000, 60_000), "uint8", None)
    with pytest.raises(ValueError, match="dense solver needs a 50,000 x 50,000"):
        plan_for((50_000, 60_000), "uint8", 5, "dense")


@pytest.mark.parametrize(("features", "name"), [(64, "dense_scatter"), (10_304, "lanczos_rows")])
def test_blocks_never_use_the_gram_matrix(features, name):
    assert plan_blocks(features, request_for((30, features), "uint8", 5)).name == name
