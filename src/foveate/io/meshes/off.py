"""Geomview's OFF, with or without normals, colours and texture coordinates."""

import re
from pathlib import Path

import numpy as np

from foveate.core.mesh import Mesh, require_size
from foveate.io.meshes.colours import as_colours
from foveate.io.meshes.names import unread
from foveate.io.meshes.numbers import columns, numbers, read_lines, words_per_line
from foveate.io.meshes.polygons import places, triangulate

_HEADER = re.compile(rb"\s*(?:((?:ST)?C?N?C?)OFF\s*)?(\d+)[ \t]+(\d+).*\n", re.IGNORECASE)


def read(path: Path, up: str) -> Mesh:
    text = read_lines(path)
    header = _HEADER.match(text)
    if not header:
        raise ValueError("it does not begin with OFF and the counts of vertices and faces")
    flags, vertex_count, face_count = (header[1] or b"").upper(), int(header[2]), int(header[3])
    require_size(vertex_count, face_count)
    text = text[header.end() :]
    values, widths = numbers(text), words_per_line(text)
    widths = widths[widths > 0]
    if len(widths) < vertex_count + face_count:
        raise ValueError("it ends early")

    vertex_widths, face_widths = widths[:vertex_count], widths[vertex_count:][:face_count]
    vertices, colours = columns(values, vertex_widths, range(3)), None
    first = 6 if b"N" in flags else 3
    if b"C" in flags and (vertex_widths >= first + 3).all():
        colours = as_colours(columns(values, vertex_widths, range(first, first + 3)))

    starts = vertex_widths.sum() + np.cumsum(face_widths) - face_widths
    if not ((values[starts] >= 0) & (values[starts] < face_widths)).all():
        raise ValueError("a face lists fewer vertices than it says")
    counts = values[starts].astype(int)
    corners = values[np.repeat(starts + 1, counts) + places(counts)]
    lost = {
        "colours": "the faces' colours" * bool((face_widths > counts + 3).any()),
        "uv": "the texture coordinates" * (b"ST" in flags),
    }
    faces = corners[triangulate(vertices, corners, counts)]
    return Mesh(vertices, faces, colours, up=up, unread=unread(lost))
