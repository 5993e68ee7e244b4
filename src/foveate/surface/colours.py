"""A mesh's own colours at points of its faces."""

import cv2
import numpy as np

from foveate.core.arrays import Floats, Ints, Pixels
from foveate.core.mesh import Mesh


class SurfaceColours:
    """A mesh's own colours: its textures times its vertex colours."""

    def __init__(self, mesh: Mesh, px_per_unit: float) -> None:
        self.mesh = mesh
        self.textures = [self._reduced(n, px_per_unit) for n in range(len(mesh.textures))]

    def at(self, found: Ints, weights: Floats, plain: float) -> Floats:
        """(n, 3) sRGB from 0 to 1; `plain` where the mesh has no colour."""
        mesh = self.mesh
        colours = np.full((len(found), 3), plain, np.float32)
        if mesh.colours is not None:
            corners = mesh.colours.take(mesh.faces.take(found, axis=0), axis=0)
            colours = np.einsum("pk,pkc->pc", weights / 255, corners)
        if mesh.face_textures is None:
            return colours
        chosen = mesh.face_textures.take(found)
        uv = np.zeros((len(found), 2), np.float32)
        if mesh.uv is not None:
            uv = np.einsum("pk,pkc->pc", weights, mesh.uv.take(found, axis=0))
        for n in np.unique(chosen[chosen >= 0]):
            painted = np.flatnonzero(chosen == n)
            texels = _sample(self.textures[n], uv[painted])
            colours[painted] = texels if mesh.colours is None else texels * colours[painted]
        return colours

    def _reduced(self, n: int, px_per_unit: float) -> Pixels:
        """The texture with about a texel to a pixel, so that fine patterns do not shimmer."""
        mesh, texture = self.mesh, self.mesh.textures[n]
        if mesh.uv is None or texture.size == 3:
            return texture
        painted = np.flatnonzero(mesh.face_textures == n)
        painted = painted[:: 1 + len(painted) // 2000]
        sides = np.diff(mesh.uv[painted].astype(float), axis=1)
        texels = np.abs(np.linalg.det(sides)).sum() / 2 * texture.size / 3
        pixels = mesh.face_areas[painted].sum() * px_per_unit**2
        if texels <= 2 * pixels:
            return texture
        size = np.ceil(np.array(texture.shape[1::-1]) * np.sqrt(2 * pixels / texels)).clip(1)
        reduced = cv2.resize(texture, size.astype(int).tolist(), interpolation=cv2.INTER_AREA)
        return np.asarray(reduced, np.uint8)


def _sample(texture: Pixels, uv: Floats) -> Floats:
    """Bilinear, with the texture repeating."""
    height, width = texture.shape[:2]
    x, y = uv[:, 0] % 1 * width - 0.5, (1 - uv[:, 1] % 1) * height - 0.5
    colours = np.zeros((len(uv), 3), np.float32)
    for row in np.floor(y), np.floor(y) + 1:
        for column in np.floor(x), np.floor(x) + 1:
            weight = (1 - np.abs(y - row)) * (1 - np.abs(x - column)) / 255
            texel = row.astype(int) % height * width + column.astype(int) % width
            colours += weight[:, None] * texture.reshape(-1, 3).take(texel, axis=0)
    return colours
