"""Predicting a batch of files into a folder of results."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from foveate.core.display import DESKTOP, Display, Point, require_possible_scale
from foveate.core.errors import InputError, explain
from foveate.core.image import Image
from foveate.core.training_set import FITTED_COLUMN
from foveate.core.view_sets import ViewSet
from foveate.io.csv_writer import write_rows
from foveate.io.mesh import MESH_SUFFIXES
from foveate.io.pdf import split_page
from foveate.io.stimulus import read
from foveate.models.base import SaliencyModel
from foveate.report import image_result, mesh_result
from foveate.report.mesh_viewer import embedded_modules
from foveate.report.page import write_page
from foveate.report.prediction_card import Card, PredictionFiles
from foveate.report.side_by_side import MAX_COMPARED, side_by_side
from foveate.runtime.jobs import WORKER_DIED, run_jobs
from foveate.runtime.output_folder import PAGE, OutputFolder, file_digest, output_folder
from foveate.study.camera_file import CameraFile, views_of
from foveate.workflows.result_names import ENDINGS, result_stems, short_labels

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

NamedModel = tuple[str, SaliencyModel]


@dataclass(frozen=True)
class Request:
    image_model: NamedModel
    mesh_model: NamedModel
    gaze: Sequence[Point] = ()
    px_per_deg: float | None = None
    display: Display | None = None
    up: str = "y"
    views: ViewSet | CameraFile | None = None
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
class FileResult:
    path: Path
    label: str
    """The file's name with only as many folders as tell it from the others."""
    model: str
    error: str | None = None
    headline: str = ""
    facts: dict[str, object] = field(default_factory=dict)
    card: Card | None = None
    files: dict[str, str] = field(default_factory=dict)
    """Each result's name and digest."""


def predict_files(
    inputs: Sequence[Path],
    out: Path,
    request: Request,
    on_failure: Callable[[FileResult], None] = lambda _: None,
) -> list[FileResult]:
    """Write each input's results, summary.csv and index.html. A failure costs only its own file."""
    named = [
        request.mesh_model if path.suffix.lower() in MESH_SUFFIXES else request.image_model
        for path in inputs
    ]
    if (out / SUMMARY).exists() and not any(split_page(path)[0].exists() for path in inputs):
        # A slip of the finger must not cost the report of an earlier run.
        raise InputError(inputs[0], f"there is no such file. The results in {out} are unchanged.")
    with output_folder(out, "predict") as results:
        stems = list(result_stems(inputs, [name for name, _ in named], out))
        present = set(map(str.casefold, os.listdir(out)))  # noqa: PTH208
        wanted = PAGE, SUMMARY, *(stem + ending for stem in stems for ending in ENDINGS)
        results.require_replaceable(name for name in wanted if name.casefold() in present)
        outcomes = _predict_each(inputs, named, stems, request, results, on_failure)
        _write_summary(outcomes, request, results.draft)
        results.publish([SUMMARY, PAGE])
    return outcomes


def _predict_each(
    inputs: Sequence[Path],
    named: Sequence[NamedModel],
    stems: Sequence[str],
    request: Request,
    results: OutputFolder,
    on_failure: Callable[[FileResult], None],
) -> list[FileResult]:
    labels = short_labels(inputs)
    with_viewer = [n for n, p in enumerate(inputs) if p.suffix.lower() in MESH_SUFFIXES][
        :MAX_VIEWERS
    ]

    is_compared = len(inputs) <= MAX_COMPARED
    # A cluster's workers have their own working folders.
    here, draft = Path.cwd(), results.draft

    def failed(n: int, reason: str = WORKER_DIED) -> FileResult:
        return FileResult(inputs[n], labels[n], named[n][0], reason)

    def run(n: int) -> FileResult:
        (name, model), path, stem = named[n], here / inputs[n], here / draft / stems[n]
        written: list[Path] = []

        def path_for(ending: str) -> Path:
            written.append(Path(f"{stem}.{ending}"))
            return written[-1]

        try:
            result = _predict(path, model, request, path_for)
            card = result.card() if n < MAX_CARDS else None
        except Exception as error:
            return failed(n, explain(error, split_page(path)[0]))
        card = replace(card, thumbnail=None) if card and not is_compared else card
        card = replace(card, viewer=None) if card and n not in with_viewer else card
        files = {file.name: file_digest(file) for file in written}
        return FileResult(
            inputs[n], labels[n], name, None, result.headline, result.facts, card, files
        )

    def is_done(outcome: FileResult) -> bool:
        """Its files are about to be moved into place, or have been."""
        is_drafted = all((draft / name).exists() for name in outcome.files)
        return not outcome.error and (is_drafted or results.holds(outcome.files))

    outcomes = []
    # What an earlier run said of this folder stops being true with the first new map.
    outdated = [PAGE, SUMMARY]
    # A fall to the papers' models makes other results than a run that had deep.
    task, jobs = f"Predicting with {request.image_model[0]}", range(len(inputs))
    for outcome in run_jobs(task, run, jobs, FileResult, is_done=is_done, lost=failed):
        if outcome.error:
            on_failure(outcome)
        elif drafted := [name for name in outcome.files if (draft / name).exists()]:
            results.publish(drafted, outdated)
            outdated = []
        outcomes.append(outcome)
    return outcomes


def _write_summary(outcomes: Sequence[FileResult], request: Request, out: Path) -> None:
    marked = [FITTED_COLUMN] if any(FITTED_COLUMN in one.facts for one in outcomes) else []
    write_rows(out / SUMMARY, [*COLUMNS, *marked], map(_summary_row, outcomes))
    thumbnails = {
        f"{one.label}. {one.headline}": one.card.thumbnail
        for one in outcomes
        if one.card and one.card.thumbnail
    }
    write_page(
        out,
        "predict",
        outcomes=outcomes,
        notice=request.notice,
        compared=side_by_side(thumbnails),
        modules=any(one.card and one.card.viewer for one in outcomes) and embedded_modules(),
    )


def _predict(
    path: Path, model: SaliencyModel, request: Request, path_for: Callable[[str], Path]
) -> PredictionFiles:
    if path.is_dir():
        raise InputError(path, "this folder holds no picture or mesh that foveate reads.")
    stimulus = read(path, up=request.up)
    if isinstance(stimulus, Image):
        if request.px_per_deg:
            require_possible_scale(stimulus.shape, request.px_per_deg)
        image = stimulus.seen(px_per_deg=request.px_per_deg, display=request.display)
        gaze = np.array(request.gaze, float).reshape(-1, 2)
        prediction = model.predict(image)
        result = image_result.write_image_result(image, prediction, gaze, request.seen, path_for)
        # These maps may be scored later, as a folder.
        if (is_fitted := model.was_fitted_on(image)) is not False:
            result.facts[FITTED_COLUMN] = "true" if is_fitted else "unknown"
        return result
    views = views_of(path, request.views)
    size = request.px_per_deg, request.display
    return mesh_result.predict_mesh(stimulus, model, views, request.gaze, *size, path_for)


def _summary_row(outcome: FileResult) -> dict[str, object]:
    status = "failed" if outcome.error else "ok"
    row = {"input": str(outcome.path), "model": outcome.model, "status": status}
    return {**row, "error": outcome.error, **outcome.facts}
