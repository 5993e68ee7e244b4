"""glTF 2.0 and GLB: every instance in the scene, placed, in the order of a depth-first walk."""

import base64
import json
import struct
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import PIL.Image

from foveate.core.arrays import Floats, Pixels
from foveate.core.errors import FoveateError
from foveate.core.limits import MAX_FACES, MAX_PIXELS
from foveate.core.mesh import Mesh, Texture, require_size
from foveate.io.meshes.colours import as_colours, companion, to_linear, to_srgb, warn_of_lost
from foveate.io.meshes.numbers import read_content
from foveate.io.meshes.polygons import unroll_strips
from foveate.io.meshes.textures import bare_jpeg

Json = dict[str, Any]

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_WHITE = np.full(3, 255, np.uint8)
_COMPRESSIONS = {"draco": "Draco", "meshopt": "meshopt"}


class _Part(NamedTuple):
    vertices: Floats
    faces: np.ndarray
    colours: Pixels | None
    uv: Floats | None
    texture: int


def read(path: Path, up: str) -> Mesh:
    try:
        file = _File(path)
        placed = list(file.instances())
        surfaces = [pair for pair in placed if pair[0].get("mode", _TRIANGLES) >= _TRIANGLES]
        placed = surfaces or placed
        sizes = [(file.size(primitive), len(matrices)) for primitive, matrices in placed]
        require_size(*(sum(size[n] * copies for size, copies in sizes) for n in (0, 1)))
        parts = [file.part(*pair) for pair in placed]
    except (TypeError, AttributeError, RecursionError, struct.error) as error:
        raise ValueError(error) from None
    if not parts:
        raise FoveateError("The scene holds no mesh.")

    offsets = np.cumsum([0, *(len(part.vertices) for part in parts)], dtype=np.int32)
    faces = np.vstack([part.faces + start for part, start in zip(parts, offsets, strict=False)])
    colours = uv = chosen = None
    if any(part.colours is not None for part in parts):
        colours = np.vstack([_or(p.colours, len(p.vertices), _WHITE) for p in parts])
    if any(part.uv is not None for part in parts):
        uv = np.vstack([_or(part.uv, len(part.vertices), np.zeros(2)) for part in parts])
    if file.textures:
        chosen = np.repeat([part.texture for part in parts], [len(part.faces) for part in parts])
    vertices = np.vstack([part.vertices for part in parts])
    return Mesh(vertices, faces, colours, uv, file.textures, chosen, up=up)


def _or(rows: np.ndarray | None, count: int, default: np.ndarray) -> np.ndarray:
    return np.tile(default, (count, 1)) if rows is None else rows


class _File:
    def __init__(self, path: Path) -> None:
        self.folder = path.parent
        content = read_content(path)
        self.binary = memoryview(b"")
        if content.startswith(b"glTF"):
            version, size, json_size = struct.unpack_from("<3I", content, 4)
            if version != 2:
                raise FoveateError("This is not glTF 2.0. Export the mesh again.")
            if size > len(content):
                raise ValueError("it ends early")
            self.binary = memoryview(content)[28 + json_size :]
            content = content[20 : 20 + json_size]
        self.tree: Json = json.loads(content)
        for extension in self.tree.get("extensionsRequired", []):
            for word, name in _COMPRESSIONS.items():
                if word in extension:
                    raise FoveateError(f"The mesh is {name}-compressed. Export it uncompressed.")
        self.buffers: dict[int, memoryview] = {}
        self.textures: list[Texture] = []
        self.texture_of: dict[str, int] = {}

    def instances(self) -> Iterator[tuple[Json, Floats]]:
        """Each primitive in the scene, with the (copies, 4, 4) matrices that place it."""
        nodes, scenes = self.tree.get("nodes", []), self.tree.get("scenes")
        if not nodes:
            nodes = [{"mesh": n} for n in range(len(self.tree.get("meshes", [])))]
        children = {child for node in nodes for child in node.get("children", [])}
        roots = [n for n in range(len(nodes)) if n not in children]
        roots = scenes[self.tree.get("scene", 0)].get("nodes", []) if scenes else roots
        waiting, seen = [(root, np.eye(4)) for root in reversed(roots)], set()
        while waiting:
            index, parent = waiting.pop()
            if index in seen:
                raise ValueError("a node has two parents")
            seen.add(index)
            node = nodes[index]
            own = np.reshape(node["matrix"], (4, 4)).T if "matrix" in node else _matrices(node)[0]
            matrix = parent @ own
            waiting += [(child, matrix) for child in reversed(node.get("children", []))]
            if "mesh" in node:
                copies = node.get("extensions", {}).get("EXT_mesh_gpu_instancing", {})
                moves = {k.lower(): self.array(n) for k, n in copies.get("attributes", {}).items()}
                # A skinned mesh ignores its node's transform; it is read in its rest pose.
                placed = (np.eye(4) if "skin" in node else matrix) @ _matrices(moves)
                for primitive in self.tree["meshes"][node["mesh"]]["primitives"]:
                    if "POSITION" in primitive["attributes"]:
                        yield primitive, placed

    def size(self, primitive: Json) -> tuple[int, int]:
        accessors, position = self.tree["accessors"], primitive["attributes"]["POSITION"]
        corners = accessors[primitive.get("indices", position)]["count"]
        is_list = primitive.get("mode", _TRIANGLES) == _TRIANGLES
        return accessors[position]["count"], corners // 3 if is_list else corners

    def part(self, primitive: Json, matrices: Floats) -> _Part:
        attributes, mode = primitive["attributes"], primitive.get("mode", _TRIANGLES)
        points = self.array(attributes["POSITION"])
        corners = np.arange(len(points))
        if "indices" in primitive:
            corners = self.array(primitive["indices"]).ravel()
        if corners.size and not 0 <= corners.min() <= corners.max() < len(points):
            raise ValueError("a face uses a vertex that is not there")
        corners = corners.astype(np.int32)
        if mode == _STRIP:
            corners = unroll_strips(corners)
        elif mode == _FAN:
            corners = np.column_stack(np.broadcast_arrays(corners[:1], corners[1:-1], corners[2:]))
        faces = (corners if mode >= _TRIANGLES else corners[:0]).reshape(-1, 3)

        copies = len(matrices)
        material = self.tree["materials"][primitive["material"]] if "material" in primitive else {}
        base = material.get("pbrMetallicRoughness", {})
        colours = uv = None
        if "COLOR_0" in attributes:
            colours = as_colours(to_srgb(self.array(attributes["COLOR_0"])[:, :3]))
            colours = np.tile(colours, (copies, 1))
        reference = base.get("baseColorTexture", {})
        if (name := f"TEXCOORD_{reference.get('texCoord', 0)}") in attributes:
            uv = np.tile(_placed_uv(self.array(attributes[name]), reference), (copies, 1))
        if copies > 1:
            faces = faces + len(points) * np.arange(copies)[:, None, None]
        if copies != 1 or (matrices != np.eye(4)).any():
            points = (
                np.einsum("mij,nj->mni", matrices[:, :3, :3], points) + matrices[:, None, :3, 3]
            )
        return _Part(
            points.reshape(-1, 3),
            faces.reshape(-1, 3),
            colours,
            uv,
            self.texture(None if uv is None else reference.get("index"), base),
        )

    def texture(self, index: int | None, base: Json) -> int:
        """The number in `textures` of a material's picture times its colour, or -1."""
        tint = base.get("baseColorFactor", [1, 1, 1])[:3]
        key = repr((index, tint))
        if key not in self.texture_of:
            picture = None if index is None else self.picture(index)
            if picture is None and "baseColorFactor" not in base:
                self.texture_of[key] = -1
                return -1
            if picture is None:
                picture = Texture(_WHITE[None, None])
            if tint != [1, 1, 1]:
                table = as_colours(to_srgb(to_linear(np.arange(256) / 255)[:, None] * tint))
                picture = Texture(table[picture.pixels, np.arange(3)])
            self.texture_of[key] = len(self.textures)
            self.textures.append(picture)
        return self.texture_of[key]

    def picture(self, index: int) -> Texture | None:
        """None if it is missing or damaged: the shape is still worth having."""
        image: Json = {}
        with suppress(OSError, ValueError, LookupError, PIL.Image.DecompressionBombError):
            texture = self.tree["textures"][index]
            texture = texture.get("extensions", {}).get("EXT_texture_webp", texture)
            image = self.tree["images"][texture["source"]]
            file = BytesIO(self.fetch(image["uri"]) if "uri" in image else self.view(image))
            with PIL.Image.open(file, formats=("PNG", "JPEG", "WEBP")) as picture:
                if picture.width * picture.height <= MAX_PIXELS:
                    pixels = np.asarray(picture.convert("RGBA"))[..., :3]
                    return Texture(pixels, bare_jpeg(file))
        warn_of_lost(self.folder, str(image.get("uri", f"texture {index}"))[:80])
        return None

    def array(self, index: int) -> np.ndarray:
        """An accessor's (count, components) values."""
        accessor = self.tree["accessors"][index]
        count, width = accessor["count"], _WIDTHS[accessor["type"]]
        if count > 3 * MAX_FACES:
            raise ValueError("an accessor is too long")
        dtype = np.dtype(_COMPONENTS[accessor["componentType"]])
        has_view = "bufferView" in accessor
        shape = count, width
        values = self.rows(accessor, shape, dtype) if has_view else np.zeros(shape, dtype)
        if sparse := accessor.get("sparse"):
            kind = np.dtype(_COMPONENTS[sparse["indices"]["componentType"]])
            changed = self.rows(sparse["indices"], (sparse["count"], 1), kind).ravel()
            values = values.copy()
            values[changed] = self.rows(sparse["values"], (sparse["count"], width), dtype)
        if accessor.get("normalized") and dtype.kind != "f":
            return np.asarray(np.maximum(values / np.iinfo(dtype).max, -1))
        return values

    def rows(self, source: Json, shape: tuple[int, int], dtype: np.dtype) -> np.ndarray:
        stride = self.tree["bufferViews"][source["bufferView"]].get("byteStride")
        strides = stride or shape[1] * dtype.itemsize, dtype.itemsize
        content, offset = self.view(source), source.get("byteOffset", 0)
        if not 0 <= offset <= len(content) - (shape[0] - 1) * strides[0] - shape[1] * strides[1]:
            raise ValueError("an accessor runs past the end of its data")
        return np.ndarray(shape, dtype, content, offset, strides)

    def view(self, source: Json) -> memoryview:
        view = self.tree["bufferViews"][source["bufferView"]]
        index = view["buffer"]
        if index not in self.buffers:
            uri = self.tree["buffers"][index].get("uri")
            self.buffers[index] = self.binary if uri is None else self.fetch(uri)
        return self.buffers[index][view.get("byteOffset", 0) :][: view["byteLength"]]

    def fetch(self, uri: str) -> memoryview:
        if uri.startswith("data:"):
            return memoryview(base64.b64decode(uri.partition(",")[2]))
        path = companion(self.folder, self.folder, unquote(uri))
        if path is None:
            raise FoveateError(f"It needs {uri[:200]!r}. Put that file in the same folder.")
        return memoryview(path.read_bytes())


def _matrices(moves: Json) -> Floats:
    """(n, 4, 4) from one or more translations, rotation quaternions and scales."""
    translation = np.reshape(moves.get("translation", (0, 0, 0)), (-1, 3))
    scale = np.reshape(moves.get("scale", (1, 1, 1)), (-1, 1, 3))
    quaternion = np.reshape(moves.get("rotation", (0, 0, 0, 1)), (-1, 4)).astype(float)
    quaternion /= np.maximum(np.linalg.norm(quaternion, axis=1, keepdims=True), 1e-30)
    turn = np.cross(np.eye(3), quaternion[:, None, :3])
    linear = (np.eye(3) + 2 * (quaternion[:, 3, None, None] * turn + turn @ turn)) * scale
    matrices = np.tile(np.eye(4), (max(len(linear), len(translation)), 1, 1))
    matrices[:, :3, :3], matrices[:, :3, 3] = linear, translation
    return matrices


def _placed_uv(uv: Floats, reference: Json) -> Floats:
    """Texture coordinates after any KHR_texture_transform, with v turned upwards."""
    move = reference.get("extensions", {}).get("KHR_texture_transform", {})
    u, v = (uv * np.array(move.get("scale", (1.0, 1.0)))).T
    turned = (u + 1j * v) * np.exp(-1j * move.get("rotation", 0))
    turned += complex(*move.get("offset", (0, 0)))
    return np.column_stack([turned.real, 1 - turned.imag])
