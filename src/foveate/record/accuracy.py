"""Validating a calibration while the viewer waits, as `score` later will from the file."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.display import Point
from foveate.gaze.calibration import fit_correction, validate
from foveate.record.pause import CHECK_THE_EYES, Pause
from foveate.record.screen_layout import ScreenLayout
from foveate.study.settings import Settings

Look = tuple[float, float, float]
"""When a target was last looked at, and its x and y."""


@dataclass(frozen=True)
class TargetError:
    target: Point
    gaze: Point | None
    error_deg: float | None
    passed: bool


def target_errors(
    samples: Floats,
    calibration: Sequence[Look],
    validation: Sequence[Look],
    layout: ScreenLayout,
    settings: Settings,
) -> list[TargetError]:
    """How far the corrected gaze fell from each validation target. An unseen one fails."""
    series = samples * (1, *layout.size_px)
    early_ms, late_ms = settings.recordings.target_window_ms

    def during(look: Look) -> tuple[Floats, Floats]:
        since_ms = series[:, 0] - look[0]
        gaze = np.vstack([series[(since_ms >= early_ms) & (since_ms <= late_ms), 1:], [np.nan] * 2])
        return gaze, np.broadcast_to(look[1:], gaze.shape)

    correction = None
    if calibration and settings.recordings.second_calibration:
        gazes, targets = zip(*map(during, calibration), strict=True)
        unseen = sum(not np.isfinite(gaze).all(axis=1).any() for gaze in gazes)
        # Only a validation can show that a correction from fewer points is good enough.
        if unseen > (len(gazes) - 2 if validation else 0):
            cause = f"the tracker saw no eyes at {unseen} of the {len(gazes)} calibration points"
            raise Pause(cause, CHECK_THE_EYES)
        correction = fit_correction(np.vstack(gazes), np.vstack(targets))
    found = []
    tolerance_px = settings.protocol.tolerance_deg * layout.px_per_deg
    for look in validation:
        gaze, target = during(look)
        gaze = np.column_stack(correction(*gaze.T)) if correction else gaze
        result = validate(gaze, target, tolerance_px=tolerance_px)
        if np.isnan(error_px := float(result.error_px[0])):
            found.append(TargetError(look[1:], None, None, False))
        else:
            x, y = np.nanmedian(gaze, axis=0).tolist()
            found.append(TargetError(look[1:], (x, y), error_px / layout.px_per_deg, result.passed))
    return found
