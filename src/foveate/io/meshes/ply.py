"""PLY: ASCII and binary, with polygons or triangle strips."""

import re
import struct
from array import array
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foveate.core.arrays import Bools, Floats, Ints, Pixels
from foveate.core.material import Material
from foveate.core.mesh import Mesh, require_size
from foveate.io.meshes.colours import as_colours
from foveate.io.meshes.names import Unread, counted, listed, unread
from foveate.io.meshes.numbers import numbers, read_content, words_per_line
from foveate.io.meshes.polygons import places, triangulate, unroll_strips

_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
_TYPES |= {"float": "f4", "double": "f8"}
_TYPES |= {np.dtype(code).name: code for code in _TYPES.values()}
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_UV_NAMES = ("s", "t"), ("u", "v"), ("texture_u", "texture_v")
_NORMAL = "nx", "ny", "nz"
_RGB = {prefix + channel for prefix in ("", "diffuse_") for channel in ("red", "green", "blue")}


class _Property(NamedTuple):
    name: str
    stored: np.dtype
    length: np.dtype | None
    """The type of a list's length; None for a single value."""
    whole: bool


@dataclass
class _Element:
    count: int
    properties: list[_Property]


class _Table(NamedTuple):
    values: dict[str, np.ndarray]
    """A list property's rows are joined end to end."""
    lengths: dict[str, Ints]


def read(path: Path, up: str) -> Mesh:
    content = read_content(path)
    end = re.search(rb"end_header[ \t]*(\r\n|\n|\r)", content)
    if not end or content[:80].lstrip()[:3].lower() != b"ply":
        raise ValueError("it has no header")
    header = content[: end.start()].decode(errors="replace")
    is_text, elements = _parse_header(header)
    require_size(*(elements[name].count if name in elements else 0 for name in ("vertex", "face")))

    if is_text:
        tables = _read_text(content[end.end() :] + b"\n", elements)
    else:
        tables = _read_stream(np.frombuffer(content, np.uint8)[end.end() :], elements)
    if "vertex" not in tables or not {"x", "y", "z"} <= tables["vertex"].values.keys():
        raise ValueError("it has no vertices with x, y and z")

    vertex = tables["vertex"].values
    vertices = np.column_stack([vertex[axis] for axis in "xyz"])
    faces, uv, face_textures = _faces(tables, vertices)
    if uv is None:
        pairs = (pair for pair in _UV_NAMES if set(pair) <= vertex.keys())
        uv = next((np.column_stack([vertex[u], vertex[v]]) for u, v in pairs), None)
    names = re.findall(r"(?im)^comment\s+TextureFile\s+(.+)", header) if uv is not None else []
    textures = _textures(path.parent, names) if names else []
    if not textures:
        face_textures = None
    colours = _colours(vertex, elements["vertex"])
    normals = None
    if {*_NORMAL} <= vertex.keys() and any(vertex[name].any() for name in _NORMAL):
        normals = np.column_stack([vertex[name] for name in _NORMAL])
    rest = _unread(tables, has_colours=colours is not None)
    return Mesh(
        vertices, faces, colours, uv, textures, face_textures, up=up, normals=normals, unread=rest
    )


def _textures(folder: Path, names: list[str]) -> list[Material]:
    """None unless all can be read."""
    # Imported here, as the picture libraries take longer to load than most meshes to read.
    from foveate.io.meshes.textures import read_texture

    found = {name: read_texture(folder, name) for name in dict.fromkeys(names)}
    materials = [Material(texture) for name in names if (texture := found[name])]
    return materials if len(materials) == len(names) else []


def _unread(tables: dict[str, _Table], *, has_colours: bool) -> list[Unread]:
    """A property with one value throughout, such as an opaque alpha, says nothing."""
    held = {*"xyz", *_NORMAL, "vertex_indices", "vertex_index", "texcoord", "texnumber"}
    held |= {name for pair in _UV_NAMES for name in pair}
    vertex, face = (tables.get(name, _Table({}, {})).values for name in ("vertex", "face"))
    further = [
        name
        for values in (vertex, face)
        for name, column in values.items()
        if name not in held | _RGB and (column != column[:1]).any()
    ]
    further += [
        f"the element {name}"
        for name, table in tables.items()
        if name not in ("vertex", "face", "tristrips", "edge")
        and any(len(column) > 1 for column in table.values.values())
    ]
    is_painted = any(
        np.any(face[n] != (face[n][:1] if has_colours else 255)) for n in _RGB & {*face}
    )
    edges = tables["edge"].values.values() if "edge" in tables else []
    return unread(
        {
            "attributes": listed(further),
            "colours": "the faces' colours" * is_painted,
            "lines": counted(max(map(len, edges), default=0), "edge"),
        }
    )


def _parse_header(header: str) -> tuple[bool, dict[str, _Element]]:
    elements: dict[str, _Element] = {}
    form = ""

    def stored(kind: str) -> np.dtype:
        if kind not in _TYPES or not form:
            raise ValueError(f"its header has no format, or the unknown type {kind!r}")
        return np.dtype(float if form == "ascii" else _BYTE_ORDERS[form] + _TYPES[kind])

    for line in header.lower().splitlines():
        match line.split():
            case ["format", name, *_] if name in _BYTE_ORDERS:
                form = name
            case ["element", name, count] if count.isdigit():
                element = elements[name] = _Element(int(count), [])
            case ["property", "list", length, kind, name] if elements:
                element.properties.append(_Property(name, stored(kind), stored(length), False))
            case ["property", kind, name] if elements:
                dtype = stored(kind)
                element.properties.append(_Property(name, dtype, None, _TYPES[kind][0] != "f"))
            case ["format" | "element" | "property", *_]:
                raise ValueError(f"its header has the line {line[:60]!r}")
    return form == "ascii", elements


def _read_text(text: bytes, elements: dict[str, _Element]) -> dict[str, _Table]:
    """A row to a line, ignoring any surplus values; or, if lines are not rows, a stream."""
    values, widths = numbers(text), words_per_line(text)
    ends = np.cumsum(widths[widths > 0])
    if len(ends) != sum(element.count for element in elements.values()):
        return _read_stream(values.view(np.uint8), elements)
    bounds, tables = np.append(0, ends), {}
    for name, element in elements.items():
        at, stop = bounds[: element.count], bounds[1 : element.count + 1]
        bounds = bounds[element.count :]
        table = tables[name] = _Table({}, {})
        for p in element.properties:
            _require_whole_rows(at < stop)
            first, at = values[at], at + 1
            if p.length is None:
                table.values[p.name] = first
                continue
            _require_whole_rows((first >= 0) & (at + first <= stop))
            lengths = table.lengths[p.name] = first.astype(int)
            table.values[p.name] = values[np.repeat(at, lengths) + places(lengths)]
            at = at + lengths
    return tables


def _require_whole_rows(whole: Bools) -> None:
    if not whole.all():
        raise ValueError("a line has fewer values than the header says")


def _read_stream(body: np.ndarray, elements: dict[str, _Element]) -> dict[str, _Table]:
    tables = {}
    for name, element in elements.items():
        tables[name], size = _read_element(body, element)
        body = body[size:]
    return tables


def _read_element(body: np.ndarray, element: _Element) -> tuple[_Table, int]:
    """The element at the start of `body`, and its size in bytes."""
    properties, count = element.properties, element.count
    if not (count and properties):
        return _Table({p.name: np.empty(0) for p in properties}, {}), 0
    if count > len(body):
        raise ValueError("it ends early")

    # Usually every row is laid out like the first, and the element is a plain array.
    first, row_size = _walk(body, properties, 1)
    if count * row_size <= len(body):
        table = _Table({}, {})
        for p, (start, length) in zip(properties, first[0], strict=True):
            if p.length is not None:
                lengths = np.ndarray(count, p.length, body, start - p.length.itemsize, (row_size,))
                if (lengths != length).any():
                    break
                table.lengths[p.name] = np.broadcast_to(length, count)
            strides = row_size, p.stored.itemsize
            values = np.ndarray((count, length), p.stored, body, start if length else 0, strides)
            table.values[p.name] = values.reshape(-1)
        else:
            return table, count * row_size

    layout, size = _walk(body, properties, count)
    table = _Table({}, {})
    for p, (starts, lengths) in zip(properties, layout.transpose(1, 2, 0), strict=True):
        width = p.stored.itemsize
        at_each_byte = np.ndarray(max(size - width + 1, 0), p.stored, body, 0, (1,))
        table.values[p.name] = at_each_byte[np.repeat(starts, lengths) + width * places(lengths)]
        table.lengths[p.name] = lengths
    return table, size


def _walk(body: np.ndarray, properties: list[_Property], rows: int) -> tuple[Ints, int]:
    """(rows, properties, 2): each value's first byte and its length. Also the bytes passed."""
    steps = [(p.stored.itemsize, _length_reader(p.length)) for p in properties]
    layout, at, content = array("q"), 0, body.data
    try:
        for _ in range(rows):
            for width, reader in steps:
                length = 1
                if reader:
                    length = int(reader.unpack_from(content, at)[0])
                    at += reader.size
                    if length < 0:
                        raise ValueError("a list has a negative length")
                layout.extend((at, length))
                at += width * length
    except struct.error:
        raise ValueError("it ends early") from None
    if at > len(body):
        raise ValueError("it ends early")
    return np.frombuffer(layout, np.int64).reshape(rows, -1, 2), at


def _length_reader(dtype: np.dtype | None) -> struct.Struct | None:
    if dtype is None:
        return None
    return struct.Struct(dtype.str[0].replace("|", "=") + dtype.char)


def _faces(
    tables: dict[str, _Table], vertices: Floats
) -> tuple[np.ndarray, Floats | None, np.ndarray | None]:
    """Triangles, with their texture coordinates and texture numbers if the file has them."""
    for kind in "face", "tristrips":
        values, lengths = tables.get(kind, _Table({}, {}))
        name = next((n for n in ("vertex_indices", "vertex_index") if n in lengths), None)
        if name is None:
            continue
        corners, counts = values[name], lengths[name]
        if kind == "tristrips":
            return unroll_strips(np.insert(corners, np.cumsum(counts), -1)), None, None
        triangles = triangulate(vertices, corners, counts)
        uv = texture = None
        if "texcoord" in lengths and np.array_equal(lengths["texcoord"], 2 * counts):
            uv = values["texcoord"].reshape(-1, 2)[triangles]
        if "texnumber" in values:
            texture = np.repeat(values["texnumber"], np.maximum(counts - 2, 0))
        return corners[triangles], uv, texture
    return np.empty((0, 3)), None, None


def _colours(vertex: dict[str, np.ndarray], element: _Element) -> Pixels | None:
    for prefix in "", "diffuse_":
        names = [prefix + channel for channel in ("red", "green", "blue")]
        if set(names) <= vertex.keys():
            whole = next(p.whole for p in element.properties if p.name == names[0])
            colours = np.nan_to_num(np.column_stack([vertex[name] for name in names]))
            return as_colours(colours.astype(int) if whole else colours)
    return None
