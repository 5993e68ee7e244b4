"""Materials as glTF's entries, with their samplers, textures and images."""

import math
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from foveate.core.material import UNMOVED, Material, Texture
from foveate.io.meshes.colours import to_linear
from foveate.io.meshes.gltf.document import Json
from foveate.io.meshes.gltf.materials import PLAIN, TRANSFORM, UNLIT, WRAPS
from foveate.io.meshes.placement import FLIP, as_matrix

_WRAP_CODES = {name: code for code, name in WRAPS.items()}


def as_text(name: str) -> str:
    """Without the bytes of a name that was not UTF-8."""
    return name.encode(errors="replace").decode()


def holds(material: Material) -> bool:
    """glTF keeps opacity in the base colour's picture, so the two must lie alike."""
    base, opacity = material.base, material.opacity
    if opacity is None or _is_plain(base) or _is_plain(opacity):
        return True
    return (base.wrap, base.placement) == (opacity.wrap, opacity.placement)


class MaterialEntries:
    def __init__(self, tree: Json, image: Callable[[Texture], Json], *, has_uv: bool) -> None:
        """`image` stores a texture's pixels, and returns their entry of `images`."""
        self._tree, self._image, self._has_uv = tree, image, has_uv
        self._images: dict[tuple[int, ...], int] = {}

    def plain(self) -> int:
        """Matt and two-sided, since a file's faces may be wound either way."""
        return self.add(Material(Texture(np.full((1, 1, 3), 255, np.uint8))), PLAIN)

    def add(self, material: Material, name: str) -> int:
        pbr: Json = {"metallicFactor": material.metallic, "roughnessFactor": material.roughness}
        entry: Json = {"name": as_text(name), "pbrMetallicRoughness": pbr}
        entry["doubleSided"] = material.is_two_sided
        base, opacity = material.base, material.opacity
        if (factor := [*self._factor(base), *self._factor(opacity)]) != [1] * 4:
            pbr["baseColorFactor"] = factor
        if opacity and self._is_map(opacity):
            pbr["baseColorTexture"] = self._reference(base, opacity)
        elif self._is_map(base):
            pbr["baseColorTexture"] = self._reference(base)
        if opacity:
            entry["alphaMode"] = "BLEND" if material.cutoff is None else "MASK"
            entry |= {} if material.cutoff is None else {"alphaCutoff": material.cutoff}
        if material.emission:
            entry["emissiveFactor"] = self._factor(material.emission)
            if self._is_map(material.emission):
                entry["emissiveTexture"] = self._reference(material.emission)
        if material.normal_map and self._has_uv:
            scale = {"scale": material.normal_scale}
            entry["normalTexture"] = self._reference(material.normal_map) | scale
        if material.is_unlit:
            entry["extensions"] = self._extension(UNLIT, {})
        return self._index("materials", entry)

    def _is_map(self, texture: Texture) -> bool:
        return self._has_uv and not _is_plain(texture)

    def _factor(self, texture: Texture | None) -> list[float]:
        if texture is None:
            return [1]
        value = texture.pixels[0, 0] / 255
        value = np.ones_like(value) if self._is_map(texture) else value
        return list((to_linear(value) if len(value) == 3 else value).round(7).tolist())

    def _reference(self, texture: Texture, opacity: Texture | None = None) -> Json:
        key = id(texture.pixels), id(opacity and opacity.pixels)
        if key not in self._images:
            merged = _with_alpha(texture, opacity) if opacity else texture
            self._images[key] = self._index("images", self._image(merged))
        texture = opacity if opacity and _is_plain(texture) else texture
        entry = {"source": self._images[key]}
        if texture.wrap != ("repeat", "repeat"):
            s, t = map(_WRAP_CODES.get, texture.wrap)
            entry["sampler"] = self._index("samplers", {"wrapS": s, "wrapT": t})
        reference: Json = {"index": self._index("textures", entry)}
        if texture.placement != UNMOVED:
            (a, b, u), (c, d, v), _ = (FLIP @ as_matrix(texture.placement) @ FLIP).tolist()
            angle = math.atan2(-c, a)
            scale = [math.hypot(a, c), b * math.sin(angle) + d * math.cos(angle)]
            move = {"offset": [u, v], "rotation": angle, "scale": scale}
            reference["extensions"] = self._extension(TRANSFORM, move)
        return reference

    def _extension(self, name: str, content: Json) -> Json:
        self._index("extensionsUsed", name)
        return {name: content}

    def _index(self, kind: str, entry: object) -> int:
        entries: list[object] = self._tree.setdefault(kind, [])
        if entry not in entries:
            entries.append(entry)
        return entries.index(entry)


def _is_plain(texture: Texture) -> bool:
    return texture.pixels.shape[:2] == (1, 1)


def _with_alpha(base: Texture, opacity: Texture) -> Texture:
    """A plain colour stays in its factor."""
    rgb = np.full((1, 1, 3), 255, np.uint8) if _is_plain(base) else base.pixels
    size = np.maximum(rgb.shape[1::-1], opacity.pixels.shape[1::-1]).tolist()
    pixels = np.dstack([cv2.resize(rgb, size), cv2.resize(opacity.pixels, size)])
    return replace(base, pixels=np.asarray(pixels, np.uint8), jpeg=b"")
