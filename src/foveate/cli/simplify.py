"""foveate simplify"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from foveate.cli import precompile
from foveate.cli.console import say, show
from foveate.cli.options import ASSUMED_UP, Repeated, Up
from foveate.core.phrases import joined

Typed = Annotated[str | None, Parameter(allow_leading_hyphen=True)]


def simplify(
    mesh: Path,
    /,
    *,
    out: Path,
    faces: Typed = None,
    max_error: Typed = None,
    model: str | None = None,
    gaze: Path | None = None,
    up: Up = None,
    drop: Annotated[Sequence[str], Repeated] = (),
) -> int:
    """Reduce a mesh to fewer triangles, and keep them where people look.

    Parameters
    ----------
    mesh
        The mesh file, which is never changed.
    out
        The new mesh: .glb, .gltf, .obj, .ply, .off or .stl. glTF to glTF keeps everything. A page
        that compares it with the original is written beside it.
    faces
        How many triangles to keep: a number such as 5000, or a share such as 2%. Several, such as
        50%,25%,10%, give a chain of levels.
    max_error
        How far the result may stray: a share of the diagonal such as 0.5%, or a distance in the
        mesh's unit. Give it in place of --faces, or to change the default limit of 3%.
    model
        What predicts attention: a built-in model or a fitted file. With uniform, the whole
        surface counts alike.
    gaze
        Recorded gaze in place of a model: a .npy file with a value for each vertex.
    drop
        What may be lost if the new format cannot hold it, such as animations,skins.
    """
    from rich.filesize import decimal

    from foveate.io.mesh import GLTF
    from foveate.workflows.simplify import files_of, page_beside, simplify_file

    is_gltf = mesh.suffix.lower() in GLTF
    later = [precompile.exporting, precompile.simplifying]
    later = [precompile.simplifying_materials] if is_gltf else later
    precompile.expect(*precompile.for_mesh(model or "deep"), *later)
    found = simplify_file(
        mesh, faces, max_error=max_error, model=model, gaze=gaze, up=up or "y", out=out, drop=drop
    )
    files = files_of(out, len(found.meshes))
    sizes = [file.stat().st_size for file in files]
    notices = found.notices(out)
    if (
        mesh.suffix.lower() == out.suffix.lower() == ".glb"
        and sizes[0] > 1.02 * mesh.stat().st_size
    ):
        notices.append(
            f"{files[0].name} is larger than the original ({decimal(mesh.stat().st_size)}), which "
            "was packed more tightly. For a smaller download, compress it again with the same tool."
        )
    say(*notices, *([] if up or is_gltf else [ASSUMED_UP]))
    # The size of a .gltf would mislead, since its data lies in other files.
    labels = ["" if out.suffix.lower() == ".gltf" else f" ({decimal(size)})" for size in sizes]
    written = joined(f"{file}{label}" for file, label in zip(files, labels, strict=True))
    show(f"{found}\nWrote {written}. See {page_beside(out)}")
    return 0
