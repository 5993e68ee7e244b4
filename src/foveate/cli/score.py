"""foveate score"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from foveate.cli import precompile
from foveate.cli.console import say, show
from foveate.cli.options import Cluster, Repeated, Seed, Up, ViewsOption, Workers, views_from
from foveate.runtime.output_folder import PAGE


def score(
    study: Path,
    /,
    *,
    model: Annotated[Sequence[str], Repeated] = (),
    metric: Annotated[Sequence[str], Repeated] = (),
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
        A built-in model, a fitted model's file, a folder of maps, or your own as module:Class.
        Repeat it to compare. By default deep, with lee and curvature where there are meshes.
    metric
        Compute only this one, such as nss. Repeat it for more.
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
    from foveate.workflows.score import score as run

    precompile.expect(precompile.scoring)
    if (study / "cameras.json").exists() or any(study.glob("*.gaze.npy")):
        precompile.expect(precompile.lifting, precompile.exporting, precompile.saliency)
    scores = run(
        study, list(model) or None, metrics=list(metric) or None, from_index=from_index,
        accuracy_deg=accuracy_deg, sigma_deg=sigma_deg, views=views_from(views), up=up or "y",
        rng=seed, out=out, heat_maps=heat_maps, workers=workers, cluster=cluster,
    )  # fmt: skip
    # This takes a second to import, so a fault in the study is reported first.
    from foveate.report.score import notices
    from foveate.report.verdict import verdict

    say(*notices(scores))
    show("\n".join([*verdict(scores), f"Open {out / PAGE}"]))
    return 1 if len(scores.failures) else 0
