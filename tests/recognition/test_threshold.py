import pytest
from scipy import stats

from facecore.recognition.threshold import student_quantile


@pytest.mark.parametrize("freedom", [1, 2, 6, 15, 400, 10**6])
@pytest.mark.parametrize("chance", [0.4, 0.05, 1e-4, 1e-9, 1e-18])
def test_student_quantile_matches_scipy(chance, freedom):
    assert student_quantile(chance, freedom) == pytest.approx(stats.t.ppf(chance, freedom), 1e-5)
