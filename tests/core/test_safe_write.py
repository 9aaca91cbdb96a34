"""Saving keeps a file's rights, leaves nothing behind, and loses no change."""

import os
import signal
import subprocess
import sys

import pytest
from PIL import Image

import facecore as fc

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs owners and signals")


@pytest.fixture
def saved(faces, tmp_path):
    (tmp_path / "models").mkdir()
    fc.lbph(grid=2).fit(faces[:18]).save(path := tmp_path / "models" / "people.npz")
    return path


def test_commands_at_once_all_take_effect(saved, faces, tmp_path):
    commands = [["remove", saved, "s1"]]
    for row in 20, 30, 40, 50:
        Image.fromarray(faces.images[row]).save(photo := tmp_path / f"{row}.png")
        commands.append(["enroll", saved, "--name", f"n{row}", photo])
    running = [subprocess.Popen([sys.executable, "-m", "facecore", *each]) for each in commands]
    assert [process.wait() for process in running] == [0] * 5
    assert fc.load(saved).classes_.tolist() == ["n20", "n30", "n40", "n50", "s2", "s3"]


def test_an_edit_that_fails_changes_nothing(saved):
    before = saved.read_bytes()
    with pytest.raises(ValueError, match="Nobody is enrolled"), fc.edit(saved) as model:
        model.remove("s1").remove("s1")
    assert saved.read_bytes() == before


def test_a_new_model_is_made_in_its_folder_with_the_usual_rights(saved, monkeypatch):
    """A file from a temporary folder would keep that folder's rights on Windows."""
    present = []
    monkeypatch.setattr(os, "fsync", lambda _: present.extend(saved.parent.iterdir()))
    fc.load(saved).save(new := saved.with_name("new.npz"))
    assert saved.with_name(".new.npz.draft") in present
    (plain := saved.with_name("plain")).touch()
    assert new.stat().st_mode == plain.stat().st_mode


@posix_only
def test_the_file_is_synced_and_then_its_folder(saved, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    fc.load(saved).save(saved)
    assert synced == [saved.stat().st_ino, saved.parent.stat().st_ino]


def test_a_read_only_model_is_refused(saved):
    saved.chmod(0o444)
    with pytest.raises(PermissionError, match=r"people\.npz, which is read-only"):
        fc.load(saved).remove("s1").save(saved)
    assert "s1" in fc.load(saved).classes_
    saved.chmod(0o644)


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can do this")
def test_root_leaves_a_model_with_its_owner(saved):
    os.chown(saved, 1234, 5678)
    saved.chmod(0o600)
    fc.load(saved).save(saved)
    status = saved.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (1234, 5678, 0o600)


@posix_only
def test_the_draft_of_a_killed_save_is_private_and_goes_with_the_next(saved):
    saved.chmod(0o600)
    script = (
        "import os, sys, facecore as fc\n"
        "os.fsync = lambda _: os.kill(os.getpid(), 15)\n"
        "fc.load(sys.argv[1]).save(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", script, saved]).returncode == -signal.SIGTERM
    (draft,) = saved.parent.glob(".*.draft")
    assert draft.stat().st_mode & 0o777 == 0o600
    fc.load(saved).save(saved)
    assert list(saved.parent.iterdir()) == [saved]
