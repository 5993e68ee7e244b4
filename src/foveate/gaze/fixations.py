"""From samples of gaze to fixations."""

import math
from typing import Literal, get_args

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from foveate.core.arrays import Bools, Floats, Ints
from foveate.core.display import Display
from foveate.core.errors import UsageError
from foveate.core.sample_spacing import sample_period_ms
from foveate.gaze.adaptive_detector import DetectorSettings, find_spans, mean_positions
from foveate.gaze.angles import directions_deg, screen_viewing, separation_deg
from foveate.gaze.samples import as_series

Method = Literal["default", "kim", "kubota", "pointer"]

KIM_DEG_S, KIM_RADIUS_PX, KIM_SHORTEST_MS = 15, 15, 133
KUBOTA_DEG_S = 22
POINTER_RADIUS_DEG, POINTER_SHORTEST_MS = 1, 100
# No tracker samples faster than 20 kHz, so a shorter step means that the times are in seconds.
SHORTEST_PERIOD_MS = 0.05
LONGEST_PERIOD_MS = 400


def detect_fixations(
    time_ms: ArrayLike,
    x: ArrayLike,
    y: ArrayLike,
    *,
    px_per_deg: float | None = None,
    display: Display | None = None,
    method: Method = "default",
) -> pl.DataFrame:
    """Find the fixations in samples of gaze. None spans a blink, a pause or a restart of the clock.

    Parameters
    ----------
    time_ms
        Each sample's time.
    x, y
        The gaze in screen pixels, with NaN or null where it was lost.
    px_per_deg, display
        Screen pixels in one degree, or the screen. Give one of them.
    method
        "default" adapts to the rate and the noise. "kim" is the rule of Kim et al. (2010), Mesh
        saliency and human eye fixations; "kubota" that of Kubota et al. (2012), Incorporating
        visual field characteristics into a saliency map. Both were made for clean 60 Hz data.
        "pointer" is for a mouse, which glides where an eye would jump.

    Returns
    -------
    polars.DataFrame
        A row per fixation: `start_ms` and `end_ms` (the first and last sample), `duration_ms`
        (which includes the last sample's period), and the mean `x` and `y`.

    Examples
    --------
    >>> time_ms, x = np.arange(0, 800, 4), np.repeat([300, 700], 100)
    >>> fv.detect_fixations(time_ms, x, np.full(200, 400), px_per_deg=35)["x"].to_list()
    [300.0, 700.0]
    """
    if method not in get_args(Method):
        raise UsageError(f"method is one of {', '.join(get_args(Method))}, not {method!r}.")
    time, x, y = as_series(time_ms=time_ms, x=x, y=y)
    gaze_deg = directions_deg(x, y, screen_viewing(px_per_deg, display))
    period_ms = sample_period_ms(time)
    if len(time) < 3:
        spans: Ints = np.empty((0, 2), np.int32)
    elif not SHORTEST_PERIOD_MS < period_ms < LONGEST_PERIOD_MS:
        raise UsageError(
            f"Samples are {period_ms:.3g} ms apart, which fits no eye tracker. "
            "time_ms must rise, in milliseconds."
        )
    elif method == "default":
        spans = find_spans(time, gaze_deg, period_ms, DetectorSettings())
    elif method == "kim":
        spans, x, y = _kim(time, x, y, gaze_deg, period_ms)
    elif method == "pointer":
        spans = _rests(time, gaze_deg, period_ms)
    else:
        slow, stretch = _slow_samples(time, gaze_deg, period_ms, KUBOTA_DEG_S)
        spans = _spans(slow, (np.diff(slow) == 1) & (np.diff(stretch) == 0))
    start_ms, end_ms = time[spans[:, 0]], time[spans[:, 1]]
    columns = start_ms, end_ms, end_ms - start_ms + period_ms, *mean_positions(x, y, spans)
    return pl.DataFrame(
        list(map(pl.Series, ("start_ms", "end_ms", "duration_ms", "x", "y"), columns))
    )


def _kim(
    time: Floats, x: Floats, y: Floats, gaze_deg: Floats, period_ms: float
) -> tuple[Ints, Floats, Floats]:
    """Drop fast samples, join neighbours that are close, and drop brief fixations."""
    slow, stretch = _slow_samples(time, gaze_deg, period_ms, KIM_DEG_S)
    close = np.hypot(np.diff(x[slow]), np.diff(y[slow])) <= KIM_RADIUS_PX
    spans = _spans(slow, close & (np.diff(stretch) == 0))
    # Eight samples at 60 Hz must pass even when their stamps are rounded to whole milliseconds.
    duration_ms = np.round(time[spans[:, 1]] - time[spans[:, 0]] + period_ms)
    slow_x = np.full(len(x), np.nan)
    slow_x[slow] = x[slow]
    return spans[duration_ms >= KIM_SHORTEST_MS], slow_x, y


def _rests(time: Floats, gaze_deg: Floats, period_ms: float) -> Ints:
    """Each stay that lasts long enough, and near enough to where it began."""
    points, spans, first = gaze_deg.tolist(), [], 0
    is_later = [*(np.diff(time) >= 0), False]
    for n in range(len(time)):
        if not (is_later[n] and math.dist(points[n + 1], points[first]) <= POINTER_RADIUS_DEG):
            if n > first and round(time[n] - time[first] + period_ms) >= POINTER_SHORTEST_MS:
                spans.append((first, n))
            first = n + 1
    return np.array(spans, np.int64).reshape(-1, 2)


def _slow_samples(
    time: Floats, gaze_deg: Floats, period_ms: float, limit_deg_s: float
) -> tuple[Ints, Ints]:
    """The samples reached no faster than the limit, and the unbroken stretch that each is in."""
    step_ms = np.diff(time)
    with np.errstate(invalid="ignore"):
        step_deg = separation_deg(gaze_deg[1:], gaze_deg[:-1])
    unbroken = np.isfinite(step_deg) & (step_ms >= 0) & (step_ms < 2.5 * period_ms)
    gentle = unbroken & (step_deg <= limit_deg_s / 1000 * np.where(step_ms, step_ms, period_ms))
    begins = np.r_[True, ~unbroken]
    # The first sample of a stretch is judged by the step that leaves it.
    slow = np.flatnonzero(np.where(begins, np.r_[gentle, False], np.r_[False, gentle]))
    return slow, np.cumsum(begins)[slow]


def _spans(samples: Ints, joined_to_next: Bools) -> Ints:
    if not len(samples):
        return np.empty((0, 2), np.int64)
    firsts, lasts = np.r_[True, ~joined_to_next], np.r_[~joined_to_next, True]
    return np.column_stack([samples[firsts], samples[lasts]])
