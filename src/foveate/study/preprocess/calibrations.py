"""Gaze on known targets: the second calibration and the accuracy that hold for each trial."""

import re
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import polars as pl

from foveate.core.arrays import Floats
from foveate.core.errors import FoveateError
from foveate.core.recording import Recording
from foveate.gaze.calibration import Correction, fit_correction, validate
from foveate.study.settings import RecordingSettings

# A target this long after the one before belongs to another round.
_PAUSE_MS = 60_000
Moment = tuple[int, float]
"""A trial and a time, since clocks may restart."""


@dataclass(frozen=True)
class ValidationResult:
    """What is known of the calibration from a moment on."""

    since: Moment
    correction: Correction | None = None
    errors_deg: Floats | None = None
    """At each point of the validation; NaN where the eye was not seen."""


class Calibrations:
    def __init__(self, recording: Recording, chosen: RecordingSettings, px_per_deg: float) -> None:
        self.notices: list[str] = []
        self._checks = recording.checks.drop_nulls("error_deg")
        self.trials: set[int] = set()
        """Those in which targets were shown."""
        self._states = [ValidationResult((-2, 0))]
        is_on_screen = recording.frame == "screen_px" and len(recording.samples)
        for kind, moments, gaze, targets in _target_runs(recording, chosen) if is_on_screen else []:
            since = moments[-1]
            self.trials.update(trial for trial, _ in moments)
            correction = self._states[-1].correction
            if kind == "validation":
                gaze = np.column_stack(correction(*gaze.T)) if correction else gaze
                errors_deg = validate(gaze, targets).error_px / px_per_deg
                self._states.append(ValidationResult(since, correction, errors_deg))
            elif chosen.second_calibration:
                try:
                    self._states.append(ValidationResult(since, fit_correction(gaze, targets)))
                except FoveateError:
                    self._states.append(ValidationResult(since))
                    self.notices.append("A second calibration had too little gaze to be used.")

    def correction(self, moment: Moment) -> Correction | None:
        return self._state(moment).correction

    def errors_deg(self, moment: Moment) -> tuple[float | None, float | None]:
        """The mean error at the latest check, and the worst at the latest validation."""
        state = self._state(moment)
        if (errors := state.errors_deg) is not None:
            seen = errors[np.isfinite(errors)]
            worst = float(np.nan_to_num(errors, nan=np.inf).max())
            return float(seen.mean()) if len(seen) else None, worst
        if state.correction or not len(self._checks):
            return None, None
        latest = pl.col("error_deg").filter(pl.col("time_ms") == pl.col("time_ms").max())
        before = self._checks.filter(pl.col("time_ms") <= moment[1])
        return (
            before.select(latest.mean()).item(),
            before.filter(kind="validation").select(latest.max()).item(),
        )

    def _state(self, moment: Moment) -> ValidationResult:
        return next(state for state in reversed(self._states) if state.since <= moment)


def _target_runs(
    recording: Recording, chosen: RecordingSettings
) -> list[tuple[str, tuple[Moment, ...], Floats, Floats]]:
    """Each run of targets of one kind: their moments, and a row of gaze and target per sample."""
    kinds = {
        chosen.calibration_message.lower(): "calibration",
        chosen.validation_message.lower(): "validation",
    }
    number = r"[\s,;]+(-?\d+(?:\.\d*)?)"
    pattern = re.compile(rf"({'|'.join(map(re.escape, kinds))})(?:{number}{number})?\s*")
    messages = recording.messages.select(
        "trial", "time_ms", pl.col("text").str.to_lowercase(),
        after=pl.col("trial").forward_fill().fill_null(-1),
    ).filter(pl.col("text").str.contains_any(list(kinds)))  # fmt: skip
    early_ms, late_ms = chosen.target_window_ms
    points, run, last_ms = [], 0, -np.inf
    for trial, time_ms, text, after in messages.iter_rows():
        if not (found := pattern.fullmatch(text)):
            continue
        run += not found[2] or time_ms - last_ms > _PAUSE_MS
        last_ms = time_ms
        if found[2]:
            during = pl.col("time_ms").is_between(time_ms + early_ms, time_ms + late_ms)
            samples = recording.samples.filter(during, pl.col("trial").eq_missing(trial))
            # A row of NaN keeps a target that has no samples.
            gaze = np.vstack([samples.select("x", "y").to_numpy(), [np.nan, np.nan]])
            target = np.broadcast_to([float(found[2]), float(found[3])], gaze.shape)
            points.append(((kinds[found[1]], run), (after, time_ms), gaze, target))
    rounds = []
    for (kind, _), group in groupby(points, key=lambda point: point[0]):
        _, moments, gazes, targets = zip(*group, strict=True)
        rounds.append((kind, moments, np.vstack(gazes), np.vstack(targets)))
    return rounds
