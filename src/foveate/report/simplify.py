"""A page that sets a simplified mesh beside the original and the unweighted result."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from foveate.core.arrays import Floats
from foveate.core.mesh import Mesh
from foveate.core.prediction import Prediction
from foveate.core.view import Camera, View
from foveate.plot.surface import BACKGROUND, paint, surface_scale
from foveate.plot.wireframe import wireframe
from foveate.report.page import Picture, write_page
from foveate.report.simplify_words import Summary
from foveate.surface.render import Renderer
from foveate.surface.viewpoint import best_viewpoint

_VIEW_PX = 560
_ZOOM = 3
_WITH_EDGES = 2


def write_report(page: Path, summary: Summary, attention: Floats, **words: object) -> None:
    original = summary.original.mesh
    results = {f"{name}, {r.faces:,} faces": r.asset.mesh for name, r in summary.results.items()}
    write_page(
        page.parent,
        "simplify",
        page.name,
        sentences=summary.sentences(),
        rows=summary.rows(),
        up=original.up.upper(),
        **_pictures(original, results, np.nan_to_num(attention)) | words,
    )


def _pictures(mesh: Mesh, results: dict[str, Mesh], attention: Floats) -> dict[str, object]:
    renderers = {name: Renderer(shown) for name, shown in {"Original": mesh, **results}.items()}
    original, prediction = renderers["Original"], Prediction(attention, mesh)
    cameras, scale = _cameras(original, prediction.map), surface_scale(mesh, prediction.map)

    def view(renderer: Renderer, camera: Camera, *, coloured: bool = False) -> View:
        return renderer.render(
            camera, "diffuse", background=BACKGROUND, coloured=coloured, cut_outs=True
        )

    comparisons = {}
    for n, (heading, camera) in enumerate(cameras.items()):
        views = {name: view(each, camera, coloured=True) for name, each in renderers.items()}
        comparisons[heading] = [Picture.of(name, each.pixels) for name, each in views.items()]
        if n < _WITH_EDGES:
            edges = [Picture.of(name, wireframe(each)) for name, each in views.items()]
            comparisons[f"{heading}, with its edges"] = edges
    maps = [Picture.of(h, paint(view(original, c), prediction, scale)) for h, c in cameras.items()]
    return {"comparisons": comparisons, "maps": maps, "ticks": scale.ticks}


def _cameras(renderer: Renderer, attention: Floats) -> dict[str, Camera]:
    mesh, size = renderer.mesh, _VIEW_PX
    azimuth_deg, elevation_deg = best_viewpoint(mesh, attention)
    camera = Camera.framing(mesh, azimuth_deg, elevation_deg, width=size, height=size)
    seen = np.square(renderer.render(camera, "diffuse", cut_outs=True).project(attention))
    for _ in range(2):
        seen = cv2.blur(seen, (size // _ZOOM // 2,) * 2)
    row, column = np.unravel_index(seen.argmax(), seen.shape)
    shift = (np.array([column, row]) / size - 0.5) @ camera.axes[:2] * camera.span
    close = replace(camera, target=tuple(camera.target + shift), span=camera.span / _ZOOM)
    return {
        "The side that draws most attention": camera,
        "A closer look": close,
        "From the front left": Camera.framing(mesh, -40, 10, width=size, height=size),
        "From behind": Camera.framing(mesh, 140, 10, width=size, height=size),
    }
