"""A mesh's materials as `viewer/materials.js` reads them, with textures reduced to fit a page."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from foveate.core.arrays import Pixels
from foveate.core.material import Material, Texture
from foveate.io.image import encode_picture

_SLOTS = "base", "emission", "opacity", "normal_map"
_MAX_SIDE = 2048


def packed_materials(
    materials: Sequence[Material], most_texels: int
) -> tuple[list[dict[str, object]], Pixels]:
    """A description of each, and the picture files that those point into, end to end."""
    pictures = {id(t.pixels): t.pixels for material in materials for t in material.textures}
    texels = sum(math.prod(pixels.shape[:2]) for pixels in pictures.values())
    scale = min(1, math.sqrt(most_texels / max(texels, 1)))
    files, spans = bytearray(), {}
    for key, pixels in pictures.items():
        start = len(files)
        files += _encoded(pixels, scale)
        spans[key] = start, len(files)

    def described(texture: Texture) -> dict[str, object]:
        placement = np.array(texture.placement, float).tolist()
        return {"span": spans[id(texture.pixels)], "wrap": texture.wrap, "placement": placement}

    descriptions: list[dict[str, object]] = [
        {
            "textures": {slot: described(t) for slot in _SLOTS if (t := getattr(each, slot))},
            "cutoff": each.cutoff,
            "normal_scale": each.normal_scale,
            "is_unlit": each.is_unlit,
            "is_two_sided": each.is_two_sided,
        }
        for each in materials
    ]
    return descriptions, np.frombuffer(files, np.uint8)


def _encoded(pixels: Pixels, scale: float) -> bytes:
    sides = np.array(pixels.shape[1::-1])
    # A small picture may be a palette, whose texels must stay exact.
    if sides.prod() <= 128**2 and sides.max() <= _MAX_SIDE:
        return encode_picture(np.broadcast_to(pixels, (*pixels.shape[:2], 3)).copy(), ".png")
    sides = np.ceil(sides * min(scale, _MAX_SIDE / sides.max())).astype(int)
    small = np.asarray(cv2.resize(pixels, sides.tolist(), interpolation=cv2.INTER_AREA), np.uint8)
    return encode_picture(small if small.ndim == 3 else np.dstack([small] * 3), ".jpg", 88)
