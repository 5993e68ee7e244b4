"""Turning meshes into a study's stimuli, by default as Kim et al. (2010) did."""

from collections.abc import Iterable, Sequence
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
from foveate.runtime.atomic_write import write_text
from foveate.runtime.output_folder import output_folder
from foveate.runtime.progress import tracked
from foveate.runtime.threads import in_threads
from foveate.study.cut_out_file import write_cut_outs
from foveate.study.saved_views import CAMERAS, SavedView, SavedViews
from foveate.study.settings import FORMAT_VERSION
from foveate.surface.cut_outs import CutOuts
from foveate.surface.render import Lighting, Renderer
from foveate.surface.viewpoint import best_viewpoint
from foveate.workflows.folder_result import FolderResult
from foveate.workflows.result_names import as_paths

if TYPE_CHECKING:
    import polars as pl

_COLUMNS = "stimulus", "mesh", "turn_deg", "orientation"
_WRITTEN = ("stimuli", "meshes", CAMERAS, "stimuli.csv", "study.toml")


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
    rows: list[dict[str, str]]
    failures: list[InputError]

    @property
    def stimuli(self) -> "pl.DataFrame":
        """A row per picture, as in stimuli.csv."""
        import polars as pl

        return pl.DataFrame(self.rows)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Copy the study to a folder that holds none, and return its study.toml."""
        _require_no_study(Path(folder).expanduser())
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
    ups, chooser = list(map(up_axis, ups)), model(best_view_by) if best_view_by else None
    sides = ["upright", "inverted"] if inverted else ["upright"]
    poses = [(side, turn) for side in sides for turn in dict.fromkeys(turns_deg)]
    study, views = RenderedStudy(out), dict[str, SavedView]()
    _require_no_study(study.folder)

    def render_mesh(n: int, name: str, draft: Path) -> None:
        mesh, copy = read_mesh(paths[n], up=ups[n]), f"meshes/{name}.ply"
        renderer, first = Renderer.shared(mesh), (azimuths[n], elevations[n])
        azimuth, elevation = best_viewpoint(mesh, chooser.predict(mesh).map) if chooser else first

        def draw(pose: tuple[str, float]) -> tuple[str, Camera]:
            (side, turn), width, height = pose, display.width_px, display.height_px
            camera = Camera.framing(
                mesh, azimuth + turn, elevation, upside_down=side == "inverted", width=width,
                height=height,
            )  # fmt: skip
            view = renderer.render(camera, lighting, coloured=coloured, relief=relief)
            stimulus = f"{name}_{side}_{turn + 0:+g}.png"
            write_picture(draft / "stimuli" / stimulus, view.pixels)
            return stimulus, camera

        drawn = list(in_threads(draw, poses, workers))
        write_ply(draft / copy, mesh)
        if cut_outs := coloured and CutOuts.of(mesh) is not None:
            write_cut_outs(draft / copy, mesh)
        for (stimulus, camera), (side, turn) in zip(drawn, poses, strict=True):
            views[stimulus] = SavedView(copy, mesh.up, camera, cut_outs)
            study.rows.append(dict(zip(_COLUMNS, (stimulus, name, f"{turn:g}", side), strict=True)))

    study.rows, study.failures = [], []
    with output_folder(study.folder, "render") as results:
        for n, name in enumerate(tracked(_names(paths), "Rendering", len(paths))):
            try:
                render_mesh(n, name, results.draft)
            except UsageError:
                raise
            except Exception as error:
                study.failures.append(InputError(paths[n], explain(error, paths[n])))
        if views:
            SavedViews(results.draft, views).save()
            write_rows(results.draft / "stimuli.csv", _COLUMNS, study.rows)
            write_text(results.draft / "study.toml", _settings(display))
            files = sorted(results.drafted(), key=lambda name: name == "study.toml")
            results.replace_all()
            study.finish(files)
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


def _names(paths: Sequence[Path]) -> list[str]:
    names: dict[str, str] = {}
    for path in paths:
        # A spreadsheet would take a name that starts with one of these for a formula.
        stem = name = path.stem.lstrip("=+-@. ").strip() or "mesh"
        copies = 1
        while name.casefold() in names:
            copies += 1
            name = f"{stem}-{copies}"
        names[name.casefold()] = name
    return list(names.values())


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
