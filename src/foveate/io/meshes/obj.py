"""Wavefront OBJ, with one vertex for each `v` line whatever the texture seams."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.core.material import Material, Texture
from foveate.core.mesh import Mesh, require_size
from foveate.io.meshes.colours import as_colours
from foveate.io.meshes.companions import CompanionError, companion, warn_of_lost
from foveate.io.meshes.numbers import columns, numbers, read_lines, word_starts, words_per_line
from foveate.io.meshes.polygons import triangulate
from foveate.io.meshes.textures import read_texture

_OPTIONS = re.compile(r"^(-\w+\s+((on|off|[-+.\d]+)\s+)+)+")


class _Lines:
    """A file's lines, picked by keyword."""

    def __init__(self, text: bytes) -> None:
        self.characters = np.frombuffer(text, np.uint8)
        ends = np.flatnonzero(self.characters == ord("\n")) + 1
        self.lengths = np.diff(ends, prepend=0)
        self.starts = ends - self.lengths

    def find(self, keyword: bytes) -> Ints:
        """The numbers of the lines that begin with this word."""
        lines = np.flatnonzero(self.lengths > len(keyword))
        for offset, letter in enumerate(keyword):
            lines = lines[self.characters[self.starts[lines] + offset] == letter]
        return lines[self.characters[self.starts[lines] + len(keyword)] <= ord(" ")]

    def after(self, keyword: bytes, lines: Ints) -> bytes:
        """Those lines, without the keyword."""
        chosen = np.zeros(len(self.starts), bool)
        chosen[lines] = True
        kept = np.repeat(chosen, self.lengths)
        for offset in range(len(keyword)):
            kept[self.starts[lines] + offset] = False
        return bytes(self.characters[kept])

    def names(self, keyword: bytes) -> list[str]:
        text = self.after(keyword, self.find(keyword)).decode(errors="replace")
        return [name.strip() for name in text.split("\n")[:-1]]


def read(path: Path, up: str) -> Mesh:
    text = (b"\n" + read_lines(path)).replace(b"\\\n", b" ")
    if b"\n " in text or b"\n\t" in text:
        text = re.sub(rb"\n[ \t]+", b"\n", text)
    lines = _Lines(text)
    v, vt, f = lines.find(b"v"), lines.find(b"vt"), lines.find(b"f")
    require_size(len(v), len(f))

    text = lines.after(b"v", v)
    values, widths = numbers(text), words_per_line(text)
    vertices = columns(values, widths, range(3))
    colours = as_colours(columns(values, widths, range(3, 6))) if (widths >= 6).all() else None

    vertex, texel, counts = _corners(lines.after(b"f", f))
    if not vertex.all():
        raise ValueError("a face uses vertex 0, and OBJ counts from 1")
    corners = _from_zero(vertex, v, f, counts)
    triangles = triangulate(vertices, corners, counts)
    uv = None
    if len(vt) and texel.any():
        uv = _uv(lines.after(b"vt", vt), _from_zero(texel, vt, f, counts)[triangles])

    textures, used = _materials(path, lines, textured=uv is not None)
    face_textures = None
    if textures and (colours is None or uv is not None):
        latest = used[np.searchsorted(lines.find(b"usemtl"), f)]
        face_textures = np.repeat(latest, np.maximum(counts - 2, 0))
    else:
        textures = []
    return Mesh(
        vertices,
        corners[triangles],
        colours,
        uv,
        list(map(Material, textures)),
        face_textures,
        up=up,
    )


def _corners(text: bytes) -> tuple[Ints, Ints, Ints]:
    """Each corner's vertex and texture index as written (0 if none), and each face's size."""
    counts = words_per_line(text)
    if b"/" not in text:
        vertex = numbers(text, int)
        return vertex, np.zeros(len(vertex), int), counts
    text = text.replace(b"//", b"/0/")
    parted = text.replace(b"/", b" ")
    values = np.append(numbers(parted, int), 0)
    first = np.searchsorted(word_starts(parted), word_starts(text))
    has_texel = np.diff(first, append=len(values) - 1) > 1
    return values[first], np.where(has_texel, values[first + 1], 0), counts


def _from_zero(written: Ints, defined_on: Ints, faces_on: Ints, counts: Ints) -> Ints:
    """Negative indices count back from the face's own line."""
    if (written >= 0).all():
        return written - 1
    so_far = np.repeat(np.searchsorted(defined_on, faces_on), counts)
    return np.where(written < 0, written + so_far, written - 1)


def _uv(text: bytes, corners: Ints) -> Floats | None:
    widths = words_per_line(text)
    if widths.min() < 2:
        return None
    table = np.vstack([columns(numbers(text), widths, range(2)), (0, 0)])
    return np.asarray(table[corners.clip(-1, len(widths))])


def _materials(path: Path, lines: _Lines, *, textured: bool) -> tuple[list[Texture], Ints]:
    """The textures, and the one in force before any `usemtl` line and after each."""
    root, used = path.parent, lines.names(b"usemtl")
    wanted = set(used)
    found: dict[str, Texture] = {}
    pictures: dict[str, Texture | None] = {}
    for entry in dict.fromkeys(lines.names(b"mtllib")):
        present = []
        for name in dict.fromkeys((entry, *entry.split())):
            with suppress(CompanionError):
                present.append(companion(root, root, name))
        if not present and wanted:
            warn_of_lost(root, CompanionError(entry, "is missing."))
        for library in present:
            name = ""
            # A damaged material file costs the colours, not the mesh.
            with suppress(OSError, ValueError):
                for line in read_lines(library).decode(errors="replace").splitlines():
                    keyword, rest = [*line.split(maxsplit=1), "", ""][:2]
                    keyword = keyword.lower()
                    if keyword == "newmtl":
                        name = rest.strip()
                    elif keyword == "kd" and name in wanted:
                        colour = np.broadcast_to(numbers(rest.encode()), (1, 1, 3))
                        found.setdefault(name, Texture(as_colours(colour)))
                    elif keyword == "map_kd" and name in wanted and textured:
                        file = _OPTIONS.sub("", rest)
                        if file not in pictures:
                            pictures[file] = read_texture(library.parent, file)
                        if (picture := pictures[file]) is not None:
                            found[name] = picture
    textures = {id(texture): texture for texture in found.values()}
    position = {key: n for n, key in enumerate(textures)}
    chosen = [position[id(found[name])] if name in found else -1 for name in used]
    return list(textures.values()), np.array([-1, *chosen])
