"""Saving glTF's JSON and its first buffer, as one GLB file or as a .gltf and a .bin."""

import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import quote

from foveate.core.errors import FoveateError
from foveate.io.meshes.writing import write_beside
from foveate.runtime.atomic_write import atomic, write_text

_MAX_GLB_BYTES = 2**32 - 1


def write_container(path: Path, tree: dict[str, Any], binary: bytes | bytearray) -> None:
    """`binary` is the content of buffer 0, if there is any. `tree` is left as it was."""
    is_text = path.suffix.lower() == ".gltf"
    if binary:
        first, *others = tree.get("buffers") or [{}]
        first = {key: value for key, value in first.items() if key != "uri"}
        first["byteLength"] = len(binary)
        if is_text:
            first["uri"] = quote(write_beside(path, ".bin", binary))
        tree = tree | {"buffers": [first, *others]}
    if is_text:
        write_text(path, json.dumps(tree, indent=1) + "\n")
        return
    text = json.dumps(tree, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    padding = bytes(-len(binary) % 4)
    chunks: list[bytes | bytearray] = [struct.pack("<I4s", len(text), b"JSON"), text]
    size = 20 + len(text) + (8 + len(binary) + len(padding) if binary else 0)
    if size > _MAX_GLB_BYTES:
        raise FoveateError("A GLB file holds under 4 GiB, and this mesh needs more. Use .gltf.")
    if binary:
        chunks += [struct.pack("<I4s", len(binary) + len(padding), b"BIN"), binary, padding]
    with atomic(path) as partial, partial.open("wb") as file:
        file.writelines([struct.pack("<4s2I", b"glTF", 2, size), *chunks])
