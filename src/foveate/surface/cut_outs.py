"""Where materials let the eye through: cut-outs, transparency and the backs of one-sided faces."""

from typing import NamedTuple, get_args

import numpy as np

from foveate.core.arrays import Bools, Floats, Ints, Pixels
from foveate.core.material import Wrap
from foveate.core.mesh import Mesh
from foveate.runtime.compiled import kernel

_WRAPS = get_args(Wrap)
_CLAMP, _MIRROR = _WRAPS.index("clamp"), _WRAPS.index("mirror")
_BLENDS = -1


class CutOuts(NamedTuple):
    """A mesh's materials as compiled loops read them. Plain faces have the last row."""

    materials: Ints
    is_one_sided: Bools
    is_solid: Bools
    uv: Floats
    """These four are for each face."""
    pictures: Ints
    """For each material: its opacity's start in `texels`, its width and height, and two wraps."""
    placements: Floats
    cutoffs: Floats
    texels: Pixels

    @classmethod
    def of(cls, mesh: Mesh) -> "CutOuts | None":
        """None if every face is solid from both sides."""
        materials = mesh.materials
        if mesh.face_textures is None or all(m.is_two_sided and not m.opacity for m in materials):
            return None
        pictures = np.zeros((len(materials) + 1, 5), np.int64)
        placements, cutoffs = np.zeros((len(pictures), 2, 3)), np.zeros(len(pictures))
        texels, start = [np.zeros(0, np.uint8)], 0
        for n, material in enumerate(materials):
            if texture := material.opacity:
                height, width = texture.pixels.shape[:2]
                pictures[n] = start, width, height, *map(_WRAPS.index, texture.wrap)
                placements[n] = texture.placement
                cutoffs[n] = _BLENDS if material.cutoff is None else material.cutoff
                texels.append(texture.pixels.ravel())
                start += width * height
        chosen = mesh.face_textures % np.int32(len(pictures))
        is_one_sided = np.array([*(not each.is_two_sided for each in materials), False])[chosen]
        uv = np.zeros((len(chosen), 3, 2), np.float32) if mesh.uv is None else mesh.uv.copy()
        tables = pictures, placements, cutoffs, np.concatenate(texels)
        return cls(chosen, is_one_sided, (pictures[:, 1] == 0)[chosen], uv, *tables)

    def only(self, faces: Bools) -> "CutOuts":
        return self._replace(**{name: getattr(self, name)[faces] for name in self._fields[:4]})


@kernel(error_model="numpy")
def opacities(cut_outs: CutOuts, faces: Ints, weights: Floats) -> Floats:
    """At (n,) faces and the (n, 3) weights of their corners."""
    found = np.ones(len(faces), np.float32)
    for n in range(len(faces)):
        if not cut_outs.is_solid[faces[n]]:
            found[n] = opacity(cut_outs, faces[n], weights[n, 0], weights[n, 1], weights[n, 2])
    return found


@kernel(error_model="numpy", forceinline=True)
def opacity(cut_outs: CutOuts, face: int, a: float, b: float, c: float) -> float:
    """On a face that is not solid, at weights of its corners that need not sum to 1."""
    n, uv, place = cut_outs.materials[face], cut_outs.uv, cut_outs.placements
    pictures, texels, cutoff = cut_outs.pictures, cut_outs.texels, cut_outs.cutoffs[n]
    u = (a * uv[face, 0, 0] + b * uv[face, 1, 0] + c * uv[face, 2, 0]) / (a + b + c)
    v = (a * uv[face, 0, 1] + b * uv[face, 1, 1] + c * uv[face, 2, 1]) / (a + b + c)
    start, width, height = pictures[n, 0], pictures[n, 1], pictures[n, 2]
    x = (place[n, 0, 0] * u + place[n, 0, 1] * v + place[n, 0, 2]) * width - 0.5
    y = (1 - place[n, 1, 0] * u - place[n, 1, 1] * v - place[n, 1, 2]) * height - 0.5
    left, top = np.floor(x), np.floor(y)
    first = _wrapped(int(left), width, pictures[n, 3])
    second = _wrapped(int(left) + 1, width, pictures[n, 3])
    upper = start + width * _wrapped(int(top), height, pictures[n, 4])
    lower = start + width * _wrapped(int(top) + 1, height, pictures[n, 4])
    above = texels[upper + first] + (x - left) * (
        float(texels[upper + second]) - texels[upper + first]
    )
    below = texels[lower + first] + (x - left) * (
        float(texels[lower + second]) - texels[lower + first]
    )
    value = float((above + (y - top) * (below - above)) / 255)
    return value if cutoff == _BLENDS else 1.0 if value >= cutoff else 0.0


@kernel(forceinline=True)
def _wrapped(index: int, size: int, wrap: int) -> int:
    if wrap == _CLAMP or 0 <= index < size:
        return min(max(index, 0), size - 1)
    if wrap == _MIRROR:
        index %= 2 * size
        return min(index, 2 * size - 1 - index)
    return index % size
