"""Cameras from a file: a study's cameras.json, or a list of what `Camera.to_dict` gives."""

import json
from dataclasses import dataclass
from pathlib import Path

from foveate.core.errors import FoveateError, InputError
from foveate.core.view import Camera
from foveate.core.view_sets import ViewSet
from foveate.study.saved_views import SavedViews


@dataclass(frozen=True)
class CameraFile:
    name: str
    by_mesh: dict[str, list[Camera]]


def views_of(mesh: Path, views: ViewSet | CameraFile | None) -> ViewSet | None:
    """The views for this mesh. Where a file has cameras for several, the names must match."""
    if not isinstance(views, CameraFile):
        return views
    names = list(views.by_mesh)
    name = mesh.stem.casefold() if len(names) > 1 else names[0]
    if name not in names:
        raise FoveateError(f"{views.name} has cameras for {', '.join(names)}, and not this mesh.")
    return views.by_mesh[name]


def read_cameras(path: Path) -> CameraFile:
    from foveate.io.text import read_text

    try:
        saved = json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(path, f"this is not a JSON file of cameras ({error}).") from None
    by_mesh: dict[str, list[Camera]] = {}
    if isinstance(saved, dict) and "views" in saved:
        for view in SavedViews.read(path).by_name.values():
            by_mesh.setdefault(Path(view.mesh).stem.casefold(), []).append(view.camera)
    elif saved:
        try:
            by_mesh[""] = list(map(Camera.from_dict, saved if isinstance(saved, list) else [saved]))
        except FoveateError as error:
            raise InputError(path, str(error)) from None
    if not by_mesh:
        raise InputError(path, "it holds no camera. Save a list of `camera.to_dict()`.")
    return CameraFile(path.name, by_mesh)
