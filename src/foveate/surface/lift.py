"""Maps on views of a mesh, carried back to its surface.

A pixel's share of attention is spread over the patch of surface that the pixel shows. So a point
gets the map's value there, times the pixels that a unit of its area covers, unless it is hidden.
A transparent point gets that times its opacity.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foveate.core.arrays import Bools, Floats, Ints
from foveate.core.mesh import Mesh
from foveate.core.view import View
from foveate.runtime.compiled import kernel
from foveate.surface.cut_outs import CutOuts, opacities
from foveate.surface.normalised_shape import subject_points
from foveate.surface.vectors import cross, dot, minus, row

# A point is hidden if it lies this many pixels behind the depth map, and more where it slopes.
_LEAST_GAP_PX, _GAP_PER_SLOPE_PX, _STEEPEST = 0.7, 1.4, 6.0


@dataclass(frozen=True, eq=False)
class DepthView:
    """What one camera sees, in the units of `subject_points`."""

    frame: Floats
    """Rows: the camera's three axes, its eye, and its pixels per unit, distance and projection."""
    depth: Floats
    """Of each pixel, with a border of one; NaN on the background."""
    cut_outs: bool = False

    @classmethod
    def of(cls, view: View) -> "DepthView":
        camera, diagonal = view.camera, math.dist(*view.mesh.subject)
        eye = (camera.eye - view.mesh.subject.mean(axis=0)) / diagonal
        lens = camera.height * diagonal / camera.span, camera.distance / diagonal
        shown = view.mesh.points_at(view.faces[view.foreground], view.barycentric[view.foreground])
        depth = np.full(view.shape, np.nan, np.float32)
        # From the target, so that a distant camera loses no precision.
        depth[view.foreground] = (shown - camera.target) @ camera.axes[2] / diagonal
        frame = np.vstack([camera.axes, eye, [*lens, camera.perspective]])
        return cls(frame, np.pad(depth, 1, constant_values=np.nan), view.cut_outs)

    @property
    def depth_in_heights(self) -> Floats:
        """Each pixel's depth behind the target, as a share of the picture's height there."""
        depth = self.depth[1:-1, 1:-1]
        return np.asarray(depth * np.float32(self.frame[4, 0] / len(depth)))


class LiftedMaps:
    """The sum of maps on the surface. Each is the size of its view, in shares per whole pixel."""

    def __init__(self, mesh: Mesh, maps: Sequence[tuple[DepthView, Floats]]) -> None:
        self._points, self._faces = subject_points(mesh), mesh.faces
        self._maps = [(sight, np.pad(each.astype(np.float32), 1)) for sight, each in maps]
        self._cut_outs = CutOuts.of(mesh) if any(sight.cut_outs for sight, _ in maps) else None

    def at(self, faces: Ints, barycentric: Floats) -> Floats:
        """Shares per squared diagonal, at (n,) faces and (n, 3) weights of their corners."""
        corners = self._faces.take(faces, axis=0)
        weights, cut_outs = np.array(barycentric, np.float32, order="C"), self._cut_outs
        places, total = _places(self._points, corners, weights), np.zeros(len(faces), np.float32)
        is_one_sided = cut_outs.is_one_sided.take(faces) if cut_outs else np.zeros(len(faces), bool)
        for sight, shares in self._maps:
            _add_seen(places, is_one_sided, sight.frame, sight.depth, shares, total)
        if cut_outs:
            total *= opacities(cut_outs, np.array(faces, np.int32), weights)
        return total


@kernel(error_model="numpy")
def _places(points: Floats, corners: Ints, weights: Floats) -> Floats:
    """A position and its face's unit normal, in each row."""
    places = np.empty((len(corners), 6))
    for n in range(len(corners)):
        a, b, c = row(points, corners[n, 0]), row(points, corners[n, 1]), row(points, corners[n, 2])
        normal = cross(minus(b, a), minus(c, a))
        per_length = 1 / np.sqrt(dot(normal, normal) + 1e-60)
        for axis in range(3):
            along = weights[n, 1] * (b[axis] - a[axis]) + weights[n, 2] * (c[axis] - a[axis])
            places[n, axis], places[n, 3 + axis] = a[axis] + along, normal[axis] * per_length
    return places


@kernel(error_model="numpy")
def _add_seen(
    places: Floats,
    is_one_sided: Bools,
    frame: Floats,
    depths: Floats,
    shares: Floats,
    total: Floats,
) -> None:
    right, down, ahead, eye = row(frame, 0), row(frame, 1), row(frame, 2), row(frame, 3)
    px_per_unit, distance, perspective = row(frame, 4)
    height, width = depths.shape
    for n in range(len(places)):
        ray = minus(row(places, n), eye)
        depth = dot(ray, ahead)
        if perspective and depth <= 0:
            continue
        zoom = px_per_unit * (distance / depth if perspective else 1.0)
        x, y = dot(ray, right) * zoom + (width - 1) / 2, dot(ray, down) * zoom + (height - 1) / 2
        if not (0.5 <= x < width - 1.5 and 0.5 <= y < height - 1.5):
            continue
        normal = places[n, 3], places[n, 4], places[n, 5]
        away = dot(normal, ray) / depth if perspective else dot(normal, ahead)
        if is_one_sided[n] and away > 0:
            continue
        facing = abs(away)
        slope = min(np.sqrt(max(1 - facing * facing, 0)) / (facing + 1e-9), _STEEPEST)
        nearest = depth - distance - (_LEAST_GAP_PX + _GAP_PER_SLOPE_PX * slope) / zoom
        left, top = int(x), int(y)
        seen, covered = 0.0, 1e-12
        for line in top, top + 1:
            for column in left, left + 1:
                weight = (1 - abs(x - column)) * (1 - abs(y - line))
                there = depths[line, column]
                covered += 0.0 if np.isnan(there) else weight
                seen += weight * shares[line, column] if there >= nearest else 0.0
        total[n] += seen / covered * facing * zoom * zoom
