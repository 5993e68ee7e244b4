"""Options that several commands take, and numbers as people type them."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

from cyclopts import Parameter, validators

from foveate.core.errors import UsageError

if TYPE_CHECKING:
    from foveate.core.display import Display
    from foveate.core.view_sets import ViewSet
    from foveate.study.camera_file import CameraFile

Count = Annotated[int, Parameter(validator=validators.Number(gte=1))]
Workers = Annotated[
    int | None,
    Parameter(
        help="Files worked on at once; one per core by default.", validator=validators.Number(gte=1)
    ),
]
Cluster = Annotated[
    str | None,
    Parameter(help="Run on the Dask scheduler at this address, such as tcp://host:8786."),
]
Up = Annotated[
    str | None,
    Parameter(
        help="A mesh's upward axis: x, y (the default), z, -x, -y or -z.", allow_leading_hyphen=True
    ),
]
ASSUMED_UP = "Assumed: Y is up. If a mesh lies on its side in the pictures, run again with --up z."
ViewsOption = Annotated[
    Sequence[str],
    Parameter(
        help="How a mesh is shown: turntable (the default), around, a cameras.json, or "
        "AZIMUTH,ELEVATION in degrees. Repeat the angles for more cameras.",
        negative="",
        allow_leading_hyphen=True,
        show_default=False,
    ),
]
Repeated = Parameter(negative="", allow_leading_hyphen=False, show_default=False)
Seed = Annotated[
    int, Parameter(help="Fixes everything random.", validator=validators.Number(gte=0))
]


def numbers(typed: str, option: str, example: str, count: int | None = None) -> list[float]:
    """Numbers apart by commas, spaces or an x; or by semicolons, with decimal commas."""
    text = typed.strip(" ()[]")
    parts = text.replace(",", ".").split(";") if ";" in text else re.split(r"[,xX×\s]+", text)
    try:
        values = [float(part) for part in parts]
    except ValueError:
        values = []
    if not values or len(values) != (count or len(values)) or not all(map(math.isfinite, values)):
        raise UsageError(f"{option} takes numbers like {example}, not {typed!r}.")
    return values


def views_from(typed: Sequence[str]) -> "ViewSet | CameraFile | None":
    from foveate.core.view_sets import standard_name

    if not typed:
        return None
    first = typed[0]
    if len(typed) == 1 and standard_name(first):
        return cast("ViewSet", standard_name(first))
    if len(typed) == 1 and first.lower().endswith(".json"):
        from foveate.study.camera_file import read_cameras

        return read_cameras(Path(first))
    example = "30,10 (azimuth, elevation), or else just one of turntable, around and cameras.json"
    angles = [numbers(each.replace("°", ""), "--views", example, 2) for each in typed]
    return [(azimuth, elevation) for azimuth, elevation in angles]


def display_from(typed: str) -> "Display":
    from foveate.core.display import Display

    if typed.strip().isalpha():
        return Display.preset(typed.strip())
    example = "1920x1080,53x30,65 (pixels, centimetres, distance)"
    width_px, height_px, *centimetres = numbers(typed, "--display", example, 5)
    return Display(
        round(width_px), round(height_px), centimetres[0], centimetres[1], centimetres[2]
    )
