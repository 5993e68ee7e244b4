"""glTF's materials, as far as foveate draws them."""

from collections import Counter
from dataclasses import replace

import cv2
import numpy as np

from foveate.core.arrays import Floats, Pixels
from foveate.core.material import Material, Texture, Wrap
from foveate.io.meshes.colours import as_colours, to_linear, to_srgb
from foveate.io.meshes.companions import CompanionError, warn_of_lost
from foveate.io.meshes.gltf.document import Document, Json
from foveate.io.meshes.placement import FLIP, as_affine, bakeable, moved
from foveate.io.meshes.textures import Picture, decode

WHITE = np.full(3, 255, np.uint8)
WRAPS: dict[int, Wrap] = {10497: "repeat", 33071: "clamp", 33648: "mirror"}
TRANSFORM, UNLIT = "KHR_texture_transform", "KHR_materials_unlit"
PLAIN = "plain"
"""In foveate's own files, the name of the material of faces that have none."""

_GLOSSY, _STRENGTH = "KHR_materials_pbrSpecularGlossiness", "KHR_materials_emissive_strength"
_LEVELS = np.arange(256)[:, None] / 255
# Many materials may tint one atlas. Past this many bytes, their copies are made small.
_TINTED_BYTES, _SMALL_PX = 256 << 20, 512


class Materials:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.found: list[Material] = []
        self.unread: set[str] = set()
        """Words for what the materials have and `found` does not."""
        self._numbers: dict[tuple[int, bool], int] = {}
        self._pictures: dict[int, Picture | None] = {}
        self._textures: dict[tuple[object, ...], Texture] = {}
        self._tinted_bytes = 0
        self._uses = Counter(
            self._source(reference)
            for entry in document.tree.get("materials", [])
            for reference in _references(entry)
            if reference
        )

    def of(self, primitive: Json) -> tuple[int, Floats | None]:
        """A primitive's number in `found`, or -1; and its texture coordinates, with v upwards."""
        tree, attributes = self.document.tree, self.document.geometry(primitive).attributes
        entry = tree["materials"][primitive["material"]] if "material" in primitive else None
        uv = attributes.get(uv_name(entry or {}))
        baked = bakeable(_matrix(_references(entry or {})[0]))
        uv = None if uv is None else moved(uv, FLIP @ baked)
        is_ours = "foveate_format" in str(tree.get("asset", {}).get("extras"))
        if entry is None or (is_ours and entry.get("name") == PLAIN):
            return -1, uv
        key = primitive["material"], uv is None
        if key not in self._numbers:
            self._numbers[key] = len(self.found)
            self.found.append(self._material(entry, baked, has_uv=uv is not None))
        return self._numbers[key], uv

    def _material(self, entry: Json, baked: Floats, *, has_uv: bool) -> Material:
        extensions, pbr = entry.get("extensions", {}), entry.get("pbrMetallicRoughness", {})
        tint = pbr.get("baseColorFactor", [1, 1, 1, 1])
        roughness, metallic = pbr.get("roughnessFactor", 1), pbr.get("metallicFactor", 1)
        if "metallicRoughnessTexture" in pbr:
            # The factors only scale the map, and alone would make everything rough metal.
            roughness, metallic = Material.roughness, Material.metallic
        if (glossy := extensions.get(_GLOSSY)) is not None:
            tint = glossy.get("diffuseFactor", [1, 1, 1, 1])
            roughness, metallic = 1 - glossy.get("glossinessFactor", 1), 0
        strength = extensions.get(_STRENGTH, {}).get("emissiveStrength", 1)
        glow = [strength * part for part in entry.get("emissiveFactor", [0, 0, 0])]
        mode = entry.get("alphaMode", "OPAQUE")
        self.unread |= _beyond(entry) | ({"emission above white"} if max(glow) > 1 else set())

        def drawn(reference: Json) -> Picture | None:
            if reference and _uv_name(reference) != uv_name(entry):
                self.unread.add("maps on further texture coordinates")
                return None
            return self._picture(self._source(reference)) if reference and has_uv else None

        def texture(reference: Json, picture: Picture | None, factors: list[float]) -> Texture:
            """With one factor, the picture's alpha."""
            if picture is None or (len(factors) == 1 and picture.alpha is None):
                return Texture(_table(factors)[None, -1:])
            tree = self.document.tree
            index = tree["textures"][reference["index"]].get("sampler")
            sampler = {} if index is None else tree["samplers"][index]
            u: Wrap = WRAPS.get(sampler.get("wrapS", 0), "repeat")
            v: Wrap = WRAPS.get(sampler.get("wrapT", 0), "repeat")
            placement = as_affine(FLIP @ _matrix(reference) @ np.linalg.inv(baked) @ FLIP)
            tinted = self._tinted(self._source(reference), picture, factors)
            return replace(tinted, wrap=(u, v), placement=placement)

        base, emissive, normal = _references(entry)
        colours, relief = drawn(base), drawn(normal)
        light = drawn(emissive)
        # Without its map, the factor would make the whole surface glow.
        glows = any(glow) and (light is not None or not emissive)
        return Material(
            texture(base, colours, tint[:3]),
            str(entry.get("name", "")),
            emission=texture(emissive, light, glow) if glows else None,
            opacity=None if mode == "OPAQUE" else texture(base, colours, tint[3:] or [1]),
            cutoff=float(entry.get("alphaCutoff", 0.5)) if mode == "MASK" else None,
            normal_map=relief and texture(normal, relief, [1, 1, 1]),
            normal_scale=float(normal.get("scale", 1)),
            is_unlit=UNLIT in extensions,
            is_two_sided=bool(entry.get("doubleSided")),
            roughness=float(roughness),
            metallic=float(metallic),
        )

    def _tinted(self, image: int, picture: Picture, factors: list[float]) -> Texture:
        pixels = picture.alpha if len(factors) == 1 and picture.alpha is not None else picture.rgb
        if all(factor == 1 for factor in factors):
            return Texture(pixels, picture.jpeg if pixels is picture.rgb else b"")
        if (key := (image, *factors)) not in self._textures:
            self._tinted_bytes += pixels.nbytes * (self._uses[image] > 1)
            step = max(pixels.shape[:2]) / _SMALL_PX
            if self._uses[image] > 1 and self._tinted_bytes > _TINTED_BYTES and step > 1:
                size = [max(round(side / step), 1) for side in pixels.shape[1::-1]]
                pixels = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), "u1")
                self.unread.add("the full size of tinted textures")
            tinted = np.asarray(cv2.LUT(pixels, _table(factors)[None]), np.uint8)
            self._textures[key] = Texture(np.atleast_3d(tinted))
        return self._textures[key]

    def _source(self, reference: Json) -> int:
        """The number of a texture's image, or -1. A plain source is the fallback for KTX2."""
        textures = self.document.tree.get("textures", [])
        if not 0 <= reference.get("index", -1) < len(textures):
            return -1
        texture = textures[reference["index"]]
        others = texture.get("extensions", {})
        order = others.get("EXT_texture_webp", {}), texture, others.get("EXT_texture_avif", {})
        return next((int(e["source"]) for e in (*order, *others.values()) if "source" in e), -1)

    def _picture(self, index: int) -> Picture | None:
        """None if it cannot be had: the shape is still worth having."""
        if index in self._pictures:
            return self._pictures[index]
        name = f"image {index}"
        try:
            image = self.document.tree["images"][index] if index >= 0 else {}
            uri = str(image.get("uri", "data:"))
            name = str(image.get("name", name)) if uri.startswith("data:") else uri
            picture = decode(self.document.image(image), name, as_viewed=False)
        except (OSError, ValueError, LookupError, CompanionError) as error:
            damaged = CompanionError(name, "is damaged. Export the mesh again.")
            known = error if isinstance(error, CompanionError) else damaged
            warn_of_lost(self.document.folder, known)
            self.unread.add("textures that were not read")
            self._pictures[index] = None
            return None
        # One that is used once is not held, as only its tinted copy may be needed.
        if self._uses[index] > 1:
            self._pictures[index] = picture
        return picture


def uv_name(material: Json) -> str:
    """The attribute that `Mesh.uv` takes for a material: that of its first map that is drawn."""
    return _uv_name(next(filter(None, _references(material)), {}))


def _uv_name(reference: Json) -> str:
    move = reference.get("extensions", {}).get(TRANSFORM, {})
    return f"TEXCOORD_{move.get('texCoord', reference.get('texCoord', 0))}"


def _references(material: Json) -> tuple[Json, Json, Json]:
    """The base colour's, the emission's and the normals'. Each is empty if it is not drawn."""
    extensions = material.get("extensions", {})
    base = material.get("pbrMetallicRoughness", {}).get("baseColorTexture", {})
    if _GLOSSY in extensions:
        base = extensions[_GLOSSY].get("diffuseTexture", {})
    glows = any(material.get("emissiveFactor", []))
    emissive = material.get("emissiveTexture", {}) if glows else {}
    return base, emissive, material.get("normalTexture", {})


def _beyond(material: Json) -> set[str]:
    extensions = material.get("extensions", {})
    present = {*material, *material.get("pbrMetallicRoughness", {}), *extensions.get(_GLOSSY, {})}
    words = {
        "occlusionTexture": "occlusion maps",
        "metallicRoughnessTexture": "metallic-roughness maps",
        "specularGlossinessTexture": "specular-glossiness maps",
        "specularFactor": "specular colours",
    }
    others = extensions.keys() - {_GLOSSY, _STRENGTH, UNLIT}
    return {words[key] for key in present & words.keys()} | set(filter(extensions.get, others))


def _matrix(reference: Json) -> Floats:
    """A texture's KHR_texture_transform, with v downwards."""
    move = reference.get("extensions", {}).get(TRANSFORM, {})
    (u, v), (wide, high) = move.get("offset", (0, 0)), move.get("scale", (1, 1))
    cos, sin = np.cos(move.get("rotation", 0)), np.sin(move.get("rotation", 0))
    return np.array([[cos * wide, sin * high, u], [-sin * wide, cos * high, v], [0, 0, 1]], float)


def _table(factors: list[float]) -> Pixels:
    """(256, channels): each level times the factors. Three channels are sRGB, and one is linear."""
    if len(factors) == 1:
        return as_colours(np.clip(_LEVELS * factors, 0, 1))
    return as_colours(to_srgb(to_linear(_LEVELS) * np.reshape(factors, 3)))
