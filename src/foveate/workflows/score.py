"""Scoring models on a study."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from foveate.core.errors import FoveateError, UsageError
from foveate.core.view_sets import ViewSet
from foveate.evaluate.evaluator import ScoringOptions
from foveate.evaluate.model_sources import Models, named_models, resume_key
from foveate.evaluate.row_names import REFERENCES, VISIBILITY
from foveate.evaluate.score_study import score_study
from foveate.evaluate.scores import Scores
from foveate.metrics.registry import Metrics
from foveate.models.base import SaliencyModel
from foveate.runtime.jobs import batch
from foveate.runtime.output_folder import PAGE, require_replaceable
from foveate.study.camera_file import CameraFile
from foveate.study.study import Study, study_folder
from foveate.study.vertex_gaze_study import VertexGazeStudy


def score(
    study: Study | str | PathLike[str],
    models: Models | None = None,
    *,
    metrics: str | Iterable[str] | None = None,
    from_index: int | None = None,
    accuracy_deg: float = 0.5,
    sigma_deg: float = 1.0,
    views: ViewSet | CameraFile | None = None,
    up: str = "y",
    rng: int = 0,
    out: str | PathLike[str] | None = None,
    heat_maps: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
) -> Scores:
    """Score models on recorded gaze, beside a centre bias and the other viewers.

    This is `foveate score`. Given a folder and models by name, the same call resumes after a stop.

    Parameters
    ----------
    study
        A Study or its folder, or a folder of meshes with gaze per vertex.
    models
        Anything that `model` takes, a list of such, or a dict that names them. By default deep,
        with lee and curvature where the stimuli are meshes or views of them.
    metrics
        Names such as "nss" or "cc"; all by default. Any that these are derived from come too.
    from_index
        Fixations numbered below this are history only.
    accuracy_deg, sigma_deg
        In degrees: the tracker's accuracy in Kim's measure, and the blur of the human map.
    views, up
        How meshes with gaze per vertex were shown, and their upward axis.
    rng
        The seed of everything random.
    out, heat_maps
        A folder to save to, as by `Scores.save`. It is checked before the work begins.
    workers, cluster
        How many stimuli to work on at once, or the address of a Dask scheduler.

    Returns
    -------
    Scores

    Examples
    --------
    >>> from foveate.samples import SAMPLES
    >>> study = fv.simulate_study([SAMPLES / "cat.jpg"], "centre", "simulated")
    >>> fv.score(study, ["centre", "uniform"], metrics=["nss"]).summary["nss"].round().to_list()[:2]
    [1.0, 0.0]
    """
    if out is not None:
        require_replaceable(Path(out), "score", [PAGE, "summary.csv"])
    metrics = metrics if metrics is None or isinstance(metrics, str) else list(metrics)
    key = resume_key(models) if isinstance(study, str | PathLike) else None
    call = "score", study, key, metrics, from_index, accuracy_deg, sigma_deg, views, up, rng
    with batch(None if key is None else call, workers, cluster):
        chosen = None if models is None else named_models(models, [*REFERENCES, VISIBILITY])
        if chosen == {}:
            raise UsageError("Name at least one model to score.")
        if not isinstance(study, Study):
            folder = study_folder(study)
            study = VertexGazeStudy.find(folder, up) or Study.open(folder)
        if isinstance(study, VertexGazeStudy):
            if from_index is not None or heat_maps:
                raise UsageError(
                    "from_index and heat_maps are for fixations, and these meshes have gaze per "
                    "vertex."
                )
            measured = Metrics.of(metrics, "map")
        elif views is not None or up != "y":
            raise UsageError("views and up are for a folder of meshes with gaze per vertex.")
        else:
            study = study if from_index is None else study.from_index(from_index)
            measured = Metrics.of(metrics)
        options = ScoringOptions(measured, accuracy_deg, sigma_deg, rng, views)
        scores = score_study(study, chosen or _default_models(study), options)
        if out is not None:
            scores.save(out, heat_maps=heat_maps)
    return scores


def _default_models(study: Study) -> dict[str, SaliencyModel]:
    has_meshes = isinstance(study, VertexGazeStudy) or study.views.by_name
    try:
        return named_models(["deep", "lee", "curvature"] if has_meshes else ["deep"])
    except FoveateError as error:
        raise FoveateError(f"{error} Or name another model, such as kubota.") from None
