"""Public face sets."""

import sys
from pathlib import Path

from facecore.data.arguments import PathLike, check_path
from facecore.data.faces import Faces
from facecore.data.loading import load_faces

ORL_URL = "https://www.cl.cam.ac.uk/research/dtg/attarchive/pub/data/att_faces.zip"
ORL_SHA256 = "509d763bd2276aa054d260d7f1000e8be212738134f2f83d8ff13bc2adf1c8ec"
_ORL_FILE = "att_faces.zip"


def fetch_orl(cache: PathLike | None = None) -> Faces:
    """The ORL Database of Faces, by AT&T Laboratories Cambridge: 40 people x 10 images.

    The archive (4 MB) is downloaded once, and checked against its SHA-256 at every call.

    Parameters
    ----------
    cache : path, optional
        The folder that keeps the archive; by default the user's cache folder.

    Returns
    -------
    Faces

    References
    ----------
    F. Samaria and A. Harter, "Parameterisation of a stochastic model for human face
    identification", IEEE Workshop on Applications of Computer Vision, 1994.

    Examples
    --------
    >>> import facecore as fc
    >>> fc.fetch_orl()  # doctest: +SKIP
    <Faces: 400 images of 40 people, 112 high x 92 wide>
    """
    import pooch

    folder = Path(pooch.os_cache("facecore") if cache is None else check_path(cache, "cache"))
    remedy = (
        f"Put a copy of the archive at {folder / _ORL_FILE}, or give the path of a copy, zipped "
        "or not, to load_faces or to the facecore command."
    )
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    try:
        archive = pooch.retrieve(ORL_URL, ORL_SHA256, _ORL_FILE, folder, progressbar=on_terminal)
    except OSError as error:
        raise OSError(
            f"Could not download ORL from {ORL_URL} ({type(error).__name__}). {remedy}"
        ) from error
    except ValueError as error:
        raise ValueError(f"The download from {ORL_URL} has the wrong SHA-256. {remedy}") from error
    return load_faces(archive)
