"""Whether there is gaze enough to show a picture, and to keep its trial."""

import numpy as np

from foveate.core.arrays import Floats
from foveate.record.pause import CHECK_THE_EYES, Pause
from foveate.record.screen_layout import ScreenLayout

RECENT_MS = 500
# Before the second calibration, gaze at the screen's edge may fall this share of it outside.
_MARGIN = 0.1
# A sample stands for the time until the next, but for no more than a slow tracker's period.
_LONGEST_PERIOD_MS = 200
# A pointer that stays this near its start makes no fixation but the one on the cross.
_STILL_DEG = 1
_USE_THE_MOUSE = "Keep the pointer on this screen, and move it to whatever you want to see clearly."


def data_loss(samples: Floats, start_ms: float, end_ms: float) -> float:
    """The share of this time with no gaze on the screen. A sample is a time, x and y."""
    times_ms, seen = samples[:, 0], _is_seen(samples)
    if end_ms <= start_ms or not (seen & (times_ms >= start_ms) & (times_ms <= end_ms)).any():
        return 1
    until_ms = np.minimum(np.r_[times_ms[1:], np.inf], times_ms + _LONGEST_PERIOD_MS)
    held_ms = until_ms.clip(start_ms, end_ms) - times_ms.clip(start_ms, end_ms)
    return float(1 - held_ms[seen].sum() / (end_ms - start_ms))


def is_tracking(samples: Floats, max_data_loss: float) -> bool:
    """Whether gaze is on the screen at the last sample, and has mostly been so of late."""
    if not _is_seen(samples[-1:]).any():
        return False
    first_ms, last_ms = samples[[0, -1], 0]
    return data_loss(samples, max(first_ms, last_ms - RECENT_MS), last_ms) <= max_data_loss


def not_tracking(is_mouse: bool, when: str = "") -> Pause:
    if is_mouse:
        return Pause(f"the pointer was off the screen{when}", _USE_THE_MOUSE)
    return Pause(f"the tracker saw no eyes on the screen{when}", CHECK_THE_EYES)


def require_movement(samples: Floats, start_ms: float, end_ms: float, layout: ScreenLayout) -> None:
    during = (samples[:, 0] >= start_ms) & (samples[:, 0] <= end_ms)
    points = samples[during & _is_seen(samples), 1:] * layout.size_px
    if np.hypot(*(points - points[0]).T).max() < _STILL_DEG * layout.px_per_deg:
        raise Pause("the mouse was not moved during the picture", _USE_THE_MOUSE)


def _is_seen(samples: Floats) -> np.ndarray:
    points = samples[:, 1:]
    # Many trackers write (0, 0) for a lost eye.
    return np.asarray((np.abs(points - 0.5) <= 0.5 + _MARGIN).all(axis=1) & points.any(axis=1))
