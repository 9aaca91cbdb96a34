"""Each kind of source says which pictures it holds and whom they show, without decoding any."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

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
    source: PathLike, size: Size | None, pattern: str | None, exclude: str | Iterable[str]
) -> Iterator[Catalog]:
    """The source's catalog, whose pictures can be decoded until the block ends."""
    path = Path(check_path(source, "source"))
    excluded = compile_exclusions(exclude)
    regex = None if pattern is None else compile_pattern(pattern)
    suffix = path.suffix.lower()
    if not path.exists():
        raise FileNotFoundError(
            f"{path} does not exist; give a folder, a zip, a path;label list or a .mat file."
        )
    if path.is_dir():
        yield catalog_tree(str(path), list_folder(str(path)), regex, excluded, zipped=False)
    elif suffix == ".zip":
        with open_archive(path) as items:
            yield catalog_tree(str(path), items, regex, excluded, zipped=True)
    elif has_image_suffix(suffix):
        raise ValueError(f"{path} is a single image; give its folder, or use read_images.")
    elif suffix in (".tar", ".gz", ".tgz", ".bz2", ".xz", ".z", ".7z", ".rar"):
        raise ValueError(f"{path} is an archive other than a zip; unpack it and give the folder.")
    elif regex:
        raise ValueError(f"{path} has labels of its own; pattern is for folders and zips.")
    elif suffix == ".mat":
        yield read_matlab(path, size)
    else:
        yield read_listing(path, excluded)
