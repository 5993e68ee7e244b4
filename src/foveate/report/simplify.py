"""A page that sets a simplified mesh beside the original and the unweighted result."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from foveate.core.arrays import Floats
from foveate.core.mesh import Mesh
from foveate.core.prediction import Prediction
from foveate.core.view import Camera, View
from foveate.io.mesh_writer import losses
from foveate.metrics.surface_error import Errors
from foveate.plot.surface import BACKGROUND, paint, surface_scale
from foveate.plot.wireframe import wireframe
from foveate.report.page import Picture, write_page
from foveate.surface.render import Renderer
from foveate.surface.viewpoint import best_viewpoint

_VIEW_PX = 640
_ZOOM = 3


def write_report(
    page: Path,
    original: Mesh,
    attention: Floats,
    results: dict[str, Mesh],
    errors: Sequence[Errors],
    **words: object,
) -> None:
    """`results` and `errors` are of the weighted and the plain simplification."""
    rows = [
        [name, f"{len(result.faces):,}", *map(_share, (e.attended, e.overall, e.largest))]
        for (name, result), e in zip(results.items(), errors, strict=True)
    ]
    faces = len(original.faces), len(results["Weighted"].faces)
    content = _pictures(original, results, np.nan_to_num(attention)) | words
    write_page(
        page.parent,
        "simplify",
        page.name,
        faces=faces,
        headline=headline(*errors),
        rows=rows,
        **content,
    )


def _share(error: float) -> str:
    return f"{np.format_float_positional(100 * error, 3, fractional=False, trim='-')}%"


def headline(weighted: Errors, plain: Errors) -> str:
    if not weighted.largest:
        return "Every vertex of the original lies on the result."
    if not plain.attended:
        return f"The mean error is {_share(weighted.overall)} of the diagonal."
    return (
        f"Against plain simplification, the error is {weighted.attended / plain.attended:.2f}× "
        f"on the tenth of the surface that draws most attention, "
        f"and {weighted.overall / plain.overall:.2f}× overall."
    )


def notices_of(original: Mesh, result: Mesh, faces: int, out: Path) -> list[str]:
    notices, reached = [], len(result.faces)
    if result is original:
        notices.append(f"The mesh has only {reached:,} faces, so none was removed.")
    elif reached > faces:
        notices.append(
            f"{faces:,} faces cannot be reached without losing a part, a hole or a handle, or "
            f"folding a face. It stopped at {reached:,}, where little of the shape may be left: "
            "ask for more faces, or delete the mesh's small loose parts."
        )
    elif reached < faces:
        notices.append(
            f"The result has {reached:,} faces, not {faces:,}: faces inside a surface go in "
            "pairs, and repeated ones are dropped."
        )
    if lost := losses(out, result).values():
        kind = out.suffix[1:].upper()
        notices.append(f"The {kind} file lacks {' and '.join(lost)}.")
    return notices


def _pictures(mesh: Mesh, results: dict[str, Mesh], attention: Floats) -> dict[str, object]:
    renderers = {name: Renderer(shown) for name, shown in {"Original": mesh, **results}.items()}
    original, prediction = renderers["Original"], Prediction(attention, mesh)
    cameras, scale = _cameras(original, prediction.map), surface_scale(mesh, prediction.map)

    def view(renderer: Renderer, camera: Camera, *, coloured: bool = False) -> View:
        return renderer.render(camera, "diffuse", background=BACKGROUND, coloured=coloured)

    comparisons = {
        heading: [
            Picture.of(name, wireframe(view(renderer, camera, coloured=True)))
            for name, renderer in renderers.items()
        ]
        for heading, camera in cameras.items()
    }
    maps = [Picture.of(h, paint(view(original, c), prediction, scale)) for h, c in cameras.items()]
    return {"comparisons": comparisons, "maps": maps, "ticks": scale.ticks}


def _cameras(renderer: Renderer, attention: Floats) -> dict[str, Camera]:
    mesh, size = renderer.mesh, _VIEW_PX
    azimuth_deg, elevation_deg = best_viewpoint(mesh, attention)
    camera = Camera.framing(mesh, azimuth_deg, elevation_deg, width=size, height=size)
    seen = np.square(renderer.render(camera, "diffuse").project(attention))
    for _ in range(2):
        seen = cv2.blur(seen, (size // _ZOOM // 2,) * 2)
    row, column = np.unravel_index(seen.argmax(), seen.shape)
    shift = (np.array([column, row]) / size - 0.5) @ camera.axes[:2] * camera.span
    close = replace(camera, target=tuple(camera.target + shift), span=camera.span / _ZOOM)
    return {
        "The side that draws most attention": camera,
        "A closer look": close,
        "The far side": Camera.framing(mesh, azimuth_deg + 180, 10, width=size, height=size),
    }
