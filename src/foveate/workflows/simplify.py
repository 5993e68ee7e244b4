"""A simplified mesh, and a page that sets it beside the original and the unweighted result."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from foveate.core.arrays import Floats
from foveate.core.errors import UsageError
from foveate.core.mesh import Mesh
from foveate.core.prediction import Prediction
from foveate.core.view import Camera, View
from foveate.io.mesh_writer import left_out, writable_suffix, write_mesh
from foveate.plot.wireframe import wireframe
from foveate.report.mesh_result import BACKGROUND, paint, surface_scale
from foveate.report.page import Picture, write_page
from foveate.runtime.output_folder import OutputFolder, output_folder
from foveate.runtime.threads import in_threads
from foveate.surface.distance import distances_to
from foveate.surface.importance import most_attended
from foveate.surface.render import Renderer
from foveate.surface.simplify import simplify
from foveate.surface.viewpoint import best_viewpoint

_VIEW_PX = 640
_ZOOM = 3
# An error below this share of the diagonal is rounding.
_EXACT = 1e-9


@dataclass(frozen=True)
class Errors:
    """Distances from the original's vertices to a result, as shares of the diagonal."""

    attended: float
    """The area-weighted mean over the tenth of the surface that draws most attention."""
    overall: float
    largest: float


@dataclass(frozen=True)
class Outcome:
    faces: int
    headline: str
    notices: list[str]


def errors_of(result: Mesh, original: Mesh, attention: Floats) -> Errors:
    used = original.vertex_areas > 0
    areas, top = original.vertex_areas[used], most_attended(original, attention)[used]
    distances = distances_to(result, original.vertices[used]) / math.dist(*original.bounds)
    distances[distances < _EXACT] = 0
    attended, overall = (float(np.average(distances, weights=w)) for w in (areas * top, areas))
    return Errors(attended, overall, float(distances.max()))


def page_beside(out: Path) -> Path:
    return out.with_name(f"{out.name}.html")


@contextmanager
def simplified_output(out: Path, inputs: Sequence[Path]) -> Iterator[OutputFolder]:
    """The mesh and its page may replace nothing but an earlier result."""
    writable_suffix(out)
    names = out.name, page_beside(out).name
    for path in map(out.with_name, names):
        if path.exists() and any(other.exists() and path.samefile(other) for other in inputs):
            raise UsageError(f"{path} is an input, and is never overwritten. Choose another --out.")
    with output_folder(out.parent, "simplify", out.name) as results:
        results.require_replaceable(names)
        yield results


def write_simplified(
    mesh: Mesh,
    faces: int,
    attention: Floats,
    out: Path,
    folder: OutputFolder,
    *,
    title: str,
    source: str,
) -> Outcome:
    """`title` names the mesh, and `source` says where the attention came from."""
    weighted, plain = in_threads(lambda given: simplify(mesh, faces, given), [attention, None])
    errors = [errors_of(result, mesh, attention) for result in (weighted, plain)]
    results = {"Weighted": weighted, "Plain": plain}
    headline, notices = _headline(*errors), _notices(mesh, weighted, faces, out)
    rows = [
        [name, f"{len(result.faces):,}", *map(_share, (e.attended, e.overall, e.largest))]
        for (name, result), e in zip(results.items(), errors, strict=True)
    ]
    pictures = _pictures(mesh, results, np.nan_to_num(attention))
    write_page(
        folder.draft,
        "simplify",
        None,
        page_beside(out).name,
        title=title,
        source=f"{source}, with {mesh.up.upper()} up",
        name=out.name,
        faces=(len(mesh.faces), len(weighted.faces)),
        headline=headline,
        notices=notices,
        rows=rows,
        **pictures,
    )
    folder.publish([], withdrawn=[page_beside(out).name])
    with folder.in_place(out.name) as path:
        write_mesh(path, weighted)
    folder.publish([page_beside(out).name])
    return Outcome(len(weighted.faces), headline, notices)


def _share(error: float) -> str:
    return f"{np.format_float_positional(100 * error, 3, fractional=False, trim='-')}%"


def _headline(weighted: Errors, plain: Errors) -> str:
    if not weighted.largest:
        return "Every vertex of the original lies on the result."
    if not plain.attended:
        return f"The mean error is {_share(weighted.overall)} of the diagonal."
    return (
        f"Against plain simplification, the error is {weighted.attended / plain.attended:.2f}× "
        f"on the tenth of the surface that draws most attention, "
        f"and {weighted.overall / plain.overall:.2f}× overall."
    )


def _notices(original: Mesh, result: Mesh, faces: int, out: Path) -> list[str]:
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
    if lost := left_out(out, result):
        kind = out.suffix[1:].upper()
        notices.append(f"The {kind} file lacks the mesh's {' and '.join(lost)}. Use .glb or .obj.")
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
