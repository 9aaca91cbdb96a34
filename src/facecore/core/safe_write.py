"""Replacing a file so that no reader sees half of it, and no two writers lose a change."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock


@contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Waits for other writers of `path`, and yields the file that it leads to. It may nest."""
    target = Path(path).resolve()  # through a link, not over it
    _check_writable(target, path)
    lock = FileLock(target.with_name(f".{target.name}.lock"), mode=0o666, is_singleton=True)
    with lock:
        try:
            yield target
        finally:
            # A waiting filelock notices that the file has gone. On Windows it deletes it itself.
            if lock.lock_counter == 1:
                with suppress(OSError):
                    Path(lock.lock_file).unlink()


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Whatever happens meanwhile, `path` holds either its old content or all that was written."""
    with locked(path) as target:
        # The name is fixed, so that a draft left by a killed process goes with the next save.
        draft = target.with_name(f".{target.name}.draft")
        draft.unlink(missing_ok=True)
        old = target.stat() if target.exists() else None
        mode = 0o666 if old is None else 0o600  # private until it has the old file's rights
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                if old is not None:
                    _copy_rights(old, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
        _sync_folder(target.parent)


def _check_writable(target: Path, path: object) -> None:
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot save {path}: create the folder {target.parent} first.")
    if not os.access(target.parent, os.W_OK):
        raise PermissionError(f"Cannot save {path}: the folder is read-only; choose another.")
    if not target.exists():
        return
    if not target.is_file():
        raise OSError(f"Cannot save over {path}, which is not a regular file; choose another name.")
    # Root may write anything, so the bits are asked too.
    if not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise PermissionError(
            f"Cannot save over {path}, which is read-only. Make it writable, or choose another."
        )


def _copy_rights(old: os.stat_result, draft: Path) -> None:
    if hasattr(os, "chown"):
        # Only root may give a file away, but its owner may choose among their own groups.
        for owner, group in (-1, old.st_gid), (old.st_uid, -1):
            with suppress(OSError):
                os.chown(draft, owner, group)
    draft.chmod(stat.S_IMODE(old.st_mode))


def _sync_folder(folder: Path) -> None:
    """Makes the renaming last. Windows and some network drives cannot, and the save stands."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
