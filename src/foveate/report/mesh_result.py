"""The files and the card for attention on a mesh, predicted or recorded."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from foveate.core.arrays import Ints, Pixels
from foveate.core.mesh import Mesh
from foveate.core.prediction import Prediction
from foveate.core.view import Camera
from foveate.core.view_sets import Angles
from foveate.io.image import write_map, write_picture
from foveate.plot.colours import COLOURS, ColourScale
from foveate.plot.surface import BACKGROUND, paint, refined, surface_scale
from foveate.report.mesh_viewer import embedded_mesh
from foveate.report.page import Picture
from foveate.report.prediction_card import Card, PredictionFiles, half_area, per_cent
from foveate.runtime.atomic_write import atomic

FILES = {
    "mesh": "attention.ply",
    "values": "values.npy",
    "views": "views.png",
    "glb": "attention.glb",
    "thumbnail": "thumbnail.png",
}
_TEXTURES = ("texture", *(f"texture-{n}" for n in range(2, 9)))
ENDINGS = (
    *FILES.values(),
    *(f"{name}{kind}.png" for name in _TEXTURES for kind in ("", "-values")),
)
GAZE_FOLDER = "gaze-on-meshes"
"""Where a study's report keeps these files for the gaze that was recorded."""
_TURNS = {"Turned 90°": 90, "Turned 180°": 180, "Turned 270°": 270}
_ELEVATION_DEG = 12
_VIEW_PX = 480


def write_mesh_result(
    mesh: Mesh, prediction: Prediction, path_for: Callable[[str], Path], seen: str = ""
) -> PredictionFiles:
    """`seen` is a sentence on how the mesh was shown."""
    from foveate.io.meshes.glb_writer import write_glb
    from foveate.io.meshes.ply_writer import write_ply
    from foveate.surface.viewpoint import best_viewpoint

    values = prediction.map
    fine, fine_values = refined(mesh, prediction)
    scale = surface_scale(fine, fine_values)
    files = {column: path_for(ending) for column, ending in FILES.items()}
    write_ply(files["mesh"], mesh, COLOURS.take(scale.levels(values), axis=0), values)
    write_glb(files["glb"], fine, COLOURS.take(scale.levels(fine_values), axis=0), fine_values)
    with atomic(files["values"]) as partial:
        np.save(partial, values)
    materials = _unwrapped(mesh)
    for name, faces in zip(_TEXTURES, materials, strict=False):
        files.setdefault("texture", path_for(f"{name}.png"))
        _write_texture(mesh, prediction, faces, scale, name, path_for)

    best = best_viewpoint(fine, fine_values)
    cameras = _cameras(mesh, best, prediction)
    plain, painted = zip(*_draw(mesh, cameras, prediction, scale), strict=True)
    write_picture(files["views"], np.vstack([np.hstack(plain), np.hstack(painted)]))
    write_picture(files["thumbnail"], painted[0])

    area = half_area(fine_values, fine.subject_areas)
    details = (
        f"{len(mesh.vertices):,} vertices and {len(mesh.faces):,} faces, {mesh.up.upper()} up. "
        f"{seen} The best view, at azimuth {best[0]:g}° and elevation {best[1]:g}°, shows the most "
        "attention. The top colour stands for the highest hundredth of the surface."
        + (
            f" Only {len(_TEXTURES)} of its {len(materials)} textures are baked."
            if len(materials) > len(_TEXTURES)
            else ""
        )
    )
    facts: dict[str, object] = {
        "vertices": len(mesh.vertices),
        "faces": len(mesh.faces),
        "half_area": round(area, 4),
        "best_azimuth_deg": best[0],
        "best_elevation_deg": best[1],
        **{column: path.name for column, path in files.items()},
    }
    headline = f"Half of the attention falls on {per_cent(area)} of the surface."

    def card() -> Card:
        captions = [*cameras, *(f"{name}: attention" for name in cameras)]
        pictures = list(map(Picture.of, captions, plain + painted))
        viewer = embedded_mesh(fine, fine_values, scale, best)
        return Card(pictures, scale, details, least_width_px=230, viewer=viewer)

    return PredictionFiles(headline, facts, card)


def _cameras(mesh: Mesh, best: Angles, prediction: Prediction) -> dict[str, Camera]:
    """The best view, then the user's own, then the other sides: four in all."""

    def framing(azimuth_deg: float, elevation_deg: float) -> Camera:
        return Camera.framing(mesh, azimuth_deg, elevation_deg, width=_VIEW_PX, height=_VIEW_PX)

    cameras = {"Best view": framing(*best)}
    for n, camera in enumerate(prediction.cameras[: len(_TURNS)], 1):
        span = camera.span * max(1, camera.width / camera.height)
        cameras[f"Camera {n}"] = replace(camera, span=span, width=_VIEW_PX, height=_VIEW_PX)
    for name, turn_deg in list(_TURNS.items())[len(cameras) - 1 :]:
        cameras[name] = framing(best[0] + turn_deg, _ELEVATION_DEG)
    return cameras


def _draw(
    mesh: Mesh, cameras: dict[str, Camera], prediction: Prediction, scale: ColourScale
) -> Iterator[tuple[Pixels, Pixels]]:
    from foveate.surface.render import Renderer

    renderer = Renderer.shared(mesh)
    for camera in cameras.values():
        view = plain = renderer.render(camera, background=BACKGROUND, cut_outs=True)
        if mesh.colours is not None or mesh.materials:
            plain = renderer.render(camera, background=BACKGROUND, coloured=True)
        yield plain.pixels, paint(view, prediction, scale)


def _unwrapped(mesh: Mesh) -> list[Ints]:
    """The faces that use each texture, in the file's order, and then those that have none."""
    if mesh.uv is None:
        return []
    (ax, ay), (bx, by) = np.diff(mesh.uv, axis=1).transpose(1, 2, 0)
    usable = (ax * by != ay * bx) & (mesh.face_areas > 0)
    last = len(mesh.textures)
    first: dict[int, int] = {}  # Materials may share a texture.
    own = (first.setdefault(id(t), n) if t.size > 3 else last for n, t in enumerate(mesh.textures))
    groups = np.array([*own, last])
    chosen = groups[np.full(len(usable), -1) if mesh.face_textures is None else mesh.face_textures]
    return [np.flatnonzero(usable & (chosen == n)) for n in np.unique(chosen[usable])]


def _write_texture(
    mesh: Mesh,
    prediction: Prediction,
    faces: Ints,
    scale: ColourScale,
    name: str,
    path_for: Callable[[str], Path],
) -> None:
    from foveate.surface.bake import bake

    baked = bake(mesh, prediction.values_at, faces=faces)
    write_picture(path_for(f"{name}.png"), COLOURS[scale.levels(baked)])
    # Every texture of a mesh has the same white, the top of the colour bar.
    write_map(path_for(f"{name}-values.png"), baked, white=scale.top)
