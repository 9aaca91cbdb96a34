"""Each kind of source says which pictures it holds and whom they show, without decoding any."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from facecore.core.errors import InputError, InPython, Option
from facecore.data.arguments import PathLike, Size, check_path
from facecore.data.decoding import has_image_suffix
from facecore.data.sources.archive import open_archive
from facecore.data.sources.catalog import Catalog, compile_exclusions
from facecore.data.sources.folder import list_folder
from facecore.data.sources.listing import read_listing
from facecore.data.sources.matlab import read_matlab
from facecore.data.sources.people import compile_pattern
from facecore.data.sources.tree import catalog_tree


@contextmanager
def open_source(
    source: PathLike,
    size: Size | None,
    pattern: str | None,
    exclude: str | Iterable[str],
    encoding: str | None,
) -> Iterator[Catalog]:
    """The source's catalog, whose pictures can be decoded until the block ends."""
    path = Path(check_path(source, "source"))
    excluded = compile_exclusions(exclude)
    regex = None if pattern is None else compile_pattern(pattern)
    _check_encoding(encoding)
    if not path.exists():
        raise FileNotFoundError(
            f"{path} does not exist; give a folder, a zip, a path;label list or a .mat file."
        )
    with ExitStack() as stack:
        try:
            if path.is_dir():
                items = list_folder(str(path))
                catalog = catalog_tree(str(path), items, regex, excluded, zipped=False)
            elif path.suffix.lower() == ".zip":
                items = stack.enter_context(open_archive(path, encoding))
                catalog = catalog_tree(str(path), items, regex, excluded, zipped=True)
            else:
                _check_labelled_file(path.suffix.lower(), regex is not None)
                if path.suffix.lower() == ".mat":
                    catalog = read_matlab(path, size, excluded)
                else:
                    catalog = read_listing(path, excluded, encoding)
        except InputError as error:
            raise error.at(path) from error.__cause__
        yield catalog


def _check_encoding(encoding: str | None) -> None:
    if not isinstance(encoding, str | None):
        raise TypeError(f"encoding must be a name such as 'cp1252', or None, not {encoding!r}.")
    try:
        "a".encode(encoding or "utf-8")
    except LookupError as error:
        problem = " is no text encoding; try utf-16, cp1252, cp437 or gbk."
        raise InputError("encoding", Option("encoding", encoding), problem) from error


def _check_labelled_file(suffix: str, has_pattern: bool) -> None:
    if has_image_suffix(suffix):
        advice = InPython(", or use read_images")
        raise InputError("single_image", "It is a single image; give its folder", advice, ".")
    if suffix in (".tar", ".gz", ".tgz", ".bz2", ".xz", ".z", ".7z", ".rar"):
        raise InputError("unsupported", "It is no zip; unpack it and give the folder.")
    if suffix in (".xls", ".xlsx", ".ods"):
        raise InputError("unsupported", "It is a workbook; save the list as 'CSV UTF-8'.")
    if has_pattern:
        raise InputError(
            "bad_pattern", "It has labels of its own, so leave out ", Option("pattern"), "."
        )
