"""Predicting a batch of files into a folder of results."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from foveate.core.display import Display, Point
from foveate.core.errors import InputError, UsageError, explain
from foveate.core.image import Image
from foveate.core.mesh import up_axis
from foveate.core.training_set import FITTED_COLUMN
from foveate.core.view_sets import ViewSet
from foveate.evaluate.model_sources import ModelSource, resume_key
from foveate.io.csv_writer import write_rows
from foveate.io.mesh import MESH_SUFFIXES
from foveate.io.pdf import split_page
from foveate.report.mesh_viewer import embedded_modules
from foveate.report.page import write_page
from foveate.report.prediction_card import Card
from foveate.report.side_by_side import MAX_COMPARED, side_by_side
from foveate.runtime.jobs import WORKER_DIED, batch, run_jobs
from foveate.runtime.output_folder import PAGE, OutputFolder, file_digest, output_folder
from foveate.study.camera_file import CameraFile
from foveate.workflows.default_models import NamedModel, chosen_models
from foveate.workflows.folder_result import FolderResult
from foveate.workflows.predict_file import Request, predict_file
from foveate.workflows.result_names import (
    ENDINGS,
    as_paths,
    find_inputs,
    result_stems,
    short_labels,
)

if TYPE_CHECKING:
    import polars as pl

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

_FALLBACK = (
    "The default model, deep, could not be loaded, so these come from the papers' models, which "
    "are less accurate."
)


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


class Predictions(FolderResult):
    """What `predict` gives: a `summary`, and each input's maps and pictures in `folder`.

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> fv.predict(SAMPLES / "cat.jpg", "gbvs").save("results").name
    'index.html'
    """

    JOB, TABLES = "predict", ("summary",)
    results: Sequence[FileResult]

    @property
    def summary(self) -> "pl.DataFrame":
        """A row per input, as in summary.csv."""
        import polars as pl

        rows = [dict.fromkeys(COLUMNS) | _summary_row(one) for one in self.results]
        return pl.DataFrame(rows, infer_schema_length=None)

    def __str__(self) -> str:
        return f"Predicted {sum(not one.error for one in self.results)} of {len(self.results)}."


def predict(
    files: str | PathLike[str] | Iterable[str | PathLike[str]],
    model: ModelSource | None = None,
    *,
    out: str | PathLike[str] | None = None,
    gaze: Sequence[Point] = (),
    px_per_deg: float | None = None,
    display: Display | None = None,
    up: str = "y",
    views: ViewSet | CameraFile | None = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> Predictions:
    """Predict attention on files, with their heat maps and a page. This is `foveate predict`.

    A file that fails is logged and has its cause in the summary, and the rest go on.

    Parameters
    ----------
    files
        Pictures, PDFs, meshes, folders of them, or patterns such as "*.jpg".
    model
        Anything that `model` takes; deep by default.
    out
        The folder to write to as the work goes on. The same call then resumes after a stop.
    gaze
        Earlier fixations as (x, y) in pixels, oldest first, to predict the next one.
    px_per_deg, display
        How large the pictures are seen: their pixels in one degree, or the screen.
    up, views
        Each mesh's upward axis, and how it is shown.
    workers, cluster
        How many files to work on at once, or the address of a Dask scheduler.

    Returns
    -------
    Predictions

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> fv.predict(SAMPLES / "cat.jpg", "gbvs").summary.select("status", "map").row(0)
    ('ok', 'cat.gbvs.map.png')
    """
    # A wrong viewing is a wrong call, not a failure of every file.
    Image([[0]]).seen(px_per_deg=px_per_deg, display=display)
    if not (inputs := find_inputs(as_paths(files))):
        raise UsageError("Name at least one picture, mesh or folder.")
    found, key = Predictions(out), None if out is None else resume_key(model)
    call = "predict", inputs, key, out, gaze, px_per_deg, display, up, views
    with batch(None if key is None else call, workers, cluster):
        for_images, for_meshes = chosen_models(model)
        notice = _FALLBACK if not model and for_images[0] != "deep" else ""
        request = Request(
            for_images, for_meshes, gaze, px_per_deg, display, up_axis(up), views, notice
        )
        found.results = _predict_files(inputs, found.folder, request)
    found.finish([*(name for one in found.results for name in one.files), SUMMARY, PAGE])
    return found


def _predict_files(inputs: Sequence[Path], out: Path, request: Request) -> list[FileResult]:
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
        file_results = _predict_each(inputs, named, stems, request, results)
        _write_summary(file_results, request, results.draft)
        results.publish([SUMMARY, PAGE])
    return file_results


def _predict_each(
    inputs: Sequence[Path],
    named: Sequence[NamedModel],
    stems: Sequence[str],
    request: Request,
    results: OutputFolder,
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
            result = predict_file(path, model, request, path_for)
            card = result.card() if n < MAX_CARDS else None
        except Exception as error:
            return failed(n, explain(error, split_page(path)[0]))
        card = replace(card, thumbnail=None) if card and not is_compared else card
        card = replace(card, viewer=None) if card and n not in with_viewer else card
        files = {file.name: file_digest(file) for file in written}
        return FileResult(
            inputs[n], labels[n], name, None, result.headline, result.facts, card, files
        )

    def is_done(result: FileResult) -> bool:
        """Its files are about to be moved into place, or have been."""
        is_drafted = all((draft / name).exists() for name in result.files)
        return not result.error and (is_drafted or results.holds(result.files))

    file_results = []
    # What an earlier run said of this folder stops being true with the first new map.
    outdated = [PAGE, SUMMARY]
    # A fall to the papers' models makes other results than a run that had deep.
    task, jobs = f"Predicting with {request.image_model[0]}", range(len(inputs))
    for result in run_jobs(task, run, jobs, FileResult, is_done=is_done, lost=failed):
        if result.error:
            logging.getLogger("foveate").warning(f"{result.path}: {result.error}")
        elif drafted := [name for name in result.files if (draft / name).exists()]:
            results.publish(drafted, outdated)
            outdated = []
        file_results.append(result)
    return file_results


def _write_summary(file_results: Sequence[FileResult], request: Request, out: Path) -> None:
    marked = [FITTED_COLUMN] if any(FITTED_COLUMN in one.facts for one in file_results) else []
    write_rows(out / SUMMARY, [*COLUMNS, *marked], map(_summary_row, file_results))
    thumbnails = {
        f"{one.label}. {one.headline}": one.card.thumbnail
        for one in file_results
        if one.card and one.card.thumbnail
    }
    write_page(
        out,
        "predict",
        file_results=file_results,
        notice=request.notice,
        compared=side_by_side(thumbnails),
        modules=any(one.card and one.card.viewer for one in file_results) and embedded_modules(),
    )


def _summary_row(result: FileResult) -> dict[str, object]:
    status = "failed" if result.error else "ok"
    row = {"input": str(result.path), "model": result.model, "status": status}
    return {**row, "error": result.error, **result.facts}
