"""foveate predict"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from foveate.cli import precompile
from foveate.cli.console import say, show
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
        uniform, a fitted model's file, or your own as module:Class.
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
    from foveate.io.mesh import GLTF
    from foveate.workflows.predict import predict as run

    points = [numbers(typed, "--gaze", "400,300", 2) for typed in gaze]
    precompile.expect(*precompile.for_mesh(model or "deep"), precompile.exporting)
    found = run(
        files, model or None, out=out, gaze=[(x, y) for x, y in points], px_per_deg=px_per_deg,
        display=display_from(display) if display else None, up=up or "y", views=views_from(views),
        workers=workers, cluster=cluster,
    )  # fmt: skip
    if not (px_per_deg or display) and any("viewing" in one.facts for one in found.results):
        say(f"Assumed: pictures fill {DESKTOP.screen}. Change it with --display or --px-per-deg.")
    # glTF states which way is up.
    is_stated = all(Path(file).suffix.lower() in GLTF for file in files)
    if not (up or is_stated) and any("vertices" in one.facts for one in found.results):
        say(ASSUMED_UP)
    show(f"{found} Open {out / 'index.html'}")
    return 1 if any(one.error for one in found.results) else 0
