"""foveate score"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from foveate.cli import precompile
from foveate.cli.console import say, show
from foveate.cli.options import Cluster, Repeated, Seed, Up, ViewsOption, Workers, views_from
from foveate.core.errors import FoveateError, UsageError
from foveate.runtime.output_folder import PAGE, output_folder

if TYPE_CHECKING:
    from foveate.study.study import Study


def score(
    study: Path,
    /,
    *,
    model: Annotated[Sequence[str], Repeated] = (),
    out: Path = Path("foveate-scores"),
    from_index: int | None = None,
    accuracy_deg: float = 0.5,
    sigma_deg: float = 1.0,
    heat_maps: Annotated[bool, Parameter(negative="")] = False,
    views: ViewsOption = (),
    up: Up = None,
    seed: Seed = 0,
    workers: Workers = None,
    cluster: Cluster = None,
) -> int:
    """Score models on a study's fixations.

    Parameters
    ----------
    study
        A folder with stimuli/, fixations.csv and study.toml; or one of meshes, each with its gaze
        per vertex as NAME.gaze.npy, for which --views and --up are meant.
    model
        A built-in model, a fitted model's file, or a folder of maps. Repeat it to compare.
        By default deep, with lee and curvature where the stimuli are meshes or views of them.
    out
        The folder for the report and its tables.
    from_index
        Score only fixations with this index or higher.
    accuracy_deg
        The tracker's accuracy, for Kim's normalised chance-adjusted saliency.
    sigma_deg
        The blur of the human map, for CC, similarity and KL.
    heat_maps
        Also save every stimulus's gaze, scanpaths and predictions as full-size pictures.
    """
    from foveate.evaluate.model_sources import named_models
    from foveate.evaluate.row_names import REFERENCES
    from foveate.runtime.jobs import batch
    from foveate.study.vertex_gaze_study import VertexGazeStudy

    shown, up = views_from(views), up or "y"
    call = "score", study, model, from_index, accuracy_deg, sigma_deg, seed, up, shown
    precompile.expect(precompile.scoring)
    with batch(call, workers, cluster), output_folder(out, "score") as results:
        results.require_replaceable([PAGE, "summary.csv"])
        chosen = named_models(model, REFERENCES)
        # Meshes with gaze per vertex have a report of their own, with the same parts.
        opened = None if VertexGazeStudy.find(study, up) else open_study(study, cluster)
        if heat_maps and not opened:
            raise UsageError("--heat-maps is for pictures, and these meshes have gaze per vertex.")
        # These take a second to import, so a fault in the study is reported first.
        from foveate.evaluate.score import score as run
        from foveate.report import heat_maps as pictures
        from foveate.report import mesh_scores
        from foveate.report import score as study_report

        report = study_report if opened else mesh_scores
        has_meshes = not opened or bool(opened.views.by_name)
        if has_meshes:
            precompile.expect(precompile.lifting, precompile.exporting, precompile.saliency)
        try:
            chosen = chosen or named_models(["deep", *["lee", "curvature"] * has_meshes])
        except FoveateError as error:
            raise FoveateError(f"{error} Or name another model, such as --model kubota.") from None
        scores = run(
            opened or study.absolute(), chosen, from_index=from_index, accuracy_deg=accuracy_deg,
            sigma_deg=sigma_deg, rng=seed, views=shown, up=up,
        )  # fmt: skip
        report.write_report(scores, results.draft)
        if heat_maps:
            pictures.write_heat_maps(scores, results.draft)
        results.replace_all()
    for notice in report.left_out(scores):
        say(notice)
    for reason in scores.not_estimable if opened else ():
        say(f"Not estimable. {reason}")
    show("\n".join([*report.verdict(scores), f"Open {out / PAGE}"]))
    return 1 if len(scores.failures) else 0


def open_study(folder: Path, cluster: str | None = None) -> "Study":
    from foveate.study.study import Study

    # A cluster's workers have their own working folders.
    study = Study.open(folder.absolute() if cluster else folder)
    if not study.recorded and (folder / "recordings").is_dir():
        say(f"The fixations come from {study.settings.fixations.file}, not from recordings/.")
    if study.settings.display.is_assumed:
        say(f"No display in study.toml, so angles come from {study.settings.display}.")
    if study.label.warning:
        say(study.label.warning)
    return study
