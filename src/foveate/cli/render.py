"""foveate render"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from foveate.cli.console import say, show
from foveate.cli.options import Repeated, Workers, display_from, numbers
from foveate.core.errors import UsageError

PerMesh = Parameter(negative="", allow_leading_hyphen=True)


def render(
    meshes: Annotated[list[Path], Repeated],
    /,
    *,
    out: Path,
    up: Annotated[Sequence[str], PerMesh] = ("y",),
    azimuth_deg: Annotated[Sequence[float], PerMesh] = (0,),
    elevation_deg: Annotated[Sequence[float], PerMesh] = (0,),
    best_view: Annotated[bool, Parameter(negative="")] = False,
    model: str | None = None,
    turns_deg: Annotated[str, Parameter(allow_leading_hyphen=True)] = "-30,-15,0,15,30",
    inverted: bool = True,
    lighting: Literal["occlusion", "diffuse", "specular"] = "occlusion",
    relief: float = 0,
    coloured: Annotated[bool, Parameter(negative="")] = False,
    display: str = "kim",
    workers: Workers = None,
) -> int:
    """Turn meshes into a study's stimuli: by default, Kim's ten views of each.

    Parameters
    ----------
    meshes
        Mesh files, or folders of them.
    out
        The new study's folder.
    up
        The upward axis: x, y, z, -x, -y or -z. Give it once, or once for each mesh.
    azimuth_deg
        The first view: 0 is the front and 90 from the right. Once, or once for each mesh.
    elevation_deg
        How far above the horizon the camera is. Once, or once for each mesh.
    best_view
        Start from the view that shows the most attention, in place of those angles.
    model
        The model that chooses the best view: deep by default, or lee for the paper's.
    turns_deg
        The views, as turns from the first.
    inverted
        Also show every view upside down.
    lighting
        Ambient occlusion, as Kim et al. chose, or one of the two that they compared it with.
    relief
        From 0 to 1: add light from one side to occlusion, which shows convex parts as flat.
    coloured
        Show the file's colours and textures.
    display
        The screen, which sets the pictures' size: kim, kubota, desktop, or pixels, centimetres
        and distance, as in 1920x1080,53x30,65.
    """
    from foveate.workflows.default_models import chosen_models
    from foveate.workflows.render import render_study

    if model and not best_view:
        raise UsageError("--model chooses the best view, so it needs --best-view.")
    study = render_study(
        meshes, out, up=up, azimuth_deg=azimuth_deg, elevation_deg=elevation_deg,
        turns_deg=numbers(turns_deg, "--turns-deg", "-30,0,30"), inverted=inverted,
        lighting=lighting, relief=relief, coloured=coloured, display=display_from(display),
        best_view_by=chosen_models(model or None)[1][1] if best_view else None, workers=workers,
    )  # fmt: skip
    say(*map(str, study.failures))
    if study.rows:
        show(
            f"{study} into {out}. Check the screen in study.toml, then run: "
            f"foveate record {out} --subject s01\nOr add gaze, and run: foveate score {out}"
        )
    return 1 if study.failures else 0
