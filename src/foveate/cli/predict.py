"""foveate predict"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from foveate.cli import precompile
from foveate.cli.console import say, show
from foveate.cli.defaults import FALLBACK, chosen_models
from foveate.cli.options import (
    ASSUMED_UP,
    Cluster,
    Repeated,
    Up,
    ViewsOption,
    Workers,
    display_from,
    numbers,
    views_from,
)
from foveate.core.errors import UsageError


def predict(
    files: Annotated[list[Path], Repeated],
    /,
    *,
    model: str | None = None,
    out: Path = Path("foveate-results"),
    gaze: Annotated[Sequence[str], Repeated] = (),
    px_per_deg: float | None = None,
    display: str | None = None,
    up: Up = None,
    views: ViewsOption = (),
    workers: Workers = None,
    cluster: Cluster = None,
) -> int:
    """Predict attention on pictures and meshes.

    Parameters
    ----------
    files
        Pictures, PDFs, meshes, or folders of them.
    model
        deep (the default), deep-fast, kubota, gbvs-face, gbvs, itti, lee, curvature, centre,
        uniform, or a fitted model's file.
    out
        The folder for maps, overlays, summary.csv and index.html.
    gaze
        X,Y in pixels from the top left: predict the next fixation from there. Repeat it for
        earlier fixations, oldest first.
    px_per_deg
        How many of the picture's pixels make one degree of visual angle.
    display
        The screen: desktop, laptop, phone, kubota, kim, or pixels, centimetres and distance, as
        in 1920x1080,53x30,65.
    """
    from foveate.core.display import DESKTOP
    from foveate.core.image import Image
    from foveate.core.mesh import up_axis
    from foveate.runtime.jobs import batch
    from foveate.workflows.predict import Request, predict_files
    from foveate.workflows.result_names import find_inputs

    points = [numbers(typed, "--gaze", "400,300", 2) for typed in gaze]
    screen = display_from(display) if display else None
    # A wrong viewing is a wrong call, not a failure of every file.
    Image([[0]]).seen(px_per_deg=px_per_deg, display=screen)
    shown = views_from(views)
    inputs = find_inputs(files)
    if not inputs:
        raise UsageError("Name at least one picture, mesh or folder.")
    with batch((inputs, model, out, points, px_per_deg, screen, up, shown), workers, cluster):
        for_images, for_meshes = chosen_models(model or None)
        precompile.expect(*precompile.for_mesh(for_meshes[0]), precompile.exporting)
        request = Request(
            for_images,
            for_meshes,
            [(x, y) for x, y in points],
            px_per_deg,
            screen,
            up_axis(up or "y"),
            shown,
            FALLBACK if not model and for_images[0] != "deep" else "",
        )
        outcomes = predict_files(inputs, out, request, lambda one: say(f"{one.path}: {one.error}"))
    if not (px_per_deg or screen) and any("viewing" in outcome.facts for outcome in outcomes):
        say(f"Assumed: pictures fill {DESKTOP.screen}. Change it with --display or --px-per-deg.")
    if not up and any("vertices" in outcome.facts for outcome in outcomes):
        say(ASSUMED_UP)
    failures = sum(bool(outcome.error) for outcome in outcomes)
    show(f"Predicted {len(outcomes) - failures} of {len(outcomes)}. Open {out / 'index.html'}")
    return 1 if failures else 0
