"""A triangle mesh, as its file holds it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from foveate.core.arrays import Bools, Floats, Ints, Pixels, unit
from foveate.core.errors import FoveateError, UsageError
from foveate.core.limits import MAX_FACES, MAX_VERTICES
from foveate.core.material import Material, Texture
from foveate.core.scenery import find_scenery

# The model's right, up and front for each up axis. A Z-up model faces -Y, as in Blender.
UP_AXES = {
    "x": ((0, -1, 0), (1, 0, 0), (0, 0, 1)),
    "y": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "z": ((1, 0, 0), (0, 0, 1), (0, -1, 0)),
    "-x": ((0, 1, 0), (-1, 0, 0), (0, 0, 1)),
    "-y": ((1, 0, 0), (0, -1, 0), (0, 0, -1)),
    "-z": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
}
_BLOCK_FACES = 1 << 14
_MAX_COORDINATE = np.float64(1e30)


def up_axis(name: str) -> str:
    """An up axis as people type it ("Z", "+y"), as a key of `UP_AXES`."""
    axis = name.strip().lower().removeprefix("+")
    if axis not in UP_AXES:
        raise UsageError(f"The up axis is one of {', '.join(UP_AXES)}, not {name!r}.")
    return axis


def require_size(vertices: int, faces: int) -> None:
    """Refuse a mesh past the limits; readers call this before they allocate."""
    most_vertices = max(MAX_VERTICES, 3 * faces)
    for count, limit, name in (faces, MAX_FACES, "faces"), (vertices, most_vertices, "vertices"):
        if count > limit:
            raise FoveateError(
                f"The mesh has {count:,} {name}, and the limit is {limit:,}. Decimate it first."
            )


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Mesh:
    """Vertices in the user's own order and coordinates, and the triangles between them.

    The arrays are read-only copies. Colours and textures are sRGB, given as integers to 255 or
    floats to 1.

    Parameters
    ----------
    vertices
        (n, 3) positions, in any unit.
    faces
        (m, 3) rows of `vertices`, counted from 0.
    colours
        (n, 3), one for each vertex.
    uv
        Texture coordinates with v upwards: (n, 2) for vertices, or (m, 3, 2) for corners.
    textures
        Base-colour pictures, each (height, width, 3).
    face_textures
        (m,): each face's texture, or -1 for none. By default all use the first.
    up
        The upward axis: "x", "y", "z", "-x", "-y" or "-z".
    normals
        Shading normals: (n, 3) for vertices, or (m, 3, 3) for corners. Zeros mean none.
    groups, face_groups
        The names of the mesh's parts, and (m,) the part of each face.
    unread
        Names for what the mesh's file had that a `Mesh` does not hold, such as "animations".

    Examples
    --------
    >>> mesh = fv.Mesh([(0, 0, 0), (2, 0, 0), (0, 3, 0)], [(0, 1, 2)])
    >>> mesh.face_areas, mesh.vertex_areas
    (array([3.]), array([1., 1., 1.]))
    """

    vertices: Floats
    """(n, 3) float64."""
    faces: Ints
    """(m, 3) int32, in any winding."""
    colours: Pixels | None
    """(n, 3)."""
    uv: Floats | None
    """(m, 3, 2) float32 for each corner, with v upwards. May be given per vertex."""
    materials: tuple[Material, ...]
    face_textures: Ints | None
    """(m,): each face's material, or -1 for none. By default all use the first."""
    up: str
    normals: Floats | None
    """(m, 3, 3) float32 for each corner, as authored: of length 1, or 0 where there is none."""
    groups: tuple[str, ...]
    face_groups: Ints | None
    unread: tuple[str, ...]

    def __init__(
        self,
        vertices: ArrayLike,
        faces: ArrayLike,
        colours: ArrayLike | None = None,
        uv: ArrayLike | None = None,
        textures: Sequence[ArrayLike | Material] = (),
        face_textures: ArrayLike | None = None,
        *,
        up: str = "y",
        normals: ArrayLike | None = None,
        groups: Sequence[str] = (),
        face_groups: ArrayLike | None = None,
        unread: Sequence[str] = (),
    ) -> None:
        points, corners = _numbers(vertices, "vertices"), _numbers(faces, "faces")
        if not points.size:
            raise FoveateError("The mesh is empty: it has no vertices.")
        _require_shape(points, "vertices", None, 3)
        if not corners.size:
            raise FoveateError(
                f"This is a point cloud: {len(points):,} points and no faces. Reconstruct a "
                "surface first, for example with MeshLab's Screened Poisson filter."
            )
        _require_shape(corners, "faces", None, 3)
        require_size(len(points), len(corners))
        if not -_MAX_COORDINATE < points.min() <= points.max() < _MAX_COORDINATE:
            first = np.flatnonzero(~(np.abs(points) < _MAX_COORDINATE).all(axis=1))[0]
            raise FoveateError(
                f"Vertex {first} (counting from 0) has a coordinate that is NaN, infinite or "
                f"beyond {_MAX_COORDINATE:.0e}. Remove such vertices, or export the mesh again."
            )
        corners = _indices(corners, "vertex", 0, len(points))
        if colours is not None:
            colours = _as_rgb(colours, "colours", len(points))
        if uv is not None:
            uv = _at_corners(_numbers(uv, "uv"), "uv", corners, len(points), 2)
        if normals is not None:
            normals = _at_corners(
                unit(_numbers(normals, "normals")), "normals", corners, len(points), 3
            )
        materials = tuple(
            t if isinstance(t, Material) else Material(Texture(_as_rgb(t, "textures", None, None)))
            for t in textures
        )
        vars(self).update(
            vertices=_frozen(points, np.float64),
            faces=corners,
            colours=colours,
            uv=uv,
            materials=materials,
            face_textures=_of_faces(face_textures, "texture", len(corners), -1, len(materials)),
            up=up_axis(up),
            normals=normals,
            groups=tuple(groups),
            face_groups=_of_faces(face_groups, "group", len(corners), 0, len(groups)),
            unread=tuple(unread),
        )
        if not any(areas.any() for areas in map(self._areas, self._blocks())):
            raise FoveateError("The mesh has no surface: every face has zero area.")

    @property
    def textures(self) -> tuple[Pixels, ...]:
        """Each material's base colour, (height, width, 3). A plain one is a single pixel."""
        return tuple(material.base.pixels for material in self.materials)

    @cached_property
    def digest(self) -> str:
        """Identifies the content, for caches."""
        content = hashlib.sha256(self.up.encode())
        parts = self.vertices, self.faces, self.colours, self.uv, self.face_textures
        pictures = [texture.pixels for each in self.materials for texture in each.textures]
        with np.printoptions(threshold=0, edgeitems=0):
            content.update(repr([replace(each, name="") for each in self.materials]).encode())
        for part in *parts, self.normals, *map(np.ascontiguousarray, pictures):
            content.update(repr(None if part is None else part.shape).encode())
            content.update(b"" if part is None else part.data)
        return content.hexdigest()

    @cached_property
    def face_areas(self) -> Floats:
        """Each face's area, in the square of the mesh's unit."""
        return _frozen(np.concatenate([self._areas(block) for block in self._blocks()]), float)

    @cached_property
    def vertex_areas(self) -> Floats:
        """A third of the area of the faces around each vertex."""
        thirds = np.repeat(self.face_areas / 3, 3)
        return _frozen(np.bincount(self.faces.ravel(), thirds, len(self.vertices)), float)

    @cached_property
    def bounds(self) -> Floats:
        """The lowest and highest corner of the box around the surface, stray vertices aside."""
        return self._box(self.vertex_areas > 0)

    @cached_property
    def scenery(self) -> Bools:
        """For each face, whether it is part of a huge ground or backdrop, or a far stray speck."""
        return _frozen(find_scenery(self.vertices, self.faces, self.face_areas, self.bounds), bool)

    @cached_property
    def subject(self) -> Floats:
        """The box that a viewer would frame: `bounds`, but without the `scenery`."""
        return self._box(self.subject_areas > 0) if self.scenery.any() else self.bounds

    @property
    def subject_face_areas(self) -> Floats:
        """`face_areas`, with 0 on the `scenery`."""
        return np.asarray(self.face_areas * ~self.scenery)

    @cached_property
    def subject_areas(self) -> Floats:
        """`vertex_areas`, with 0 on the `scenery`."""
        if not self.scenery.any():
            return self.vertex_areas
        areas = self.vertex_areas.copy()
        areas[self.faces[self.scenery]] = 0
        return _frozen(areas, float)

    @cached_property
    def outline(self) -> tuple[Floats, Floats]:
        """For the vertices of `subject`: height above its centre, and distance from the up axis."""
        centred = self.vertices.compress(self.subject_areas > 0, axis=0) - self.subject.mean(axis=0)
        right, up, front = np.array(UP_AXES[self.up], float) @ centred.T
        return up.copy(), np.sqrt(right * right + front * front)

    def density(self, values: Floats) -> Floats:
        """A value per vertex as float32 with an area-weighted mean of 1. Zeros become ones."""
        values = np.asarray(values, float)
        _require_shape(values, "values", len(self.vertices))
        mean = np.average(values, weights=self.vertex_areas)
        return (values / mean if mean > 0 else np.ones_like(values)).astype(np.float32)

    def points_at(self, faces: Ints, barycentric: Floats) -> Floats:
        """(n, 3) positions, from (n,) faces and the (n, 3) weights of their corners."""
        a, b, c = self.vertices.take(self.faces.take(faces, axis=0).T, axis=0)
        # From one corner, since single-precision weights do not quite sum to 1.
        return np.asarray(a + barycentric[:, 1:2] * (b - a) + barycentric[:, 2:] * (c - a))

    def _box(self, chosen: Bools) -> Floats:
        columns = [column[chosen] for column in self.vertices.T]
        return _frozen([[c.min() for c in columns], [c.max() for c in columns]], float)

    def _blocks(self) -> list[Ints]:
        return np.split(self.faces, range(_BLOCK_FACES, len(self.faces), _BLOCK_FACES))

    def _areas(self, faces: Ints) -> Floats:
        a, b, c = (self.vertices.take(corner, axis=0) for corner in faces.T)
        normals = np.cross(b - a, c - a)
        return np.asarray(np.sqrt(np.einsum("ij,ij->i", normals, normals)) / 2)

    def _repr_png_(self) -> bytes | None:
        from foveate.plot.notebook import png

        return png(self)

    def __repr__(self) -> str:
        return f"<Mesh of {len(self.vertices):,} vertices and {len(self.faces):,} faces>"


def _numbers(values: ArrayLike, name: str) -> np.ndarray:
    try:
        array = np.asarray(values)
        if array.dtype.kind in "iuf":
            return array
    except ValueError:
        pass
    raise FoveateError(f"A mesh's {name} must be numbers, in rows of equal length.")


def _require_shape(array: np.ndarray, name: str, *shape: int | None) -> None:
    if array.ndim != len(shape) or any(
        found == 0 or wanted not in (None, found)
        for wanted, found in zip(shape, array.shape, strict=True)
    ):
        wanted = ", ".join("any" if side is None else str(side) for side in shape)
        raise FoveateError(f"This mesh's {name} must be shaped ({wanted}), not {array.shape}.")


def _indices(array: np.ndarray, name: str, start: int, stop: int) -> Ints:
    if array.dtype.kind == "f" and (array != np.floor(array)).any():
        raise FoveateError(f"A face's {name} must be given as a whole number.")
    for index in array.min(), array.max():
        if not start <= index < stop:
            raise FoveateError(
                f"A face uses {name} {index:.0f} (counting from 0), but there are only {stop:,}. "
                "Export the mesh again."
            )
    return _frozen(array, np.int32)


def _at_corners(values: np.ndarray, name: str, faces: Ints, count: int, width: int) -> Floats:
    values = np.nan_to_num(values.astype(np.float32), posinf=0, neginf=0)
    values = values.take(faces, axis=0) if values.shape == (count, width) else values
    _require_shape(values, name, len(faces), 3, width)
    return _frozen(values, np.float32)


def _of_faces(given: ArrayLike | None, name: str, faces: int, start: int, stop: int) -> Ints | None:
    if given is None and not stop:
        return None
    chosen = _numbers(np.zeros(faces, int) if given is None else given, f"face_{name}s")
    _require_shape(chosen, f"face_{name}s", faces)
    return _indices(chosen, name, start, stop)


def _as_rgb(values: ArrayLike, name: str, *shape: int | None) -> Pixels:
    array = _numbers(values, name)
    array = array[..., :3] if array.shape[-1:] == (4,) else array
    _require_shape(array, name, *shape, 3)
    white = 1 if array.dtype.kind == "f" else 255
    if not 0 <= array.min() <= array.max() <= white:
        raise FoveateError(f"A mesh's {name} are integers from 0 to 255, or floats from 0 to 1.")
    return _frozen(array * 255 + 0.5 if white == 1 else array, np.uint8)


def _frozen(values: ArrayLike, dtype: DTypeLike) -> np.ndarray:
    array = np.array(values, dtype, order="C")
    array.flags.writeable = False
    return array
