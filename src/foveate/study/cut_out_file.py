"""Where a mesh is see-through, which a study's views depend on and its PLY copy cannot hold."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from foveate.core.errors import InputError
from foveate.core.material import Material, Texture
from foveate.core.mesh import Mesh
from foveate.runtime.atomic_write import atomic
from foveate.runtime.files_read import note_read

_SUFFIX = ".cut-outs.npz"
_WHITE = Texture(np.full((1, 1, 3), 255, np.uint8))


def write_cut_outs(copy: Path, mesh: Mesh) -> None:
    """Beside the mesh's `copy`."""
    arrays: dict[str, Any] = {"face_materials": mesh.face_textures}
    if mesh.uv is not None:
        arrays["uv"] = mesh.uv
    entries = []
    for n, material in enumerate(mesh.materials):
        entry: dict[str, Any] = {"is_two_sided": material.is_two_sided, "cutoff": material.cutoff}
        if opacity := material.opacity:
            entry |= {"wrap": opacity.wrap, "placement": np.array(opacity.placement).tolist()}
            arrays[f"opacity_{n}"] = opacity.pixels
        entries.append(entry)
    with atomic(copy.with_suffix(_SUFFIX)) as partial, partial.open("wb") as file:
        np.savez_compressed(file, materials=json.dumps(entries), **arrays)


def with_cut_outs(copy: Path, mesh: Mesh) -> Mesh:
    """The mesh that was read from `copy`, with what `write_cut_outs` put beside it."""
    path = copy.with_suffix(_SUFFIX)
    try:
        with np.load(note_read(path)) as saved:
            materials = []
            for n, entry in enumerate(json.loads(str(saved["materials"]))):
                own = mesh.materials[n] if n < len(mesh.materials) else Material(_WHITE)
                if "wrap" in entry:
                    wrap, (for_u, for_v) = tuple(entry["wrap"]), map(tuple, entry["placement"])
                    opacity = Texture(saved[f"opacity_{n}"], b"", wrap, (for_u, for_v))
                    own = replace(own, opacity=opacity, cutoff=entry["cutoff"])
                materials.append(replace(own, is_two_sided=entry["is_two_sided"]))
            uv, chosen = saved.get("uv"), saved["face_materials"]
    except (OSError, EOFError, BadZipFile, ValueError, KeyError, TypeError):
        raise InputError(
            path, "it is missing or damaged. Restore it, or run `foveate render` again."
        ) from None
    return Mesh(mesh.vertices, mesh.faces, mesh.colours, uv, materials, chosen, up=mesh.up)
