"""The files in a zip, read in place: nothing is unpacked to disk."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from facecore.core.errors import InputError, Option, Reason
from facecore.data.decoding import check_file_size
from facecore.data.faces import Skipped
from facecore.data.pictures import Picture
from facecore.data.sources.tree import File

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo


@contextmanager
def open_archive(path: Path, encoding: str | None) -> Iterator[Iterator[File | Skipped]]:
    import zipfile

    # ZipFile counts its readers without a lock, so it must not be the one to close the file.
    with path.open("rb") as stream:
        try:
            # macOS and Linux write UTF-8 names without marking them so.
            archive = zipfile.ZipFile(stream, metadata_encoding=encoding or "utf-8")
        except UnicodeError as error:
            raise InputError(
                "encoding",
                f"Its names are not {encoding or 'UTF-8'}. Say what they are, such as ",
                Option("encoding", "cp437"),
                " from a Western Windows or ",
                Option("encoding", "gbk"),
                " from a Chinese one.",
            ) from error
        except (zipfile.BadZipFile, NotImplementedError, OSError) as error:
            raise InputError(
                "damaged", f"It is damaged or no zip ({error}); get a new copy."
            ) from error
        yield _list_members(archive, path)


def _list_members(archive: "ZipFile", path: Path) -> Iterator[File | Skipped]:
    members = archive.infolist()
    names = [member.filename.replace("\\", "/") for member in members]  # as PowerShell writes
    filled = {name.rstrip("/").rpartition("/")[0] for name in names}
    for member, name in zip(members, names, strict=True):
        shown, parts = f"{path}/{name.strip('/')}", PurePosixPath(name.lstrip("/")).parts
        if parts and not name.endswith("/"):
            picture = Picture(shown, partial(_read_member, archive, member))
            yield File(parts, picture, partial(archive.open, member))
        elif name.rstrip("/") not in filled:
            yield Skipped(shown, Reason("empty_folder", "empty folder"))


def _read_member(archive: "ZipFile", member: "ZipInfo") -> bytes:
    check_file_size(member.file_size)
    try:
        with archive.open(member) as stream:
            return stream.read(member.file_size)  # bounded, in case the stated size lies
    except MemoryError:
        raise
    except Exception as error:  # each compression method has errors of its own
        cause = "it is encrypted" if member.flag_bits & 1 else error
        raise InputError(
            "damaged", f"It cannot be unzipped ({cause}); try another tool or copy."
        ) from error
