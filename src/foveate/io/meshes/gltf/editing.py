"""Writing a glTF document again with new geometry, and all else as it was.

An extension may name any entry by its number, so no entry is renumbered. New accessors and buffer
views take the places of those that they replace.
"""

import copy
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

import numpy as np

from foveate.core.errors import FoveateError
from foveate.io.meshes.gltf import compression
from foveate.io.meshes.gltf.buffers import INDEX_DATA, VERTEX_DATA, Buffers
from foveate.io.meshes.gltf.container import write_container
from foveate.io.meshes.gltf.document import COMPONENTS, TRIANGLES, Document, Geometry, Json
from foveate.io.meshes.writing import write_beside

_INDEX_TYPES = {2: 5123, 4: 5125}
_FRACTIONS = "TEXCOORD_", "COLOR_", "WEIGHTS_"
_LAYOUT = "bufferView", "byteOffset", "sparse"
_MEDIA_TYPES = {
    b"\x89PNG": "png",
    b"\xff\xd8": "jpeg",
    b"RIFF": "webp",
    b"\xabKTX": "ktx2",
    b"DDS ": "vnd-ms.dds",
}


def write_document(path: Path, document: Document) -> None:
    """As GLB or as .gltf, by the ending. It needs no file in the original's folder."""
    editor = _Editor(document)
    editor.replace_geometry()
    editor.gather_images(path)
    write_container(path, editor.tree, editor.buffers.packed())


class _Editor:
    def __init__(self, document: Document) -> None:
        self.document, self.tree = document, copy.deepcopy(document.tree)
        self.buffers = Buffers(document, self.tree)
        self._spare_accessors: set[int] = set()

    def replace_geometry(self) -> None:
        pairs = list(zip(_primitives(self.document.tree), _primitives(self.tree), strict=True))
        changed = [(old, new) for old, new in pairs if self.document.is_changed(old)]
        others = [new for old, new in pairs if not self.document.is_changed(old)]
        spare = {n for _, new in changed for n in _accessors(new)}
        self._spare_accessors = spare - {n for each in others for n in _accessors(each)}
        accessors = self.tree.get("accessors", [])
        leaving = [accessors[n] for n in self._spare_accessors]
        leaving += [new.get("extensions", {}).get(compression.DRACO, {}) for _, new in changed]
        views = set(_views_named(leaving))
        # What shares a view with old geometry moves out, so that none of that stays in the file.
        moving = [
            n
            for n, a in enumerate(accessors)
            if n not in self._spare_accessors and views & set(_views_named(a))
        ]
        for entry in *leaving, *(accessors[n] for n in moving):
            for key in _LAYOUT:
                entry.pop(key, None)
        self.buffers.spare_views = sorted(views - set(_views_named(self.tree)), reverse=True)
        indices = {each.get("indices") for each in others}
        vertices = {n for each in others for n in _accessors(each)} - indices
        for n in moving:
            old = self.document.tree["accessors"][n]
            target = INDEX_DATA if n in indices else VERTEX_DATA if n in vertices else None
            self.buffers.store(accessors[n], self.document.stored(old), old, target)
        for old, new in zip(
            self.document.tree.get("meshes", []), self.tree.get("meshes", []), strict=True
        ):
            pairs = list(zip(old["primitives"], new["primitives"], strict=True))
            found = [
                (b, self.document.geometry(a)) for a, b in pairs if self.document.is_changed(a)
            ]
            ends = [
                end(g.attributes["POSITION"], axis=0) for _, g in found for end in (np.min, np.max)
            ]
            for primitive, geometry in found:
                self._replace(primitive, geometry, np.array([np.min(ends, 0), np.max(ends, 0)]))

    def _replace(self, primitive: Json, geometry: Geometry, box: np.ndarray) -> None:
        accessors = self.document.tree["accessors"]
        if primitive.get("mode", TRIANGLES) != TRIANGLES:
            primitive["mode"] = TRIANGLES
        numbers = primitive["attributes"]
        material = self.tree["materials"][primitive["material"]] if "material" in primitive else {}
        # Faces that blend are drawn in the order that their artist gave them.
        is_meshopt = compression.MESHOPT & {*self.tree.get("extensionsUsed", [])}
        if is_meshopt and material.get("alphaMode") != "BLEND":
            geometry = _in_compact_order(geometry)
        faces, draco = geometry.faces, primitive.get("extensions", {}).get(compression.DRACO)
        types = {name: accessors[n] for name, n in numbers.items()}
        types |= _draco_types(geometry, types) if draco else {}
        rows = _stored_rows(geometry.attributes, types)
        if draco:
            content, draco["attributes"] = compression.to_draco(
                faces, rows, box, keeps_order=bool(geometry.targets)
            )
            draco["bufferView"] = self.buffers.add_view(content)
            faces, rows = compression.from_draco(memoryview(content), draco)
        indices = faces.reshape(-1, 1).astype("<u2" if len(rows["POSITION"]) < 0xFFFF else "<u4")
        like = accessors[primitive.get("indices", numbers["POSITION"])]
        primitive["indices"], entry = self._accessor(primitive.get("indices"), indices)
        entry |= {"componentType": _INDEX_TYPES[indices.itemsize], "type": "SCALAR"}
        if not draco:
            self.buffers.store(entry, indices, like, INDEX_DATA, is_list=True)
        for name, values in rows.items():
            like = accessors[numbers[name]]
            numbers[name], entry = self._accessor(numbers[name], values)
            entry |= {k: v for k, v in types[name].items() if k in ("componentType", "normalized")}
            if not draco:
                self.buffers.store(entry, values, like, VERTEX_DATA)
        for numbers, target in zip(primitive.get("targets", []), geometry.targets, strict=True):
            types = {name: accessors[n] for name, n in numbers.items()}
            for name, values in _stored_rows(target, types).items():
                like = accessors[numbers[name]]
                numbers[name], entry = self._accessor(numbers[name], values)
                self.buffers.store(entry, values, like, VERTEX_DATA)

    def _accessor(self, number: int | None, rows: np.ndarray) -> tuple[int, Json]:
        """An entry like the one of this number, in its place if nothing else uses that."""
        old = {} if number is None else self.document.tree["accessors"][number]
        entry = {key: value for key, value in old.items() if key not in _LAYOUT}
        entry["count"] = len(rows)
        for key, bound in ("min", rows.min), ("max", rows.max):
            if key in entry:
                entry[key] = bound(axis=0).tolist()
        if number is None or number not in self._spare_accessors:
            number = len(self.tree["accessors"])
            self.tree["accessors"].append(entry)
        self._spare_accessors.discard(number)
        self.tree["accessors"][number] = entry
        return number, entry

    def gather_images(self, path: Path) -> None:
        """Into a GLB, or beside a .gltf. One that is missing keeps its address."""
        for image in self.tree.get("images", []):
            if "uri" not in image:
                continue
            try:
                content = bytes(self.document.image(image))
            except (FoveateError, OSError, ValueError):
                continue
            if path.suffix.lower() == ".glb":
                kind = next((v for k, v in _MEDIA_TYPES.items() if content.startswith(k)), "avif")
                image |= {"bufferView": self.buffers.add_view(content), "mimeType": f"image/{kind}"}
                del image["uri"]
            elif not image["uri"].startswith("data:"):
                name = PurePosixPath(unquote(image["uri"]).replace("\\", "/"))
                image["uri"] = quote(write_beside(path.with_name(name.name), name.suffix, content))


def _primitives(tree: Json) -> list[Json]:
    return [primitive for mesh in tree.get("meshes", []) for primitive in mesh["primitives"]]


def _accessors(primitive: Json) -> list[int]:
    found = [
        n
        for each in (primitive["attributes"], *primitive.get("targets", []))
        for n in each.values()
    ]
    return [*found, primitive["indices"]] if "indices" in primitive else found


def _views_named(entry: object) -> Iterator[int]:
    if isinstance(entry, dict) and isinstance(entry.get("bufferView"), int):
        yield entry["bufferView"]
    if isinstance(entry, dict | list):
        for value in entry.values() if isinstance(entry, dict) else entry:
            yield from _views_named(value)


def _in_compact_order(geometry: Geometry) -> Geometry:
    faces, order = compression.compact_order(geometry.faces)
    every = geometry.attributes, *geometry.targets
    attributes, *targets = ({name: rows[order] for name, rows in each.items()} for each in every)
    return Geometry(faces, attributes, targets)


def _draco_types(geometry: Geometry, types: dict[str, Json]) -> dict[str, Json]:
    """Draco's binding rounds only three attributes. Other fractions shrink as 16-bit integers."""
    return {
        name: types[name] | {"componentType": 5123, "normalized": True}
        for name, rows in geometry.attributes.items()
        if name.startswith(_FRACTIONS) and name != "TEXCOORD_0"
        if types[name]["componentType"] == 5126 and 0 <= rows.min() <= rows.max() <= 1
    }


def _stored_rows(attributes: dict[str, np.ndarray], like: dict[str, Json]) -> dict[str, np.ndarray]:
    """Each attribute in its accessor's own type."""
    found = {}
    for name, values in attributes.items():
        dtype = np.dtype(COMPONENTS[like[name]["componentType"]])
        if dtype.kind != "f":
            limits = np.iinfo(dtype)
            values = np.rint(values * (limits.max if like[name].get("normalized") else 1))
            values = values.clip(limits.min, limits.max)
        found[name] = values.astype(dtype)
    if "WEIGHTS_0" in found and (strongest := found["WEIGHTS_0"][:, 0]).dtype.kind != "f":
        # Rounded weights must still sum to exactly 1.
        total = sum(
            rows.sum(axis=1, dtype=int) for name, rows in found.items() if name[:8] == "WEIGHTS_"
        )
        strongest[:] = strongest + (np.iinfo(strongest.dtype).max - total)
        for name in found:
            if name.startswith("JOINTS_"):
                found[name][found[name.replace("JOINTS", "WEIGHTS")] == 0] = 0
    return found
