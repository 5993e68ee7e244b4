"""Reading whichever kind of stimulus a file holds."""

from os import PathLike
from pathlib import Path

from foveate.core.errors import InputError
from foveate.core.prediction import Stimulus
from foveate.io.image import IMAGE_SUFFIXES, read_image
from foveate.io.mesh import MESH_SUFFIXES, read_mesh
from foveate.io.pdf import PDF_SUFFIX, read_page, split_page
from foveate.runtime.files_read import note_read

STIMULUS_SUFFIXES = (*IMAGE_SUFFIXES, PDF_SUFFIX, *MESH_SUFFIXES)


def read(path: str | PathLike[str], *, up: str = "y") -> Stimulus:
    """Read a picture, a page of a PDF or a mesh.

    Parameters
    ----------
    path
        The file. A PDF gives its first page, or the one named as in "deck.pdf#page=3".
    up
        A mesh's upward axis: "x", "y", "z", "-x", "-y" or "-z".

    Returns
    -------
    Image or Mesh

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> fv.read(SAMPLES / "cat.jpg")
    <Image 451×300>
    """
    path, page = split_page(Path(path))
    try:
        if path.is_dir():
            raise InputError(path, "this is a folder. Name a picture or a mesh in it.")
        with note_read(path).open("rb") as file:
            if not file.read(1):
                raise InputError(path, "the file is empty. Copy or export it again.")
    except FileNotFoundError:
        raise InputError(path, "there is no such file. Check the name and the folder.") from None
    except OSError as error:
        raise InputError(path, f"it cannot be opened ({error.strerror}).") from None
    if path.suffix.lower() in MESH_SUFFIXES:
        return read_mesh(path, up=up)
    if path.suffix.lower() == PDF_SUFFIX:
        return read_page(path, 1 if page is None else page)
    try:
        return read_image(path)
    except InputError:
        if path.suffix.lower() in IMAGE_SUFFIXES:
            raise
        kinds = ", ".join(suffix[1:] for suffix in STIMULUS_SUFFIXES)
        raise InputError(
            path, f"foveate does not read this kind of file. Export it as one of: {kinds}."
        ) from None
