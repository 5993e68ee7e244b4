"""Views of a mesh under the three lightings of Kim, Varshney, Jacobs and Guimbretière (2010)."""

import math
import threading
from collections.abc import Callable
from typing import Literal, NamedTuple, get_args
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike

from foveate.core.arrays import Floats, Ints
from foveate.core.display import ViewingGeometry
from foveate.core.errors import UsageError
from foveate.core.mesh import Mesh
from foveate.core.view import Camera, View
from foveate.runtime.threads import cores, in_threads
from foveate.surface.colours import SurfaceColours
from foveate.surface.cut_outs import CutOuts
from foveate.surface.normalised_shape import WELD_DISTANCE, face_normals, subject_points
from foveate.surface.occlusion import OcclusionMaps
from foveate.surface.raster import SAMPLES, draw, gather, transform
from foveate.surface.shading import surface_at
from foveate.surface.topology import group_by_cell, members

Lighting = Literal["occlusion", "diffuse", "specular"]
LIGHTINGS: tuple[str, ...] = get_args(Lighting)
Colour = int | tuple[int, int, int]

_CLAY = 0.94
# Towards the light, in the camera's axes: a little to the left, above, and behind the eye.
_LIGHT = np.array([-0.36, -0.48, -0.8])
_BAND_SAMPLES = 1 << 21
# An orthographic view ends this many diagonals behind the subject. More would blur its depths.
_FARTHEST = 64
_in_use: WeakValueDictionary[int, "Renderer"] = WeakValueDictionary()


class _Hits(NamedTuple):
    faces: Ints
    barycentric: Floats
    coverage: Floats


class Renderer:
    """Prepares a mesh once, to draw it from many cameras. Threads may share it.

    Parameters
    ----------
    mesh
        What to draw.

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> statue = fv.read(SAMPLES / "statue.ply")
    >>> renderer = fv.Renderer(statue)
    >>> [renderer.render(fv.Camera.framing(statue, turn)) for turn in (0, 90)]
    [<View 512×512>, <View 512×512>]
    """

    def __init__(self, mesh: Mesh) -> None:
        self.mesh = mesh
        self._points = subject_points(mesh)
        self._faces = mesh.faces.copy()
        normals = face_normals(self._points, self._faces)
        self._areas = np.sqrt(np.einsum("ij,ij->i", normals, normals))
        self._units = normals / np.maximum(self._areas, 1e-30)[:, None]
        # Shading is smooth across seams, so corners are grouped by where they lie.
        groups, count = group_by_cell(self._points, WELD_DISTANCE)
        self._welded_points = np.empty((count, 3))
        self._welded_points[groups] = self._points
        self._welded_faces = groups.take(self._faces)
        self._around = members(self._welded_faces.ravel(), count)
        self._cut_outs = CutOuts.of(mesh)
        self._skies: dict[bool, OcclusionMaps] = {}
        self._lock = threading.Lock()

    @classmethod
    def shared(cls, mesh: Mesh) -> "Renderer":
        """The same renderer for every caller, for as long as one of them holds it."""
        # A renderer keeps its mesh alive, so no other mesh can have that id meanwhile.
        return _in_use.get(id(mesh)) or _in_use.setdefault(id(mesh), cls(mesh))

    def render(
        self,
        camera: Camera | None = None,
        lighting: Lighting = "occlusion",
        *,
        background: Colour = 0,
        coloured: bool = False,
        relief: float = 0.45,
        cut_outs: bool | None = None,
    ) -> View:
        """Draw the mesh.

        Parameters
        ----------
        camera
            By default one in front, 512 pixels square.
        lighting
            "occlusion", "diffuse" or "specular".
        background
            A grey level or (red, green, blue), from 0 to 255.
        coloured
            Whether to use the mesh's colours, materials and normals, in place of pale grey.
        relief
            Pure occlusion shows a convex part as a flat patch, so this share of its light depends
            on the way that the surface faces. With 0 it is Kim's lighting exactly.
        cut_outs
            Whether to see through cut-outs, glass and the backs of one-sided faces. By default,
            only if `coloured`.

        Returns
        -------
        View
        """
        if lighting not in LIGHTINGS:
            raise UsageError(f"The lighting is one of {', '.join(LIGHTINGS)}, not {lighting!r}.")
        ground = np.asarray(background, np.float32)
        if ground.shape not in ((), (3,)) or not 0 <= ground.min() <= ground.max() <= 255:
            raise UsageError("The background is a grey level or (red, green, blue), from 0 to 255.")
        if not 0 <= relief <= 1:
            raise UsageError(f"relief lies from 0 to 1, not {relief}.")
        camera = camera or Camera.framing(self.mesh)
        holes = self._cut_outs if (coloured if cut_outs is None else cut_outs) else None
        sky = self._prepared_sky(holes) if lighting == "occlusion" else None
        painter = SurfaceColours.of(self.mesh, camera.height / camera.span) if coloured else None
        light = (_LIGHT @ camera.axes).astype(np.float32)[:, None]
        eye = np.append(-camera.axes[2], 0)
        if camera.perspective:
            eye = np.append(_in_unit_box(self.mesh, camera.eye), 1)
        row = np.full((camera.width, 3), ground + 0.5).astype(np.uint8)
        pixels = np.tile(row, (camera.height, 1))

        def shade(where: Ints, firsts: Ints, found: Ints, weights: Floats, shares: Floats) -> None:
            welded = self._welded_points, self._welded_faces, self._units, self._areas
            positions, normals, to_eye = surface_at(found, weights, *welded, *self._around, eye)
            paint = painter.at(found, weights, normals, _CLAY) if painter else None
            tilted = paint.normals if paint else normals
            facing = (light * tilted).sum(axis=0)
            if sky:
                level = 0.08 + 0.92 * sky.seen_from(positions, normals)
                level *= 1 - relief * (1 - np.maximum(facing, -0.3))
            else:
                level = 0.14 + 0.86 * np.maximum(facing, 0)
            colours: Floats = level[:, None] * (paint.base if paint else _CLAY)
            if lighting == "specular":
                halfway = to_eye + light
                mirrored = (halfway * tilted).sum(axis=0) / np.linalg.norm(halfway, axis=0)
                colours = 0.7 * colours + 0.42 * mirrored.clip(0.5, 1)[:, None] ** 50
            colours = paint.finished(colours) if paint else colours
            added = shares[:, None] * (255 * colours.clip(0, 1) - ground)
            pixels[where] = np.add.reduceat(added, firsts) + (ground + 0.5)

        hits = _locate(self.mesh, self._points, self._faces, camera, holes, self._units, shade)
        picture = pixels.reshape(camera.height, camera.width, 3)
        return View(picture, self.mesh, camera, *hits, cut_outs=bool(holes))

    def _prepared_sky(self, cut_outs: CutOuts | None) -> OcclusionMaps:
        with self._lock:
            if bool(cut_outs) not in self._skies:
                self._skies[bool(cut_outs)] = OcclusionMaps(
                    self._welded_points, self._welded_faces, self.mesh.scenery, cut_outs
                )
            return self._skies[bool(cut_outs)]


def render(
    mesh: Mesh,
    camera: Camera | None = None,
    lighting: Lighting = "occlusion",
    *,
    background: Colour = 0,
    coloured: bool = False,
) -> View:
    """Draw one view of a mesh. For several, use a `Renderer`.

    Parameters
    ----------
    mesh
        What to draw.
    camera
        By default one in front, 512 pixels square.
    lighting
        "occlusion", "diffuse" or "specular".
    background
        A grey level or (red, green, blue), from 0 to 255.
    coloured
        Whether to use the mesh's colours, materials and normals, in place of pale grey.

    Returns
    -------
    View
        A picture that knows the surface under each pixel.

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> statue = fv.read(SAMPLES / "statue.ply")
    >>> fv.render(statue, fv.Camera.framing(statue, 30, width=320, height=240), "diffuse")
    <View 320×240>
    """
    return Renderer(mesh).render(camera, lighting, background=background, coloured=coloured)


def restore_view(
    pixels: ArrayLike,
    mesh: Mesh,
    camera: Camera,
    viewing: ViewingGeometry | None = None,
    *,
    cut_outs: bool = False,
) -> View:
    """The View that a saved picture was, without shading it again."""
    no_normals, holes = np.empty((0, 3), np.float32), CutOuts.of(mesh) if cut_outs else None
    hits = _locate(mesh, subject_points(mesh), mesh.faces.copy(), camera, holes, no_normals)
    return View(pixels, mesh, camera, *hits, viewing, cut_outs=bool(holes))


def _locate(
    mesh: Mesh,
    points: Floats,
    faces: Ints,
    camera: Camera,
    cut_outs: CutOuts | None,
    units: Floats,
    shade: Callable[[Ints, Ints, Ints, Floats, Floats], None] | None = None,
) -> _Hits:
    """Find the surface under each pixel, a band of rows at a time, and pass it to `shade`."""
    height, width = camera.height, camera.width
    matrix, nearness_per_px = _projection(mesh, camera)
    seen = transform(points, matrix)
    # Glass shares its pixels with what lies behind it, however near.
    materials = cut_outs.materials if cut_outs else np.empty(0, np.int32)
    perspective, gap = camera.perspective, 4 * nearness_per_px
    found_at = np.full(height * width, -1, np.int32)
    weights_at = np.zeros((height * width, 3), np.float32)
    coverage = np.zeros(height * width, np.float32)
    bands = max(min(cores(), 4), math.ceil(height * width * SAMPLES**2 / _BAND_SAMPLES))
    rows = math.ceil(height / bands)

    def band(top: int) -> None:
        size = min(rows, height - top) * SAMPLES, width * SAMPLES
        near, ids = np.zeros(size, np.float32), np.full(size, -1, np.int32)
        no_far = np.empty((0, 0), np.float32)
        draw(seen, faces, top * SAMPLES, near, no_far, ids, perspective, cut_outs)
        where, found, weights, shares = gather(
            seen, faces, top * SAMPLES, near, ids, units, materials, perspective, gap
        )
        firsts = np.flatnonzero(np.diff(where, prepend=-1))
        where = where[firsts] + np.intp(top * width)
        found_at[where], weights_at[where] = found[firsts], weights.take(firsts, axis=0)
        coverage[where] = np.rint(np.add.reduceat(shares, firsts) * SAMPLES**2) / SAMPLES**2
        if shade:
            shade(where, firsts, found, weights, shares)

    list(in_threads(band, range(0, height, rows)))
    shape = height, width
    return _Hits(found_at.reshape(shape), weights_at.reshape(*shape, 3), coverage.reshape(shape))


def _projection(mesh: Mesh, camera: Camera) -> tuple[Floats, float]:
    """The rasteriser's matrix for points in the unit box, and the nearness of a pixel's depth."""
    diagonal = math.dist(*mesh.subject)
    axes = camera.axes
    right, down, depth = np.column_stack([axes, -axes @ _in_unit_box(mesh, camera.eye)])
    one = np.array([0, 0, 0, 1.0])
    px_per_unit = camera.height * diagonal / camera.span
    distance = camera.distance / diagonal
    w = depth / distance if camera.perspective else one
    x = SAMPLES * px_per_unit * right + (SAMPLES * camera.width - 1) / 2 * w
    y = SAMPLES * px_per_unit * down + (SAMPLES * camera.height - 1) / 2 * w
    if camera.perspective:
        return np.array([x, y, one, w]), 1 / (px_per_unit * distance)
    behind = min(2 * math.dist(*mesh.bounds) / diagonal, _FARTHEST)
    return np.array([x, y, np.append(-axes[2], behind), w]), 1 / px_per_unit


def _in_unit_box(mesh: Mesh, point: ArrayLike) -> Floats:
    return np.asarray((np.asarray(point) - mesh.subject.mean(axis=0)) / math.dist(*mesh.subject))
