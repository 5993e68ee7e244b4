"""Predicting a batch of files into a folder of results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from foveate.core.display import DESKTOP, Display, Point
from foveate.core.errors import InputError, explain
from foveate.core.image import Image
from foveate.core.jobs import WORKER_DIED, run_jobs
from foveate.core.journal import stamp
from foveate.core.prediction import Model
from foveate.core.tours import Views
from foveate.io.csv_writer import write_rows
from foveate.io.mesh import MESH_SUFFIXES
from foveate.io.pdf import split_page
from foveate.io.stimulus import read
from foveate.report import image_result, mesh_result
from foveate.report.mesh_viewer import embedded_modules
from foveate.report.page import claim, write_page
from foveate.report.predict_names import ENDINGS, result_stems, short_labels
from foveate.report.result import Card, Result
from foveate.report.side_by_side import MAX_COMPARED, side_by_side
from foveate.study.meshes.camera_file import CameraFile, views_of

SUMMARY = "summary.csv"
COLUMNS = (
    "input", "model", "status", "error", "width_px", "height_px", "px_per_deg", "viewing",
    "vertices", "faces", "half_area", "peak_x", "peak_y", "overlay", "map", "path", "mesh",
    "values", "views", "glb", "texture", "thumbnail", "best_azimuth_deg", "best_elevation_deg",
)  # fmt: skip
MAX_CARDS = 300
"""Inputs past this many are listed on the page without pictures, so that it still opens."""
MAX_VIEWERS = 8
"""Later meshes get only still pictures: browsers allow a page few 3D canvases."""

NamedModel = tuple[str, Model]


@dataclass(frozen=True)
class Request:
    image_model: NamedModel
    mesh_model: NamedModel
    gaze: Sequence[Point] = ()
    px_per_deg: float | None = None
    display: Display | None = None
    up: str = "y"
    views: Views | CameraFile | None = None
    notice: str = ""
    """A warning for the top of the page."""

    @property
    def seen(self) -> str:
        """The viewing size in words."""
        if self.px_per_deg:
            return f"{self.px_per_deg:g} pixels per degree"
        display = self.display or DESKTOP
        return f"{display.placement} on {display.screen}" + " (assumed)" * (not self.display)


@dataclass(frozen=True)
class Outcome:
    path: Path
    label: str
    """The file's name with only as many folders as tell it from the others."""
    model: str
    error: str | None = None
    headline: str = ""
    facts: dict[str, object] = field(default_factory=dict)
    card: Card | None = None
    files: dict[str, tuple[int, ...]] = field(default_factory=dict)
    """Each result's name and stamp."""


def predict_files(
    inputs: Sequence[Path],
    out: Path,
    request: Request,
    on_failure: Callable[[Outcome], None] = lambda _: None,
) -> list[Outcome]:
    """Write each input's results, summary.csv and index.html. A failure costs only its own file."""
    named = [
        request.mesh_model if path.suffix.lower() in MESH_SUFFIXES else request.image_model
        for path in inputs
    ]
    if (out / SUMMARY).exists() and not any(split_page(path)[0].exists() for path in inputs):
        # A slip of the finger must not cost the report of an earlier run.
        raise InputError(inputs[0], f"there is no such file. The results in {out} are unchanged.")
    stems = list(result_stems(inputs, [name for name, _ in named], out))
    claim(out, "predict", [SUMMARY, *(stem + ending for stem in stems for ending in ENDINGS)])
    labels = short_labels(inputs)
    with_viewer = [n for n, p in enumerate(inputs) if p.suffix.lower() in MESH_SUFFIXES][
        :MAX_VIEWERS
    ]

    is_compared = len(inputs) <= MAX_COMPARED
    # A cluster's workers have their own working folders.
    here = Path.cwd()

    def failed(n: int, reason: str = WORKER_DIED) -> Outcome:
        return Outcome(inputs[n], labels[n], named[n][0], reason)

    def run(n: int) -> Outcome:
        (name, model), path, stem = named[n], here / inputs[n], here / out / stems[n]
        written: list[Path] = []

        def path_for(ending: str) -> Path:
            written.append(Path(f"{stem}.{ending}"))
            return written[-1]

        try:
            result = _predict(path, model, request, path_for)
            card = result.card() if n < MAX_CARDS else None
        except Exception as error:
            return failed(n, explain(error, split_page(path)[0]))
        card = replace(card, glimpse=None) if card and not is_compared else card
        card = replace(card, viewer=None) if card and n not in with_viewer else card
        files = {file.name: stamp(file) for file in written}
        return Outcome(inputs[n], labels[n], name, None, result.headline, result.facts, card, files)

    def is_done(outcome: Outcome) -> bool:
        return not outcome.error and all(stamp(out / f) == was for f, was in outcome.files.items())

    outcomes = []
    jobs = range(len(inputs))
    for outcome in run_jobs("Predicting", run, jobs, Outcome, is_done=is_done, lost=failed):
        if outcome.error:
            on_failure(outcome)
        outcomes.append(outcome)
    write_rows(out / SUMMARY, COLUMNS, map(_summary_row, outcomes))
    glimpses = {
        f"{one.label}. {one.headline}": one.card.glimpse
        for one in outcomes
        if one.card and one.card.glimpse
    }
    write_page(
        out,
        "predict",
        outcomes=outcomes,
        notice=request.notice,
        compared=side_by_side(glimpses),
        modules=with_viewer and embedded_modules(),
    )
    return outcomes


def _predict(path: Path, model: Model, request: Request, path_for: Callable[[str], Path]) -> Result:
    if path.is_dir():
        raise InputError(path, "this folder holds no picture or mesh that foveate reads.")
    stimulus = read(path, up=request.up)
    if isinstance(stimulus, Image):
        image = stimulus.seen(px_per_deg=request.px_per_deg, display=request.display)
        gaze = np.array(request.gaze, float).reshape(-1, 2)
        prediction = model.predict(image)
        return image_result.write_image_result(image, prediction, gaze, request.seen, path_for)
    views = views_of(path, request.views)
    size = request.px_per_deg, request.display
    return mesh_result.predict_mesh(stimulus, model, views, request.gaze, *size, path_for)


def _summary_row(outcome: Outcome) -> dict[str, object]:
    status = "failed" if outcome.error else "ok"
    row = {"input": str(outcome.path), "model": outcome.model, "status": status}
    return {**row, "error": outcome.error, **outcome.facts}
