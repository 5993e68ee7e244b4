"""glTF's materials, as far as foveate draws them."""

from contextlib import suppress
from io import BytesIO

import numpy as np
import PIL.Image

from foveate.core.arrays import Floats
from foveate.core.limits import MAX_PIXELS
from foveate.core.material import Material, Texture
from foveate.io.meshes.colours import as_colours, to_linear, to_srgb, warn_of_lost
from foveate.io.meshes.gltf.document import Document, Json
from foveate.io.meshes.textures import bare_jpeg

WHITE = np.full(3, 255, np.uint8)


class Materials:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.found: list[Material] = []
        self._numbers: dict[str, int] = {}

    def of(self, primitive: Json) -> tuple[int, Floats | None]:
        """A primitive's number in `found`, or -1; and its texture coordinates, with v upwards."""
        tree, attributes = self.document.tree, self.document.geometry(primitive).attributes
        material = tree["materials"][primitive["material"]] if "material" in primitive else {}
        base = material.get("pbrMetallicRoughness", {})
        reference, uv = base.get("baseColorTexture", {}), None
        if (name := f"TEXCOORD_{reference.get('texCoord', 0)}") in attributes:
            uv = _placed_uv(attributes[name], reference)
        return self._number(None if uv is None else reference.get("index"), base), uv

    def _number(self, index: int | None, base: Json) -> int:
        tint = base.get("baseColorFactor", [1, 1, 1])[:3]
        key = repr((index, tint))
        if key not in self._numbers:
            picture = None if index is None else self._picture(index)
            if picture is None and "baseColorFactor" not in base:
                self._numbers[key] = -1
                return -1
            if picture is None:
                picture = Texture(WHITE[None, None])
            if tint != [1, 1, 1]:
                table = as_colours(to_srgb(to_linear(np.arange(256) / 255)[:, None] * tint))
                picture = Texture(table[picture.pixels, np.arange(3)])
            self._numbers[key] = len(self.found)
            self.found.append(Material(picture))
        return self._numbers[key]

    def _picture(self, index: int) -> Texture | None:
        """None if it is missing or damaged: the shape is still worth having."""
        image: Json = {}
        with suppress(OSError, ValueError, LookupError, PIL.Image.DecompressionBombError):
            texture = self.document.tree["textures"][index]
            texture = texture.get("extensions", {}).get("EXT_texture_webp", texture)
            image = self.document.tree["images"][texture["source"]]
            file = BytesIO(self.document.image(image))
            with PIL.Image.open(file, formats=("PNG", "JPEG", "WEBP")) as picture:
                if picture.width * picture.height <= MAX_PIXELS:
                    pixels = np.asarray(picture.convert("RGBA"))[..., :3]
                    return Texture(pixels, bare_jpeg(file))
        warn_of_lost(self.document.folder, str(image.get("uri", f"texture {index}"))[:80])
        return None


def _placed_uv(uv: Floats, reference: Json) -> Floats:
    """Texture coordinates after any KHR_texture_transform, with v turned upwards."""
    move = reference.get("extensions", {}).get("KHR_texture_transform", {})
    u, v = (uv * np.array(move.get("scale", (1.0, 1.0)))).T
    turned = (u + 1j * v) * np.exp(-1j * move.get("rotation", 0))
    turned += complex(*move.get("offset", (0, 0)))
    return np.column_stack([turned.real, 1 - turned.imag])
