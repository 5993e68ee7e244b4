"""cameras.json: which of a study's pictures are views of meshes, and through what camera."""

import json
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from foveate.core.errors import InputError
from foveate.core.image import Image
from foveate.core.mesh import Mesh
from foveate.core.view import Camera
from foveate.io.mesh import read_mesh
from foveate.runtime.atomic_write import write_text
from foveate.runtime.files_read import note_read
from foveate.study.cut_out_file import with_cut_outs

CAMERAS = "cameras.json"
FORMAT_VERSION = 2


@dataclass(frozen=True)
class SavedView:
    mesh: str
    """The mesh's file, relative to the study."""
    up: str
    camera: Camera
    cut_outs: bool = False
    """Whether it was drawn seeing through cut-outs, glass and the backs of one-sided faces."""
    posed: bool = True
    """Whether a glTF file's skins and morph weights were applied. Version 1 had neither this nor
    `cut_outs`."""


class SavedViews:
    def __init__(self, folder: Path, views: Mapping[str, SavedView]) -> None:
        self.folder = folder
        self.by_name = views
        # A mesh's views have neighbouring names, so a few meshes in memory serve a whole pass.
        self._read = lru_cache(maxsize=3)(_read)
        self._reading = threading.Lock()

    def __reduce__(self) -> tuple[object, ...]:
        return SavedViews, (self.folder, self.by_name)

    @classmethod
    def open(cls, folder: Path) -> "SavedViews":
        path = folder / CAMERAS
        return cls.read(path) if path.exists() else cls(folder, {})

    @classmethod
    def read(cls, path: Path) -> "SavedViews":
        try:
            saved = json.loads(note_read(path).read_bytes())
            if saved["format_version"] <= FORMAT_VERSION:
                views = {
                    name: SavedView(
                        view["mesh"],
                        view["up"],
                        Camera.from_dict(view["camera"]),
                        cut_outs=bool(view.get("cut_outs")),
                        posed=bool(view.get("posed", saved["format_version"] > 1)),
                    )
                    for name, view in saved["views"].items()
                }
                return cls(path.parent, views)
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError(
                path, f"it is damaged ({error}). Restore it, or run `foveate render` again."
            ) from None
        raise InputError(path, "a newer foveate wrote it. Upgrade foveate to open it.")

    def save(self) -> None:
        views = {
            name: vars(view) | {"camera": view.camera.to_dict()}
            for name, view in self.by_name.items()
        }
        saved = {"format_version": FORMAT_VERSION, "views": views}
        write_text(self.folder / CAMERAS, json.dumps(saved, indent=1))

    def restore(self, name: str, picture: Image) -> Image:
        """The picture as a View, if it is one."""
        if name not in self.by_name:
            return picture
        from foveate.surface.render import restore_view

        view = self.by_name[name]
        return restore_view(picture.pixels, self.mesh(name), view.camera, cut_outs=view.cut_outs)

    def mesh(self, name: str) -> Mesh:
        """The mesh as that view showed it."""
        view = self.by_name[name]
        path = note_read(self.folder / view.mesh)
        with self._reading:
            return self._read(path, view.up, view.posed, view.cut_outs)


def _read(path: Path, up: str, posed: bool, cut_outs: bool) -> Mesh:
    mesh = read_mesh(path, up=up, posed=posed)
    return with_cut_outs(path, mesh) if cut_outs and path.suffix == ".ply" else mesh
