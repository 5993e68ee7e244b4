"""Turning meshes into a study's stimuli, by default as Kim et al. (2010) did."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from foveate.core.display import PRESETS, Display
from foveate.core.errors import InputError, UsageError, explain
from foveate.core.prediction import Model
from foveate.core.view import Camera
from foveate.evaluate.model_sources import model as adopted
from foveate.io.csv_writer import write_rows
from foveate.io.image import write_picture
from foveate.io.mesh import read_mesh
from foveate.io.meshes.ply_writer import write_ply
from foveate.runtime.atomic_write import write_text
from foveate.runtime.output_folder import output_folder
from foveate.runtime.progress import tracked
from foveate.runtime.threads import in_threads
from foveate.study.saved_views import CAMERAS, SavedView, SavedViews
from foveate.study.settings import FORMAT_VERSION
from foveate.surface.render import Lighting, Renderer
from foveate.surface.viewpoint import best_viewpoint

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
    """How every mesh is shown. The defaults are Kim's."""

    turns_deg: Sequence[float] = (-30, -15, 0, 15, 30)
    inverted: bool = True
    lighting: Lighting = "occlusion"
    relief: float = 0
    coloured: bool = False
    display: Display = PRESETS["kim"]
    best_view_by: Model | None = None
    """If given, each mesh's first view is the one that shows most of this model's attention."""


def render_study(
    specs: Sequence[MeshSpec], out: Path, settings: RenderSettings, workers: int | None = None
) -> tuple[int, list[InputError]]:
    """Write a new study. Returns the number of stimuli, and the meshes that failed."""
    for name in _WRITTEN:
        if (out / name).exists():
            raise UsageError(
                f"{out / name} is already there, and a study's stimuli are never replaced. "
                "Choose a new folder with --out."
            )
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
            results.replace_all()
    return len(rows), failures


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
        attention = adopted(settings.best_view_by).predict(mesh).map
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
