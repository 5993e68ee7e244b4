"""Writing a mesh in the format that its name asks for."""

from os import PathLike
from pathlib import Path

from foveate.core.errors import UsageError
from foveate.core.mesh import Mesh
from foveate.io.meshes.glb_writer import write_glb
from foveate.io.meshes.losses import losses_in
from foveate.io.meshes.obj_writer import write_obj
from foveate.io.meshes.off_writer import write_off
from foveate.io.meshes.ply_writer import write_ply
from foveate.io.meshes.stl_writer import write_stl

_WRITERS = {
    ".glb": write_glb,
    ".gltf": write_glb,
    ".obj": write_obj,
    ".ply": write_ply,
    ".off": write_off,
    ".stl": write_stl,
}


def write_mesh(path: str | PathLike[str], mesh: Mesh) -> None:
    """Write as much of a mesh as the format holds.

    Parameters
    ----------
    path
        A GLB, glTF, OBJ, PLY, OFF or STL file. It is replaced, but no other file is: buffers,
        materials and textures get names that are free.
    mesh
        OFF and STL hold no textures, and STL no colours.

    Examples
    --------
    >>> mesh = fv.Mesh([(0, 0, 0), (2, 0, 0), (0, 3, 0)], [(0, 1, 2)])
    >>> fv.write_mesh("triangle.glb", mesh)
    >>> fv.read("triangle.glb").face_areas
    array([3.])
    """
    _WRITERS[writable_suffix(Path(path))](Path(path), mesh)


def writable_suffix(path: Path) -> str:
    if path.suffix.lower() not in _WRITERS:
        raise UsageError(f"{path}: a mesh is written as one of {', '.join(_WRITERS)}.")
    return path.suffix.lower()


def losses(path: Path, mesh: Mesh) -> dict[str, str]:
    """What the mesh's own file had that a file of this name would lack: names, and plain words.

    Ask it of the mesh as it was read. Once simplified, its normals no longer follow its shape.
    """
    return losses_in(writable_suffix(path), mesh)
