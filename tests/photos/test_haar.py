import threading

import pytest

import facecore as fc
from facecore.photos import haar
from tests.photos.scenes import portrait

cv2 = pytest.importorskip("cv2")


def test_an_opencv_without_cascades_is_named_as_the_cause(monkeypatch, tmp_path):
    monkeypatch.setattr(haar, "_this_thread", threading.local())
    monkeypatch.setattr(cv2, "__file__", str(tmp_path / "__init__.py"))
    with pytest.raises(ImportError, match=r"lacks the Haar face detector.*!=5\.0\.\*"):
        fc.find_faces(portrait(0), detector="haar")
