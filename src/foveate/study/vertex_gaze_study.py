"""A folder of meshes with gaze per vertex: NAME.gaze.npy beside each mesh's file."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from foveate.core.arrays import Floats
from foveate.core.errors import InputError
from foveate.core.mesh import Mesh, up_axis
from foveate.io.folders import files_under
from foveate.io.mesh import MESH_SUFFIXES, read_mesh
from foveate.io.vertex_gaze import read_vertex_gaze
from foveate.study.saved_views import SavedViews
from foveate.study.settings import Settings
from foveate.study.study import Study
from foveate.study.tables import SCANPATH

ENDING = ".gaze.npy"
_OF_A_STUDY = ("study.toml", "fixations.csv", "stimuli")
_NO_FIXATIONS = {
    **dict.fromkeys([*SCANPATH, "dropped"], pl.String),
    **dict.fromkeys(["index", "x", "y", "duration_ms", "start_ms"], pl.Float64),
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class VertexGazeStudy(Study):
    """It has no fixations, since its gaze is already summed over time and viewers."""

    files: dict[str, tuple[Path | None, Path | None]]
    """By name, the mesh's file and the gaze's. Either may be missing."""
    up: str

    @classmethod
    def find(cls, folder: Path, up: str = "y") -> "VertexGazeStudy | None":
        """None if this is some other kind of folder."""
        if not folder.is_dir() or any((folder / name).exists() for name in _OF_A_STUDY):
            return None

        def name_of(path: Path) -> str:
            return path.relative_to(folder).as_posix()

        gaze = {
            name_of(path)[: -len(ENDING)].casefold(): path
            for path in files_under(folder, (".npy",))
            if path.name.lower().endswith(ENDING)
        }
        # Meshes in a folder without gaze, such as earlier results, are no part of the data.
        homes = {path.parent for path in gaze.values()} or {folder}
        meshes = {
            name_of(path): (path, gaze.get(name_of(path.with_suffix("")).casefold()))
            for path in files_under(folder, MESH_SUFFIXES)
            if path.parent in homes
        }
        if meshes and not gaze:
            raise InputError(
                folder,
                f"it has meshes but no gaze. Put NAME{ENDING} beside each, a value a vertex.",
            )
        alone = sorted(set(gaze.values()) - {found for _, found in meshes.values()})
        files = {**meshes, **{name_of(path): (None, path) for path in alone}}
        if not files:
            return None
        fixations = pl.DataFrame(schema=_NO_FIXATIONS)
        return cls(
            folder, Settings(), {}, fixations, fixations.select("stimulus"), (),
            SavedViews(folder, {}), {}, None, files=files, up=up_axis(up),
        )  # fmt: skip

    @cached_property
    def names(self) -> list[str]:
        return list(self.files)

    def read(self, name: str) -> tuple[Mesh, Floats]:
        """The mesh, and its gaze as a smoothed density with NaN where it is unmeasured."""
        mesh_file, gaze_file = self.files[name]
        if not (mesh_file and gaze_file):
            lacking = f"{mesh_file.stem}{ENDING}" if mesh_file else "mesh of the same name"
            raise InputError(self.folder / name, f"there is no {lacking} beside it.")
        mesh = read_mesh(mesh_file, up=self.up)
        return mesh, read_vertex_gaze(gaze_file, mesh)
