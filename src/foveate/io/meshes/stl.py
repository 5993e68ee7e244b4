"""STL, binary and ASCII, with three vertices for each facet."""

import re
from pathlib import Path

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.mesh import Mesh, require_size
from foveate.io.meshes.names import unread
from foveate.io.meshes.numbers import numbers, read_content

_HEADER_BYTES = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attribute", "<u2")])


def read(path: Path, up: str) -> Mesh:
    content = read_content(path)
    # Binary files may begin with "solid" too, but only they have a zero byte in the facet count.
    is_text = b"\0" not in content[:1000] and content[:1000].lstrip().lower().startswith(b"solid")
    if is_text:
        text = content.lower()
        vertices, solids = _from_text(text), text.count(b"endsolid")
        lost = {"groups": f"the division into {solids:,} solids" * (solids > 1)}
    else:
        facets = _from_binary(content)
        vertices, marks = facets["corners"].reshape(-1, 3), facets["attribute"]
        lost = {"colours": "the faces' colours" * bool((marks != marks[:1]).any())}
    return Mesh(vertices, np.arange(len(vertices)).reshape(-1, 3), up=up, unread=unread(lost))


def _from_binary(content: bytes) -> np.ndarray:
    count = int.from_bytes(content[80:_HEADER_BYTES], "little")
    stored, rest = divmod(len(content) - _HEADER_BYTES, _FACET.itemsize)
    if count > stored:
        raise ValueError("it is shorter than its header says")
    # Programs that stream their facets leave the count at zero.
    count = stored if count == 0 and rest == 0 else count
    require_size(3 * count, count)
    return np.frombuffer(content, _FACET, count, _HEADER_BYTES)


def _from_text(text: bytes) -> Floats:
    if text.rfind(b"endsolid") < text.rfind(b"endloop") or b"endsolid" not in text:
        raise ValueError("it ends early")
    loops = re.findall(rb"loop\s+(vertex[^l]*)endl", text)
    require_size(3 * len(loops), len(loops))
    values = numbers(b" ".join(loops).replace(b"vertex", b" "))
    if not len(values) == 9 * len(loops) == 9 * text.count(b"endloop"):
        raise ValueError("a facet does not have three vertices of three numbers")
    return values.reshape(-1, 3)
