"""Turning meshes into a study's stimuli, by default as Kim et al. (2010) did."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foveate.core.display import PRESETS, Display
from foveate.core.errors import InputError, UsageError, explain
from foveate.core.mesh import up_axis
from foveate.core.view import Camera
from foveate.evaluate.model_sources import ModelSource, model
from foveate.io.csv_writer import write_rows
from foveate.io.folders import expanded, files_under
from foveate.io.image import write_picture
from foveate.io.mesh import MESH_SUFFIXES, read_mesh
from foveate.io.meshes.ply_writer import write_ply
from foveate.models.base import SaliencyModel
from foveate.runtime.atomic_write import write_text
from foveate.runtime.output_folder import output_folder
from foveate.runtime.progress import tracked
from foveate.runtime.threads import in_threads
from foveate.study.saved_views import CAMERAS, SavedView, SavedViews
from foveate.study.settings import FORMAT_VERSION
from foveate.surface.render import Lighting, Renderer
from foveate.surface.viewpoint import best_viewpoint
from foveate.workflows.folder_result import FolderResult
from foveate.workflows.result_names import as_paths

if TYPE_CHECKING:
    import polars as pl

_WRITTEN = ("stimuli", "meshes", CAMERAS, "stimuli.csv", "study.toml")


@dataclass(frozen=True)
class MeshSpec:
    """A mesh to be shown, and its first view."""

    path: Path
    up: str = "y"
    azimuth_deg: float = 0
    elevation_deg: float = 0


@dataclass(frozen=True)
class RenderSettings:
    """How every mesh is shown."""

    turns_deg: Sequence[float]
    inverted: bool
    lighting: Lighting
    relief: float
    coloured: bool
    display: Display
    best_view_by: SaliencyModel | None


class RenderedStudy(FolderResult):
    """What `render_study` gives: a study in `folder` that lacks only gaze, and its `stimuli`.

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> small = fv.Display(160, 128, 34, 27, 61)
    >>> fv.render_study(SAMPLES / "statue.ply", turns_deg=[0], display=small).save("study").name
    'study.toml'
    """

    JOB, TABLES = "render", ("stimuli",)
    rows: Sequence[dict[str, object]]
    failures: Sequence[InputError]

    @property
    def stimuli(self) -> "pl.DataFrame":
        """A row per picture, as in stimuli.csv."""
        import polars as pl

        return pl.DataFrame(self.rows)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Copy the study to a folder that holds none, and return its study.toml."""
        _require_no_study(Path(folder))
        return super().save(folder)

    def __str__(self) -> str:
        return f"Rendered {len(self.rows)} stimuli"


def render_study(
    meshes: str | PathLike[str] | Iterable[str | PathLike[str]],
    out: str | PathLike[str] | None = None,
    *,
    up: str | Sequence[str] = "y",
    azimuth_deg: float | Sequence[float] = 0,
    elevation_deg: float | Sequence[float] = 0,
    best_view_by: ModelSource | None = None,
    turns_deg: Sequence[float] = (-30, -15, 0, 15, 30),
    inverted: bool = True,
    lighting: Lighting = "occlusion",
    relief: float = 0,
    coloured: bool = False,
    display: Display = PRESETS["kim"],
    workers: int | None = None,
) -> RenderedStudy:
    """Turn meshes into a study's stimuli, by default Kim's ten views. This is `foveate render`.

    Parameters
    ----------
    meshes
        Mesh files, or folders of them.
    out
        The new study's folder.
    up, azimuth_deg, elevation_deg
        The upward axis, and the first view in degrees. Give each once, or once for each mesh.
    best_view_by
        A model. Each first view is then the one that shows most of its attention.
    turns_deg, inverted
        The views, as turns from the first in degrees; and whether each is also shown upside down.
    lighting, relief, coloured
        As for `render`.
    display
        The screen, which sets the pictures' size.
    workers
        How many views to draw at once.

    Returns
    -------
    RenderedStudy

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> small = fv.Display(160, 128, 34, 27, 61)
    >>> fv.render_study(SAMPLES / "statue.ply", display=small).stimuli.shape
    (10, 4)
    """
    paths = [
        file
        for path in expanded(as_paths(meshes))
        for file in files_under(path, MESH_SUFFIXES) or [path]
    ]
    given = {"up": up, "azimuth_deg": azimuth_deg, "elevation_deg": elevation_deg}
    ups, azimuths, elevations = (_for_each(name, each, len(paths)) for name, each in given.items())
    if best_view_by and any([*azimuths, *elevations]):
        raise UsageError("Ask for the best view, or give the first view's angles, not both.")
    specs = list(map(MeshSpec, paths, map(up_axis, ups), azimuths, elevations))
    chooser = model(best_view_by) if best_view_by else None
    settings = RenderSettings(turns_deg, inverted, lighting, relief, coloured, display, chooser)
    study = RenderedStudy(out)
    _write_study(specs, settings, workers, study)
    return study


def _for_each(name: str, given: Any, meshes: int) -> list[Any]:
    values = [given] if isinstance(given, str | int | float) else list(given)
    if len(values) not in (1, meshes):
        raise UsageError(f"Give {name} once, or once for each of the {meshes} meshes.")
    return values * (meshes // len(values))


def _require_no_study(out: Path) -> None:
    for name in _WRITTEN:
        if (out / name).exists():
            raise UsageError(
                f"{out / name} is already there, and a study's stimuli are never replaced. "
                "Choose a new folder with --out."
            )


def _write_study(
    specs: Sequence[MeshSpec], settings: RenderSettings, workers: int | None, study: RenderedStudy
) -> None:
    _require_no_study(out := study.folder)
    views: dict[str, SavedView] = {}
    rows: list[dict[str, object]] = []
    failures = []
    with output_folder(out, "render") as results:
        draft = results.draft
        named = zip(specs, _names(specs), strict=True)
        for spec, name in tracked(named, "Rendering", len(specs)):
            try:
                for row, view in _render_mesh(spec, name, draft, settings, workers):
                    views[str(row["stimulus"])] = view
                    rows.append(row)
            except UsageError:
                raise
            except Exception as error:
                failures.append(InputError(spec.path, explain(error, spec.path)))
        if rows:
            SavedViews(draft, views).save()
            write_rows(draft / "stimuli.csv", list(rows[0]), rows)
            write_text(draft / "study.toml", _settings(settings.display))
            files = (
                path.relative_to(draft).as_posix() for path in draft.rglob("*") if path.is_file()
            )
            study.files = sorted(files, key=lambda name: name == "study.toml")
            results.replace_all()
    study.rows, study.failures = rows, failures


def _names(specs: Sequence[MeshSpec]) -> list[str]:
    names: dict[str, str] = {}
    for spec in specs:
        # A spreadsheet would take a name that starts with one of these for a formula.
        stem = name = spec.path.stem.lstrip("=+-@. ").strip() or "mesh"
        copies = 1
        while name.casefold() in names:
            copies += 1
            name = f"{stem}-{copies}"
        names[name.casefold()] = name
    return list(names.values())


def _render_mesh(
    spec: MeshSpec, name: str, folder: Path, settings: RenderSettings, workers: int | None
) -> list[tuple[dict[str, object], SavedView]]:
    mesh = read_mesh(spec.path, up=spec.up)
    renderer = Renderer.shared(mesh)
    if settings.best_view_by:
        attention = settings.best_view_by.predict(mesh).map
        spec = MeshSpec(spec.path, spec.up, *best_viewpoint(mesh, attention))
    copy = f"meshes/{name}.ply"

    def draw(pose: tuple[str, float]) -> tuple[dict[str, object], SavedView]:
        orientation, turn_deg = pose
        camera = Camera.framing(
            mesh,
            spec.azimuth_deg + turn_deg,
            spec.elevation_deg,
            upside_down=orientation == "inverted",
            width=settings.display.width_px,
            height=settings.display.height_px,
        )
        view = renderer.render(
            camera, settings.lighting, coloured=settings.coloured, relief=settings.relief
        )
        stimulus = f"{name}_{orientation}_{turn_deg + 0:+g}.png"
        write_picture(folder / "stimuli" / stimulus, view.pixels)
        row: dict[str, object] = {
            "stimulus": stimulus,
            "mesh": name,
            "turn_deg": f"{turn_deg:g}",
            "orientation": orientation,
        }
        return row, SavedView(copy, mesh.up, camera)

    orientations = ["upright", "inverted"] if settings.inverted else ["upright"]
    poses = [(side, turn) for side in orientations for turn in dict.fromkeys(settings.turns_deg)]
    drawn = list(in_threads(draw, poses, workers))
    write_ply(folder / copy, mesh)
    return drawn


def _settings(display: Display) -> str:
    return f"""format_version = {FORMAT_VERSION}

# Correct these to the screen that the viewers really have.
[display]
width_px = {display.width_px}
height_px = {display.height_px}
width_cm = {display.width_cm}
height_cm = {display.height_cm}
distance_cm = {display.distance_cm}

# How `foveate record` runs the experiment.
[protocol]
preset = "kim"
"""
