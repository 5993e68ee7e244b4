"""Reading a mesh in any format, with its vertices in the file's order."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from os import PathLike
from pathlib import Path

import numpy as np

from foveate.core.errors import FoveateError, InputError
from foveate.core.limits import MAX_TEXT_BYTES
from foveate.core.mesh import Mesh, up_axis

_READERS = {
    ".ply": "ply",
    ".obj": "obj",
    ".stl": "stl",
    ".off": "off",
    ".gltf": "gltf",
    ".glb": "gltf",
}
MESH_SUFFIXES = tuple(_READERS)
GLTF = tuple(suffix for suffix, reader in _READERS.items() if reader == "gltf")
# The last four come of JSON that has another shape than glTF's.
_DAMAGE = (
    ValueError,
    LookupError,
    OverflowError,
    TypeError,
    AttributeError,
    RecursionError,
    struct.error,
)


def read_mesh(path: str | PathLike[str], *, up: str = "y", posed: bool = True) -> Mesh:
    """The mesh in a file. `up` tells cameras which way is up; the vertices are never moved.

    With `posed` false, a glTF file's skins and morph weights are left out.
    """
    path, up = Path(path), up_axis(up)
    suffix = path.suffix.lower()
    if suffix not in _READERS:
        raise InputError(
            path,
            f"a mesh's name ends in one of {', '.join(MESH_SUFFIXES)}. "
            "Export it as GLB; a VRM file is one, and can be renamed.",
        )
    reader = import_module(f"foveate.io.meshes.{_READERS[suffix]}")
    options = {"posed": posed} if suffix in GLTF else {}
    with reading(path):
        mesh: Mesh = reader.read(path, up, **options)
    return mesh


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Whatever is wrong with a mesh's file becomes one error that names it."""
    try:
        size = path.stat().st_size
        if not size:
            raise FoveateError("The file is empty. Copy or export it again.")
        if size > MAX_TEXT_BYTES:
            raise FoveateError(f"The file is over {MAX_TEXT_BYTES >> 30} GiB. Decimate the mesh.")
        # Damaged numbers overflow on their way to Mesh, which then names the fault.
        with np.errstate(all="ignore"):
            yield
    except FoveateError as error:
        reason = str(error)
        raise InputError(path, reason[0].lower() + reason[1:]) from None
    except OSError as error:
        raise InputError(path, f"the file cannot be opened ({error.strerror}).") from None
    except _DAMAGE as error:
        raise InputError(
            path,
            f"this is not a whole, valid {path.suffix[1:].upper()} file ({error}). "
            "Copy or export it again.",
        ) from None
