"""Wavefront OBJ, with one vertex for each `v` line whatever the texture seams."""

import re
from pathlib import Path

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.core.material import Material
from foveate.core.mesh import Mesh, require_size
from foveate.io.meshes.colours import as_colours
from foveate.io.meshes.names import counted, obj_group, unread
from foveate.io.meshes.numbers import columns, numbers, read_lines, word_starts, words_per_line
from foveate.io.meshes.placement import as_matrix, moved_by_material
from foveate.io.meshes.polygons import triangulate


class _Lines:
    """A file's lines, picked by keyword."""

    def __init__(self, text: bytes) -> None:
        self.text, self.characters = text, np.frombuffer(text, np.uint8)
        ends = np.flatnonzero(self.characters == ord("\n")) + 1
        self.lengths = np.diff(ends, prepend=0)
        self.starts = ends - self.lengths
        self.initials = self.characters[self.starts]

    def find(self, keyword: bytes) -> Ints:
        """The numbers of the lines that begin with this word."""
        lines = np.flatnonzero(self.initials == keyword[0])
        # A line feed matches no letter, so this stays within each line.
        for offset, letter in enumerate(keyword[1:], 1):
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
        """Bytes that are not UTF-8 are kept, to be written as they were."""
        lines = self.find(keyword)
        spans = zip(self.starts[lines].tolist(), self.lengths[lines].tolist(), strict=True)
        texts = (self.text[start + len(keyword) : start + length] for start, length in spans)
        return [text.decode(errors="surrogateescape").strip() for text in texts]


def read(path: Path, up: str) -> Mesh:
    text = (b"\n" + read_lines(path, naming=rb"o|g|usemtl|mtllib")).replace(b"\\\n", b" ")
    if b"\n " in text or b"\n\t" in text:
        text = re.sub(rb"\n[ \t]+", b"\n", text)
    lines = _Lines(text)
    v, f = lines.find(b"v"), lines.find(b"f")
    require_size(len(v), len(f))

    text = lines.after(b"v", v)
    values, widths = numbers(text), words_per_line(text)
    vertices = columns(values, widths, range(3))
    has_colours = (widths >= 6).all()
    colours = as_colours(columns(values, widths, range(3, 6))) if has_colours else None
    alpha = columns(values, widths, range(6, 7)) if (widths >= 7).all() else np.ones(1)

    vertex, texel, normal, counts = _corners(lines.after(b"f", f))
    if not vertex.all():
        raise ValueError("a face uses vertex 0, and OBJ counts from 1")
    corners = _from_zero(vertex, v, f, counts)
    triangles = triangulate(vertices, corners, counts)

    def at_corners(keyword: bytes, written: Ints | None, width: int) -> Floats | None:
        if written is None or not written.any() or not len(found := lines.find(keyword)):
            return None
        indices = _from_zero(written, found, f, counts)[triangles]
        return _looked_up(lines.after(keyword, found), indices, width)

    def of_triangles(of_polygons: Ints | None) -> Ints | None:
        return None if of_polygons is None else np.repeat(of_polygons, np.maximum(counts - 2, 0))

    uv = at_corners(b"vt", texel, 2)
    materials, chosen = _materials(path, lines, f, uv is not None, colours is not None)
    chosen = of_triangles(chosen)
    if uv is not None:
        uv = moved_by_material(uv, chosen, [as_matrix(each.baked) for each in materials])
    groups, face_groups = _groups(lines, f)
    is_part_coloured = not has_colours and (widths >= 6).any()
    return Mesh(
        vertices,
        corners[triangles],
        colours,
        uv,
        materials,
        chosen,
        up=up,
        normals=at_corners(b"vn", normal, 3),
        groups=groups,
        face_groups=of_triangles(face_groups),
        unread=unread(
            {
                "lines": counted(len(lines.find(b"l")), "line"),
                "points": counted(len(lines.find(b"p")), "point"),
                "curves": counted(len(lines.find(b"curv")) + len(lines.find(b"surf")), "curve"),
                "colours": "the colours that only some vertices have" * bool(is_part_coloured),
                "attributes": "the alpha of vertex colours" * bool((alpha != alpha[:1]).any()),
            }
        ),
    )


def _corners(text: bytes) -> tuple[Ints, Ints | None, Ints | None, Ints]:
    """Each corner's vertex, texel and normal as written (0 if none), and each face's size."""
    counts = words_per_line(text)
    if b"/" not in text:
        return numbers(text, int), None, None, counts
    text = text.replace(b"//", b"/0/")
    parted = text.replace(b"/", b" ")
    values = np.append(numbers(parted, int), (0, 0))
    first = np.searchsorted(word_starts(parted), word_starts(text))
    given = np.diff(first, append=len(values) - 2)
    texel, normal = (np.where(given > n, values[first + n], 0) for n in (1, 2))
    return values[first], texel, normal, counts


def _from_zero(written: Ints, defined_on: Ints, faces_on: Ints, counts: Ints) -> Ints:
    """Negative indices count back from the face's own line."""
    if (written >= 0).all():
        return written - 1
    so_far = np.repeat(np.searchsorted(defined_on, faces_on), counts)
    return np.where(written < 0, written + so_far, written - 1)


def _looked_up(text: bytes, corners: Ints, width: int) -> Floats | None:
    widths = words_per_line(text)
    try:
        table = np.vstack([columns(numbers(text), widths, range(width)), np.zeros(width)])
    except ValueError:
        # Exporters garble the normals of faces that have no area, and normals can be derived.
        if width == 3 or widths.min() < width:
            return None
        raise
    return np.asarray(table.astype(np.float32).take(corners.clip(-1, len(widths)), axis=0))


def _materials(
    path: Path, lines: _Lines, faces: Ints, has_uv: bool, has_colours: bool
) -> tuple[list[Material], Ints | None]:
    """The materials that are used, and each polygon's number among them."""
    if not (used := lines.names(b"usemtl")):
        return [], None
    from foveate.io.meshes.mtl import NO_MATERIAL, Library

    library = Library(path.parent, lines.names(b"mtllib"))
    latest = np.searchsorted(lines.find(b"usemtl"), faces)
    in_force = (used[n - 1] for n in np.flatnonzero(np.bincount(latest)) if n)
    names = dict.fromkeys(name for name in in_force if name not in ("", NO_MATERIAL))
    position = {name: n for n, name in enumerate(names)}
    materials = [library.material(name, has_uv=has_uv, has_colours=has_colours) for name in names]
    chosen = np.array([-1, *(position.get(name, -1) for name in used)])[latest]
    return materials, chosen if materials else None


def _groups(lines: _Lines, faces: Ints) -> tuple[list[str], Ints | None]:
    """Each combination of `o`, `g` and `s` that has faces, and each polygon's number among them."""
    changes = sorted(
        (line, kind, name)
        for kind, keyword in enumerate((b"o", b"g", b"s"))
        for line, name in zip(lines.find(keyword).tolist(), lines.names(keyword), strict=True)
    )
    if not changes:
        return [], None
    starts = np.searchsorted(faces, [line for line, *_ in changes]).tolist()
    sizes = np.diff([0, *starts, len(faces)])
    now, states, group_start = ["", "", ""], [("", "", "")], 0
    for (_, kind, name), start in zip(changes, starts, strict=True):
        now[kind], group_start = name, start if kind == 1 else group_start
        # A new object ends a group, unless that has no faces yet.
        if kind == 0 and start > group_start:
            now[1] = ""
        states.append((now[0], now[1], now[2]))
    used = [state for state, size in zip(states, sizes, strict=True) if size]
    position = {state: n for n, state in enumerate(dict.fromkeys(used))}
    chosen = np.repeat([position[state] for state in used], sizes[sizes > 0])
    return [obj_group(*state) for state in position], chosen
