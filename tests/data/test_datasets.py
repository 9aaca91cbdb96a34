import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from numpy.testing import assert_array_equal

from facecore.data import datasets, fetch_orl
from tests.data.files import write_images, zip_folder


@pytest.fixture
def images(tmp_path):
    return write_images(tmp_path / "orl", "s1/1.pgm", "s2/1.pgm", format="PPM")


@pytest.fixture(autouse=True)
def stop_server(tmp_path, images, monkeypatch):
    """Serves a small archive on loopback in place of the real one."""
    archive = zip_folder(tmp_path / "orl", tmp_path / "served.zip", "att_faces")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(datasets, "ORL_URL", f"http://127.0.0.1:{server.server_port}/served.zip")
    monkeypatch.setattr(datasets, "ORL_SHA256", hashlib.sha256(archive.read_bytes()).hexdigest())

    def stop():
        server.shutdown()
        server.server_close()

    yield stop
    stop()


def test_downloads_once(tmp_path, images, stop_server):
    assert fetch_orl(tmp_path / "cache").people == ["s1", "s2"]
    stop_server()
    assert_array_equal(fetch_orl(tmp_path / "cache").images, images)


def test_a_damaged_cache_is_replaced(tmp_path, images):
    (tmp_path / "att_faces.zip").write_text("damaged")
    assert_array_equal(fetch_orl(tmp_path).images, images)


def test_a_wrong_download_is_not_kept(tmp_path):
    (tmp_path / "served.zip").write_text("Please log in")
    with pytest.raises(ValueError, match="SHA-256"):
        fetch_orl(tmp_path / "cache")
    assert not list((tmp_path / "cache").iterdir())


def test_offline_says_how_to_use_a_copy(tmp_path, stop_server):
    stop_server()
    with pytest.raises(OSError, match=r"att_faces\.zip.*load_faces"):
        fetch_orl(tmp_path / "cache")


def test_progress_on_a_terminal(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    fetch_orl(tmp_path / "cache")
    assert "100%" in capsys.readouterr().err
