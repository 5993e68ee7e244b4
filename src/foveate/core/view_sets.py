"""The ways that a mesh can be shown: on a turntable, from all around, or through cameras."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, Literal

import numpy as np

from foveate.core.errors import UsageError
from foveate.core.mesh import Mesh
from foveate.core.view import Camera

Angles = tuple[float, float]
"""Azimuth and elevation in degrees, for `Camera.framing`."""
StandardViews = Literal["turntable", "around"]
ViewSet = StandardViews | Camera | Angles | Sequence[Camera | Angles]

STANDARD_PX = 336
STANDARD_DEG = 13
"""The side of a standard view, and the size at which they are taken to be seen."""
MAX_CAMERAS = 1000
_FILL = 0.9
_RING_DEG = math.degrees(math.asin(1 / 3))
STANDARD_VIEWS: dict[str, list[Angles]] = {
    "turntable": [(azimuth, 5) for azimuth in range(0, 360, 30)],
    # Each stands for about a twentieth of the sphere.
    "around": [
        *((60 * n + 30 * (side < 0), side * _RING_DEG) for side in (1, -1) for n in range(6)),
        *((90 * n + 45 * (side > 0), side * 55) for side in (1, -1) for n in range(4)),
    ],
}


def standard_name(views: object) -> str | None:
    """The standard views that `views` names, however it is typed."""
    name = views.strip().lower() if isinstance(views, str) else None
    return name if name in STANDARD_VIEWS else None


def cameras_for(mesh: Mesh, views: ViewSet) -> list[Camera]:
    if standard := standard_name(views):
        return [
            Camera.framing(mesh, *angles, width=STANDARD_PX, height=STANDARD_PX, fill=_FILL)
            for angles in STANDARD_VIEWS[standard]
        ]
    listed: Any = views.tolist() if isinstance(views, np.ndarray) else views
    listed = [listed] if isinstance(listed, Camera) or _are_angles(listed) else listed
    if not (
        isinstance(listed, Sequence)
        and listed
        and all(isinstance(each, Camera) or _are_angles(each) for each in listed)
    ):
        raise UsageError(
            'views is "turntable", "around", a Camera, an (azimuth_deg, elevation_deg) pair, or '
            f"a list of cameras or pairs, not {views!r:.80}."
        )
    if len(listed) > MAX_CAMERAS:
        raise UsageError(f"There are {len(listed):,} cameras, and the limit is {MAX_CAMERAS:,}.")
    return [each if isinstance(each, Camera) else Camera.framing(mesh, *each) for each in listed]


def _are_angles(item: object) -> bool:
    is_pair = isinstance(item, Sequence) and len(item) == 2
    return is_pair and all(isinstance(angle, Real) for angle in item)  # type: ignore[attr-defined]
