"""Agreement in where two sets of points lie, after Privitera and Stark (2000)."""

from foveate.core.arrays import Floats
from foveate.core.display import ViewingGeometry

SAME_PLACE_DEG = 2


def position_agreement(a: Floats, b: Floats, viewing: ViewingGeometry) -> float:
    """The share of each set's points that have one of the other's within 2°, averaged."""
    if not (len(a) and len(b)):
        return 0.0
    is_near = viewing.angle_deg((a[:, :1], a[:, 1:]), b[:, 0], b[:, 1]) <= SAME_PLACE_DEG
    return float(is_near.any(axis=0).mean() + is_near.any(axis=1).mean()) / 2
