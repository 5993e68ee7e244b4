"""Attention in colour on a view of a mesh."""

from typing import TYPE_CHECKING

import numpy as np

from foveate.core.arrays import Floats, Pixels
from foveate.core.errors import UsageError
from foveate.core.mesh import Mesh
from foveate.core.prediction import Prediction
from foveate.core.view import Camera, View
from foveate.plot.colours import COLOURS, ColourScale

if TYPE_CHECKING:
    from foveate.surface.render import Lighting

BACKGROUND = 44


def refined(mesh: Mesh, prediction: Prediction) -> tuple[Mesh, Floats]:
    """The surface in faces small enough to be coloured by vertex, and the values there."""
    from foveate.surface.subdivide import subdivide

    if cut := subdivide(mesh):
        return cut.mesh, cut.mesh.density(cut.per_vertex(prediction.values_at))
    return mesh, prediction.map


def surface_scale(mesh: Mesh, values: Floats) -> ColourScale:
    """A scale that a few spiky vertices cannot stretch."""
    return ColourScale(
        float(np.quantile(values, 0.99, weights=mesh.subject_areas, method="inverted_cdf"))
    )


def paint(view: View, prediction: Prediction, scale: ColourScale) -> Pixels:
    """Attention in colour, lit like the view so that the shape still reads."""
    shown, values = view.foreground, np.zeros(view.shape, np.float32)
    values[shown] = prediction.values_at(view.faces[shown], view.barycentric[shown])
    coverage = view.coverage[..., None]
    ground = BACKGROUND * (1 - coverage)
    light = (view.pixels - ground) / 255
    lit = 0.84 * COLOURS[scale.levels(values)] * (0.35 * coverage + 0.8 * light) + 62 * light
    return np.asarray((lit + ground).clip(0, 255), np.uint8)


def draw_mesh(
    source: Mesh | Prediction, camera: Camera | None, side_px: int, lighting: "Lighting"
) -> tuple[Pixels, ColourScale | None]:
    """A mesh in its own colours, or in a prediction's. Without a camera, `side_px` is the size."""
    from foveate.surface.render import Renderer

    mesh = source.stimulus if isinstance(source, Prediction) else source
    if not isinstance(mesh, Mesh):
        raise UsageError("Give a mesh, or a prediction on one. For a picture, use plot.overlay.")
    if isinstance(source, Prediction):
        camera = camera or next(iter(source.cameras), None)
    camera = camera or Camera.framing(mesh, width=side_px, height=side_px)
    view = Renderer.shared(mesh).render(
        camera, lighting, background=BACKGROUND, coloured=source is mesh, cut_outs=True
    )
    if not isinstance(source, Prediction):
        return view.pixels, None
    scale = surface_scale(*refined(mesh, source))
    return paint(view, source, scale), scale
