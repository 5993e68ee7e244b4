"""A glTF 2.0 file's JSON, and the arrays that it points to."""

import base64
import copy
import json
import struct
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np

from foveate.core.arrays import Ints
from foveate.core.errors import FoveateError
from foveate.core.limits import MAX_FACES, MAX_TEXT_BYTES
from foveate.io.meshes.companions import companion
from foveate.io.meshes.gltf import compression
from foveate.io.meshes.numbers import read_content
from foveate.io.meshes.polygons import unroll_strips

Json = dict[str, Any]

COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}
TRIANGLES, _STRIP, _FAN = 4, 5, 6


class Geometry(NamedTuple):
    """A primitive's arrays. Normalised integers are given as the fractions that they stand for."""

    faces: Ints
    attributes: dict[str, np.ndarray]
    targets: list[dict[str, np.ndarray]]


class Document:
    def __init__(self, path: Path) -> None:
        self.folder = path.parent
        content = read_content(path)
        self._binary = memoryview(b"")
        if content.startswith(b"glTF"):
            version, size, json_size = struct.unpack_from("<3I", content, 4)
            if version != 2:
                raise FoveateError("This is not glTF 2.0. Export the mesh again.")
            if size > len(content):
                raise ValueError("it ends early")
            self._binary = memoryview(content)[28 + json_size :]
            content = content[20 : 20 + json_size]
        self.tree: Json = json.loads(content)
        if str(self.tree.get("asset", {}).get("version", "2")).startswith("1"):
            raise FoveateError("This is not glTF 2.0. Export the mesh again.")
        self._buffers: dict[int, memoryview] = {}
        self._decoded: dict[int, memoryview] = {}
        self._geometries: dict[int, Geometry] = {}
        self._changed: dict[int, Geometry] = {}

    def geometry(self, primitive: Json) -> Geometry:
        if id(primitive) not in self._geometries:
            self._geometries[id(primitive)] = self._geometry(primitive)
        return self._geometries[id(primitive)]

    def with_geometries(self, changed: list[tuple[Json, Geometry]]) -> "Document":
        """A document whose primitives have these arrays. Its JSON changes when it is written."""
        other = copy.copy(self)
        other._changed = {id(primitive): geometry for primitive, geometry in changed}
        other._geometries = self._geometries | other._changed
        return other

    def is_changed(self, primitive: Json) -> bool:
        return id(primitive) in self._changed

    def _geometry(self, primitive: Json) -> Geometry:
        corners = None
        unpacked: dict[str, np.ndarray] = {}
        if draco := primitive.get("extensions", {}).get(compression.DRACO):
            corners, unpacked = compression.from_draco(self.view(draco["bufferView"]), draco)
        elif "indices" in primitive:
            corners = self.array(primitive["indices"]).ravel()
        attributes = {n: self.array(i, unpacked.get(n)) for n, i in primitive["attributes"].items()}
        targets = [{n: self.array(i) for n, i in t.items()} for t in primitive.get("targets", [])]
        count = len(attributes["POSITION"])
        if any(len(rows) != count for each in (attributes, *targets) for rows in each.values()):
            raise ValueError("a part's attributes differ in length")
        corners = np.arange(count) if corners is None else corners
        if corners.size and not 0 <= corners.min() <= corners.max() < count:
            raise ValueError("a face uses a vertex that is not there")
        corners, mode = corners.astype(np.int32), primitive.get("mode", TRIANGLES)
        if mode == _STRIP and not draco:
            corners = unroll_strips(corners)
        elif mode == _FAN:
            corners = np.column_stack(np.broadcast_arrays(corners[:1], corners[1:-1], corners[2:]))
        faces = (corners if mode >= TRIANGLES else corners[:0]).reshape(-1, 3)
        return Geometry(faces, attributes, targets)

    def array(self, index: int, unpacked: np.ndarray | None = None) -> np.ndarray:
        """An accessor's (count, components) values, unless they were `unpacked` elsewhere."""
        accessor = self.tree["accessors"][index]
        values = self.stored(accessor) if unpacked is None else unpacked
        if accessor.get("normalized") and values.dtype.kind != "f":
            return np.asarray(np.maximum(values / np.iinfo(values.dtype).max, -1))
        return values

    def stored(self, accessor: Json) -> np.ndarray:
        """An accessor's values in its own type."""
        shape = count, width = accessor["count"], WIDTHS[accessor["type"]]
        if count > 3 * MAX_FACES:
            raise ValueError("an accessor is too long")
        dtype = np.dtype(COMPONENTS[accessor["componentType"]])
        has_view = "bufferView" in accessor
        values = self._rows(accessor, shape, dtype) if has_view else np.zeros(shape, dtype)
        if sparse := accessor.get("sparse"):
            kind = np.dtype(COMPONENTS[sparse["indices"]["componentType"]])
            changed = self._rows(sparse["indices"], (sparse["count"], 1), kind).ravel()
            values = values.copy()
            values[changed] = self._rows(sparse["values"], (sparse["count"], width), dtype)
        return values

    def _rows(self, source: Json, shape: tuple[int, int], dtype: np.dtype) -> np.ndarray:
        stride = self.tree["bufferViews"][source["bufferView"]].get("byteStride")
        strides = stride or shape[1] * dtype.itemsize, dtype.itemsize
        content, offset = self.view(source["bufferView"]), source.get("byteOffset", 0)
        if not 0 <= offset <= len(content) - (shape[0] - 1) * strides[0] - shape[1] * strides[1]:
            raise ValueError("an accessor runs past the end of its data")
        return np.ndarray(shape, dtype, content, offset, strides)

    def view(self, index: int) -> memoryview:
        """A buffer view's bytes, decompressed."""
        view = self.tree["bufferViews"][index]
        if not (packed := compression.meshopt_entry(view)):
            return self.span(view)
        if index not in self._decoded:
            if packed["count"] * packed["byteStride"] > MAX_TEXT_BYTES:
                raise ValueError("a compressed buffer is too long")
            self._decoded[index] = compression.from_meshopt(self.span(packed), packed)
        return self._decoded[index]

    def span(self, entry: Json) -> memoryview:
        """The bytes of a buffer that an entry names, as they are stored."""
        index = entry["buffer"]
        if index not in self._buffers:
            uri = self.tree["buffers"][index].get("uri")
            self._buffers[index] = self._binary if uri is None else self.fetch(uri)
        content = self._buffers[index][entry.get("byteOffset", 0) :][: entry["byteLength"]]
        if len(content) < entry["byteLength"]:
            raise ValueError("a buffer ends early")
        return content

    def require_buffers(self) -> None:
        """Also those that drawing does not need, such as an animation's."""
        for view in self.tree.get("bufferViews", []):
            self.span(compression.meshopt_entry(view) or view)

    def image(self, entry: Json) -> memoryview:
        """The file that an entry of `images` names."""
        if "uri" in entry:
            return self.fetch(entry["uri"], is_picture=True)
        return self.view(entry["bufferView"])

    def fetch(self, uri: str, *, is_picture: bool = False) -> memoryview:
        if uri.startswith("data:"):
            return memoryview(base64.b64decode(uri.partition(",")[2]))
        path = companion(self.folder, self.folder, unquote(uri), is_picture=is_picture)
        return memoryview(path.read_bytes())
