"""The binary data of an edited glTF document: the views that it keeps, and new ones."""

from typing import Any

import numpy as np

from foveate.io.meshes.gltf import compression
from foveate.io.meshes.gltf.document import Document, Json

VERTEX_DATA, INDEX_DATA = 34962, 34963


class Buffers:
    """`tree` is the copy of the document's JSON that is being edited."""

    def __init__(self, document: Document, tree: Json) -> None:
        self._document, self._tree = document, tree
        self.spare_views: list[int] = []
        """Numbers that nothing names any more. New views take them from the end."""
        self._contents: dict[int, bytearray] = {}
        """Of the new views, not yet compressed."""
        self._shared: dict[str, int] = {}

    def store(
        self,
        entry: Json,
        rows: np.ndarray,
        like: Json,
        target: int | None,
        *,
        is_list: bool = False,
    ) -> None:
        """Sparse or compressed, if the accessor that it is `like` was."""
        if "bufferView" not in like and target == VERTEX_DATA:
            if len(used := np.flatnonzero(rows.any(axis=1)).astype("<u4")):
                entry["sparse"] = {
                    "count": len(used),
                    "indices": {"bufferView": self.add_view(used.tobytes()), "componentType": 5125},
                    "values": {"bufferView": self.add_view(rows[used].tobytes())},
                }
            return
        plain = np.ascontiguousarray(rows).view(np.uint8)
        fields: Json = {"target": target} if target else {}
        if target == VERTEX_DATA:
            plain = np.pad(plain, ((0, 0), (0, -plain.shape[1] % 4)))
            fields["byteStride"] = plain.shape[1]
        old = self._document.tree["bufferViews"][like["bufferView"]] if "bufferView" in like else {}
        for name in old.get("extensions", {}).keys() & compression.MESHOPT:
            mode = "ATTRIBUTES" if target != INDEX_DATA else "TRIANGLES" if is_list else "INDICES"
            fields["extensions"] = {name: {"mode": mode, "byteStride": plain.shape[1]}}
        # Accessors that shared a view share one again.
        key = repr((like.get("bufferView", id(entry)), plain.shape[1], fields))
        if key not in self._shared:
            self._shared[key] = self.add_view(b"", **fields)
        entry["bufferView"] = number = self._shared[key]
        if offset := len(self._contents[number]):
            entry["byteOffset"] = offset
        self._contents[number] += plain.tobytes()

    def add_view(self, content: bytes, **fields: Any) -> int:
        views = self._tree.setdefault("bufferViews", [])
        if not self.spare_views:
            self.spare_views.append(len(views))
            views.append({})
        number = self.spare_views.pop()
        views[number], self._contents[number] = fields, bytearray(content)
        return number

    def packed(self) -> bytearray:
        """All the buffers as one. A meshopt view also names a place in a second, which is empty."""
        views = self._tree.get("bufferViews", [])
        while self.spare_views:
            self.add_view(bytes(4))
        binary, unpacked, used = bytearray(), 0, set()
        for number, view in enumerate(views):
            stored = compression.meshopt_entry(view) or view
            content: bytes | bytearray | memoryview
            if number not in self._contents:
                content = self._document.span(stored)
            elif stored is view:
                content = self._contents[number]
            else:
                view["byteLength"] = len(self._contents[number])
                stored["count"] = view["byteLength"] // stored["byteStride"]
                content = compression.to_meshopt(self._contents[number], stored)
            stored |= {"buffer": 0, "byteOffset": len(binary), "byteLength": len(content)}
            binary += content
            binary += bytes(-len(binary) % 4)
            if stored is not view:
                view |= {"buffer": 1, "byteOffset": unpacked}
                unpacked += view["byteLength"] + -view["byteLength"] % 4
                used |= view["extensions"].keys() & compression.MESHOPT
        self._tree["buffers"] = self._tree.get("buffers", [{}])[:1]
        for name in sorted(used):
            self._tree["buffers"][1:] = [
                {"byteLength": unpacked, "extensions": {name: {"fallback": True}}}
            ]
            if name not in self._tree.setdefault("extensionsRequired", []):
                self._tree["extensionsRequired"].append(name)
        return binary
