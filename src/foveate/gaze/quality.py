"""Precision, accuracy and data loss, as in Holmqvist, Nyström and Mulvey (2012), Eye tracker data
quality: what it is and how to measure it."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from foveate.core.arrays import Floats
from foveate.core.display import Display, Point, ViewingGeometry
from foveate.core.sample_spacing import sample_period_ms
from foveate.gaze.angles import directions_deg, screen_viewing, separation_deg
from foveate.gaze.samples import as_series

# Short enough that most windows lie within one fixation, so their median ignores saccades.
WINDOW_MS = 100


@dataclass(frozen=True)
class Quality:
    """Of one stretch of gaze. NaN is unknown."""

    data_loss: float
    """The share of samples that are lost, blinks included, or missing from the series."""
    precision_rms_deg: float
    """The root mean square step from sample to sample while the eye is still."""
    precision_sd_deg: float
    """The standard deviation of position while the eye is still, both axes together."""
    accuracy_deg: float = math.nan
    """The distance from the median gaze to the target."""


@dataclass(frozen=True)
class Exclusion:
    """Limits beyond which a trial or a viewer is left out. None is no limit."""

    max_data_loss: float | None = None
    max_precision_rms_deg: float | None = None
    max_accuracy_deg: float | None = None

    def reasons(self, quality: Quality) -> list[str]:
        """Each limit that is broken, in words. What is unknown breaks none."""
        rules = [
            ("data loss", "{:.1%}", quality.data_loss, self.max_data_loss),
            ("noise", "{:.2f}°", quality.precision_rms_deg, self.max_precision_rms_deg),
            ("calibration error", "{:.2f}°", quality.accuracy_deg, self.max_accuracy_deg),
        ]
        return [
            f"{name} of {style.format(value)} is above {style.format(limit)}"
            for name, style, value, limit in rules
            if limit is not None and value > limit
        ]


def measure_quality(
    time_ms: ArrayLike,
    x: ArrayLike,
    y: ArrayLike,
    *,
    px_per_deg: float | None = None,
    display: Display | None = None,
    target: Point | None = None,
) -> Quality:
    """The quality of one trial's gaze, in screen pixels. It needs no detected fixations.

    Give `target` if the viewer was looking at a known point throughout.
    """
    time, x, y = as_series(time_ms=time_ms, x=x, y=y)
    viewing = screen_viewing(px_per_deg, display)
    seen = np.isfinite(x + y)
    period_ms = sample_period_ms(time)
    if not (period_ms and seen.any()):
        return Quality(float(1 - seen.mean()) if len(seen) else math.nan, math.nan, math.nan)
    # Some trackers write no row for a lost sample. Steps just over a period are only jitter.
    periods = np.diff(time) / period_ms
    expected = len(time) + np.round(periods[periods > 2.5] - 1).sum()
    precision = _precision_deg(directions_deg(x, y, viewing), max(round(WINDOW_MS / period_ms), 3))
    accuracy = _accuracy_deg(x[seen], y[seen], target, viewing) if target else math.nan
    return Quality(float(1 - seen.sum() / expected), *precision, accuracy)


def _precision_deg(gaze_deg: Floats, window: int) -> tuple[float, float]:
    windows = gaze_deg[: len(gaze_deg) // window * window].reshape(-1, window, 3)
    windows = windows[np.isfinite(windows).all(axis=(1, 2))]
    if not len(windows):
        return math.nan, math.nan
    steps = separation_deg(windows[:, 1:], windows[:, :-1])
    variance = windows.var(axis=1, ddof=1, dtype=float).sum(axis=1)
    return math.sqrt(np.median((steps**2).mean(axis=1))), math.sqrt(np.median(variance))


def _accuracy_deg(x: Floats, y: Floats, target: Point, viewing: ViewingGeometry) -> float:
    return float(viewing.angle_deg(target, np.array(np.median(x)), np.array(np.median(y))))
