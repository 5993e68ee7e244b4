"""A mesh's materials as an MTL file, with their pictures beside it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from foveate.core.material import Material, Texture
from foveate.core.mesh import Mesh
from foveate.io.meshes.names import distinct
from foveate.io.meshes.writing import Pictures, copy_beside, write_beside


def write_mtl(path: Path, mesh: Mesh) -> tuple[str, list[str]]:
    """Write the library of the OBJ file at `path`. Returns its name, and the materials' names."""
    names = distinct((material.name for material in mesh.materials), "material")
    pictures, lines = Pictures(path), []
    copies: dict[Path, str] = {}
    for name, material in zip(names, mesh.materials, strict=True):
        lines.append(f"newmtl {name}")
        if material.statements is None:
            lines += _statements(material, pictures if mesh.uv is not None else None)
        for text, file in material.statements or ():
            if file and file not in copies:
                copies[file] = copy_beside(path, file)
            lines.append(f"{text} {copies[file]}" if file else text)
        lines.append("")
    return write_beside(path, ".mtl", "\n".join(lines).encode(errors="surrogateescape")), names


def holds(texture: Texture) -> bool:
    """Whether a map's options can say how this texture lies."""
    (_, skew, _), (turn, _, _) = texture.placement
    is_straight = max(abs(skew), abs(turn)) < 1e-6
    return is_straight and texture.wrap in (("repeat", "repeat"), ("clamp", "clamp"))


def _statements(material: Material, pictures: Pictures | None) -> Iterator[str]:
    def stated(key: str, texture: Texture) -> Iterator[str]:
        is_plain = pictures is None or texture.pixels.shape[:2] == (1, 1)
        values = texture.pixels[0, 0] / 255 if is_plain else np.ones(texture.pixels.shape[2])
        yield " ".join([key, *(f"{value:.4f}" for value in values)])
        if pictures and not is_plain:
            yield f"map_{key} {_options(texture)}{pictures.name(texture)}"

    yield from stated("Kd", material.base)
    yield "Ks 0 0 0" if material.roughness >= Material.roughness else "Ks 0.5 0.5 0.5"
    yield f"Ns {1000 * (1 - material.roughness) ** 2:.6g}"
    if material.metallic:
        yield f"Pm {material.metallic:.6g}"
    if material.is_unlit:
        yield "illum 0"
    if material.emission:
        yield from stated("Ke", material.emission)
    if opacity := material.opacity:
        if material.cutoff is not None:
            is_solid = opacity.pixels >= 255 * material.cutoff
            opacity = replace(opacity, pixels=is_solid * np.uint8(255))
        yield from stated("d", opacity)
    if pictures and (relief := material.normal_map):
        # Blender reads normals from `map_Bump`, and most others from `norm`.
        for key in "map_Bump", "norm":
            yield f"{key} -bm {material.normal_scale:g} {_options(relief)}{pictures.name(relief)}"


def _options(texture: Texture) -> str:
    (wide, _, u), (_, high, v) = texture.placement
    options = {
        f"-s {wide:.7g} {high:.7g} 1 ": (wide, high) != (1, 1),
        f"-o {u:.7g} {v:.7g} 0 ": (u, v) != (0, 0),
        "-clamp on ": texture.wrap == ("clamp", "clamp"),
    }
    return "".join(text for text, is_needed in options.items() if is_needed)
