"""Where YuNet's file comes from. The hub is stood in for by a server on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pooch
import pytest

import facecore as fc
from facecore.photos import yunet
from tests.photos.scenes import portrait

pytest.importorskip("cv2")


@pytest.fixture
def hub(tmp_path, monkeypatch):
    state = SimpleNamespace(status=200, content=b"", requests=0, silent=False)
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests += 1
            if state.silent:
                over.wait()
            else:
                self.send_response(state.status)
                self.end_headers()
                self.wfile.write(state.content)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(yunet, "URL", f"http://127.0.0.1:{server.server_port}/{yunet.FILE}")
        monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / name)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("FACECORE_MODELS")
        monkeypatch.setattr(yunet, "_PATIENCE", 100)  # a busy machine is not a silent server
        yield state
        over.set()
        server.shutdown()
    yunet._download.cache_clear()


def test_it_is_downloaded_once_and_in_silence(yunet_file, hub, capfd):
    hub.content = yunet_file.read_bytes()
    assert len(fc.find_faces(portrait(0), detector="yunet")) == 1
    yunet._download.cache_clear()  # as in a new process
    assert yunet.network() == hub.content
    assert (hub.requests, capfd.readouterr().err) == (1, "")


@pytest.mark.parametrize(("status", "cause"), [(403, "HTTPError"), (200, "wrong SHA-256")])
def test_a_failure_names_the_remedy_and_is_not_repeated(hub, status, cause, tmp_path):
    hub.status, hub.content = status, b"<html>Sign in</html>"
    with pytest.raises(OSError, match=f"{cause}.*FACECORE_MODELS"):
        fc.read_images([portrait(0)] * 3, detect="yunet")
    with pytest.warns(UserWarning, match="Haar.*FACECORE_MODELS"):
        assert fc.Recognizer(detect=True).fit([portrait(0)], ["a"]).detect_ == "haar"
    assert hub.requests == 1
    assert not list(tmp_path.rglob("*.onnx"))


def test_a_silent_server_is_given_up_on(hub, monkeypatch):
    hub.silent = True
    monkeypatch.setattr(yunet, "_PATIENCE", 0.05)
    with pytest.raises(OSError, match="Timeout"):
        yunet.network()


def test_another_file_under_its_name_is_refused(tmp_path, monkeypatch):
    (tmp_path / yunet.FILE).write_text("version https://git-lfs.github.com/spec/v1")
    monkeypatch.setenv("FACECORE_MODELS", str(tmp_path))
    with pytest.raises(ValueError, match=r"onnx is damaged"):
        fc.find_faces(portrait(0))


def test_a_model_never_changes_its_detector(yunet_file, tmp_path, monkeypatch):
    fc.Recognizer(detect=True).fit([portrait(0)], ["a"]).save(tmp_path / "yunet.npz")
    with monkeypatch.context() as offline:
        offline.setenv("FACECORE_MODELS", str(tmp_path))
        with pytest.raises(OSError, match="FACECORE_MODELS"):
            fc.load(tmp_path / "yunet.npz").identify(portrait(0))
        with pytest.warns(UserWarning, match="Haar"):
            haar = fc.Recognizer(detect=True).fit([portrait(0)], ["a"])
    assert haar.enroll(portrait(3), "b").detect_ == "haar"
    assert haar.identify(portrait(3))[0].face == fc.find_faces(portrait(3), detector="haar")[0]
