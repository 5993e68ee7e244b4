"""A mesh's own colours, glow and shading normals at points of its faces."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from foveate.core.arrays import Bools, Floats, Ints, unit
from foveate.core.material import UNMOVED, Material, Texture, Wrap
from foveate.core.mesh import Mesh

_GAMMA = 2.2


class Paint(NamedTuple):
    """What some points look like. Colours are (n, 3) sRGB from 0 to 1."""

    base: Floats
    emission: Floats
    is_unlit: Bools
    normals: Floats
    """(3, n)."""

    def finished(self, lit: Floats) -> Floats:
        """The colours seen, from `base` under the lights."""
        lit[self.is_unlit] = self.base[self.is_unlit]
        if self.emission.any():
            return np.asarray((lit**_GAMMA + self.emission**_GAMMA) ** (1 / _GAMMA))
        return lit


class SurfaceColours:
    """A mesh's materials and vertex colours, at one scale of drawing."""

    def __init__(self, mesh: Mesh, px_per_unit: float) -> None:
        self.mesh = mesh
        self._materials = [self._reduced(n, px_per_unit) for n in range(len(mesh.materials))]

    @classmethod
    def of(cls, mesh: Mesh, px_per_unit: float) -> "SurfaceColours | None":
        """None for a bare shape."""
        is_bare = mesh.colours is None and mesh.normals is None and not mesh.materials
        return None if is_bare else cls(mesh, px_per_unit)

    def at(self, found: Ints, weights: Floats, normals: Floats, plain: float) -> Paint:
        """`normals` are the shape's own, on the eye's side. `plain` is where there is no colour."""
        mesh = self.mesh
        base = np.full((len(found), 3), plain, np.float32)
        if mesh.colours is not None:
            corners = mesh.colours.take(mesh.faces.take(found, axis=0), axis=0)
            base = np.einsum("pk,pkc->pc", weights / 255, corners)
        if mesh.normals is not None:
            authored = np.einsum("pk,pkc->cp", weights, mesh.normals.take(found, axis=0))
            lengths = np.linalg.norm(authored, axis=0)
            scales = np.copysign(lengths + 1e-30, (authored * normals).sum(axis=0))
            normals = np.where(lengths > 0.1, authored / scales, normals)
        paint = Paint(base, np.zeros_like(base), np.zeros(len(found), bool), normals.copy())
        for material, rows, uv in self._by_material(found, weights):
            texels = _sample(material.base, uv)
            base[rows] = texels if mesh.colours is None else texels * base[rows]
            paint.is_unlit[rows] = material.is_unlit
            if material.emission:
                paint.emission[rows] = _sample(material.emission, uv)
            if (texture := material.normal_map) and mesh.uv is not None:
                tilts = (2 * _sample(texture, uv) - 1) * (*[material.normal_scale] * 2, 1)
                faces = found[rows]
                placed = mesh.uv[faces] @ np.array(texture.placement)[:, :2].T
                points = mesh.vertices[mesh.faces[faces]]
                paint.normals[:, rows] = _tilted(normals[:, rows].T, tilts, points, placed).T
        return paint

    def _by_material(self, found: Ints, weights: Floats) -> Iterator[tuple[Material, Ints, Floats]]:
        """Each material, its rows among the points, and their texture coordinates."""
        mesh = self.mesh
        if mesh.face_textures is None:
            return
        chosen = mesh.face_textures.take(found)
        uv = np.zeros((len(found), 2), np.float32)
        if mesh.uv is not None:
            uv = np.einsum("pk,pkc->pc", weights, mesh.uv.take(found, axis=0))
        for n in np.unique(chosen[chosen >= 0]):
            rows = np.flatnonzero(chosen == n)
            yield self._materials[n], rows, uv[rows]

    def _reduced(self, n: int, px_per_unit: float) -> Material:
        """With about a texel to a pixel, so that fine patterns do not shimmer."""
        mesh, material = self.mesh, self.mesh.materials[n]
        if mesh.uv is None or all(each.pixels.size <= 3 for each in material.textures):
            return material
        painted = np.flatnonzero(mesh.face_textures == n)
        painted = painted[:: 1 + len(painted) // 2000]
        uv_area = np.abs(np.linalg.det(np.diff(mesh.uv[painted].astype(float), axis=1))).sum() / 2
        pixels = mesh.face_areas[painted].sum() * px_per_unit**2

        def reduced(texture: Texture) -> Texture:
            (a, b, _), (c, d, _) = texture.placement
            texels = uv_area * abs(a * d - b * c) * texture.pixels.size / 3
            if texels <= 2 * pixels:
                return texture
            size = np.ceil(np.array(texture.pixels.shape[1::-1]) * np.sqrt(2 * pixels / texels))
            sides = size.clip(1).astype(int).tolist()
            small = cv2.resize(texture.pixels, sides, interpolation=cv2.INTER_AREA)
            return replace(texture, pixels=np.asarray(small, np.uint8))

        return replace(
            material,
            base=reduced(material.base),
            emission=material.emission and reduced(material.emission),
            normal_map=material.normal_map and reduced(material.normal_map),
        )


def _tilted(normals: Floats, tilts: Floats, corners: Floats, uv: Floats) -> Floats:
    """Normals under a normal map, whose tangents are the ways in which u and v grow on a face."""
    sides, steps = corners[:, 1:] - corners[:, :1], uv[:, 1:] - uv[:, :1]
    (u1, v1), (u2, v2) = steps.transpose(1, 2, 0)[..., None]
    first, second, handedness = sides[:, 0], sides[:, 1], np.sign(u1 * v2 - u2 * v1)
    # Seen from behind, a bump is a dent.
    handedness *= np.sign((np.cross(first, second) * normals).sum(axis=1, keepdims=True))
    tilted = tilts[:, 2:] * normals
    for k, tangent in enumerate([v2 * first - v1 * second, u1 * second - u2 * first]):
        tangent -= (tangent * normals).sum(axis=1, keepdims=True) * normals
        tilted += tilts[:, k, None] * handedness * unit(tangent)
    return unit(tilted)


def _sample(texture: Texture, uv: Floats) -> Floats:
    """Bilinear."""
    height, width = texture.pixels.shape[:2]
    if texture.placement != UNMOVED:
        placement = np.array(texture.placement, np.float32)
        uv = uv @ placement[:, :2].T + placement[:, 2]
    u, v = map(_wrapped, uv.T, texture.wrap)
    x, y = u * width - 0.5, (1 - v) * height - 0.5
    # Only a texture that repeats has its far side for a neighbour.
    across, down = (wrap == "repeat" for wrap in texture.wrap)
    colours = np.zeros((len(uv), 3), np.float32)
    for row in np.floor(y), np.floor(y) + 1:
        for column in np.floor(x), np.floor(x) + 1:
            weight = (1 - np.abs(y - row)) * (1 - np.abs(x - column)) / 255
            line = row.astype(int) % height if down else row.astype(int).clip(0, height - 1)
            texel = column.astype(int) % width if across else column.astype(int).clip(0, width - 1)
            texel += line * width
            colours += weight[:, None] * texture.pixels.reshape(-1, 3).take(texel, axis=0)
    return colours


def _wrapped(values: Floats, wrap: Wrap) -> Floats:
    if wrap == "mirror":
        return np.asarray(1 - np.abs(values % 2 - 1))
    return values.clip(0, 1) if wrap == "clamp" else values % 1
