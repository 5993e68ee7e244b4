"""From one tracker's file to its trials and fixations."""

import math
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import polars as pl

from foveate.core.display import DESKTOP, Point, stimulus_box
from foveate.core.errors import FoveateError, InputError, explain
from foveate.core.recording import Recording
from foveate.gaze.calibration import Correction, drift_shift_px
from foveate.gaze.fixations import detect_fixations
from foveate.gaze.quality import measure_quality
from foveate.io.image import read_size
from foveate.io.name_matching import Names
from foveate.io.recording import NotARecordingError, read_recording
from foveate.io.trackers.build_recording import transformed
from foveate.study.fixation_table import SHORTEST_LATENCY_MS
from foveate.study.preprocess.calibrations import Calibrations
from foveate.study.preprocess.processed_recording import (
    MESSAGE_KEYS,
    ProcessedRecording,
    ProcessedTrial,
    RecordingJob,
)
from foveate.study.preprocess.trial_stimuli import Presentation, match_presentations, other_sources
from foveate.study.settings import DisplaySettings, FixationSettings, Method
from foveate.study.stimuli import PlacedStimulus

NO_SCREEN = "the screen's size is unknown. Give width_px and height_px under [display]"
LEFT_OUT_VARIABLE = "left_out"
"""An experiment leaves a trial out by noting the reason in a variable of this name."""
RATING_VARIABLE = "rating"
"""The viewer's answer to a picture, which becomes a condition."""
# No eye leaves the cross for a picture within 50 ms of its onset.
CROSS_WINDOW_MS = (-100, 50)
_CONTEXT_MS = 2000
_TRACE_LEAD_MS, _TRACE_MS = 200, 20_000
_FIXATION = ["start_ms", "end_ms", "duration_ms", "x", "y"]


def read_file(job: RecordingJob) -> ProcessedRecording | InputError:
    """A failure is returned, so that it costs no other file."""
    try:
        return _Reader(job).read()
    except InputError as error:
        # A new one, whose traceback does not hold on to the file's content.
        return type(error)(error.path, error.reason)
    except Exception as error:
        return InputError(job.path, explain(error, job.path))


def _open(job: RecordingJob) -> Recording:
    chosen = job.settings.recordings
    options = chosen.model_dump(include={"onset_message", "offset_message", "window_units"})
    options["screen_px"] = job.settings.display.screen_px
    if not chosen.columns.names_gaze:
        return read_recording(job.path, columns=chosen.columns, **options)
    try:
        recording = read_recording(job.path, **options)
        if recording.format != "table":
            return recording
    except InputError as error:
        if isinstance(error, NotARecordingError) and job.path.suffix == ".json":
            raise
    return read_recording(job.path, columns=chosen.columns, **options)


class _Reader:
    def __init__(self, job: RecordingJob) -> None:
        self._job, self._chosen = job, job.settings.recordings
        self._recording = rec = _open(job)
        rec.require_scorable()
        self._notices = list(rec.notices)
        self._display = self._merged_display()
        self._screen = self._display.screen_px or (DESKTOP.width_px, DESKTOP.height_px)
        self._px_per_deg = self._display.viewing(self._screen, "centred").px_per_deg
        self._calibrations = Calibrations(rec, self._chosen, self._px_per_deg)
        self._method: Method | Literal["pointer"] = self._chosen.method
        if not len(rec.samples):
            self._method = "tracker"
        elif self._method == "default" and (rec.viewers or job.settings.viewers) == "mouse":
            self._method = "pointer"
        self._is_on_stimulus = rec.frame.startswith("stimulus")

    def read(self) -> ProcessedRecording:
        rec, names = self._recording, Names(self._job.pictures or ())
        if self._method == "tracker" and not len(rec.fixations):
            raise InputError(rec.path, "the tracker left no fixations in it. Use another method.")
        showings = [
            showing
            for showing in match_presentations(rec, names, self._chosen)
            if showing["stimulus"] or showing["trial"] not in self._calibrations.trials
        ]
        samples = rec.samples.select("trial", "time_ms", "x", "y")
        frames = samples, rec.fixations_of_one_eye.select("trial", *_FIXATION)
        by_trial = [frame.partition_by("trial", as_dict=True) for frame in frames]
        marked, ratings = (
            dict(rec.variables.filter(name=name).select("trial", "value").rows())
            for name in (LEFT_OUT_VARIABLE, RATING_VARIABLE)
        )
        counts, seen = Counter(showing["trial"] for showing in showings), Counter[int]()
        trials, traces = [], self._job.traces
        for showing in showings:
            number = showing["trial"]
            seen[number] += 1
            label = f"{number + 1}-{seen[number]}" if counts[number] > 1 else f"{number + 1}"
            trials.append(trial := self._trial(showing, label, marked.get(number)))
            trial.rating = ratings.get(number)
            if trial.left_out:
                continue
            gaze, found = (
                parts.get((number,), whole.clear())
                for parts, whole in zip(by_trial, frames, strict=True)
            )
            if counts[number] > 1:
                gaze = _during(gaze, showing, _CONTEXT_MS)
            self._measure(trial, showing, gaze, found, keep_samples=traces > 0)
            traces -= 1
        is_unmatched = self._job.pictures and not any(showing["picture"] for showing in showings)
        return ProcessedRecording(
            rec.path, rec.identity or _fingerprint(rec), rec.format, rec.frame, rec.rate_hz,
            self._display, self._method, rec.viewers, len(samples), trials,
            other_sources(rec, names) if is_unmatched else {},
            list(dict.fromkeys(self._notices + self._calibrations.notices)),
            [key for key in MESSAGE_KEYS if self._has_message(getattr(self._chosen, key))],
        )  # fmt: skip

    def _has_message(self, text: str | None) -> bool:
        said = self._recording.messages["text"].str.to_lowercase()
        return bool(text and said.str.contains(text.lower(), literal=True).any())

    def _merged_display(self) -> DisplaySettings:
        """What study.toml says of the screen, completed by the recording.

        In a study, what `foveate record` wrote stands: [display] may since have changed.
        """
        stated, own = self._job.settings.display, self._recording.screen
        keeps_own = self._job.pictures is not None and not self._job.overrules_screen
        if keeps_own and self._recording.format.startswith("foveate") and own.px_per_deg:
            width, height = own.size_px or (None, None)
            recorded = (
                DisplaySettings.of(own.display)
                if own.display
                else DisplaySettings(width_px=width, height_px=height, px_per_deg=own.px_per_deg)
            )
            given = DisplaySettings.of(stated.geometry) if stated.geometry else stated
            if given == recorded:
                return stated
            if not stated.is_assumed and (own.display or given.px_per_deg != own.px_per_deg):
                self._notices.append(
                    f"It was recorded with {own}, which is used in place of {stated}. If the "
                    "recorded values were a mistake, run `foveate record` with its --subject and "
                    "--correct-display."
                )
            return recorded
        if stated.screen_px and own.size_px and own.size_px != stated.screen_px:
            size = f"{own.size_px[0]}×{own.size_px[1]}"
            if not (stated.is_assumed or own.px_per_deg):
                raise InputError(
                    self._job.path,
                    f"its screen is {size} pixels, so the geometry given for "
                    f"{stated.screen_px[0]}×{stated.screen_px[1]} cannot be used for it. Correct "
                    "[display], or keep each screen's recordings in a study of their own.",
                )
            self._notices.append(f"Its screen is {size}, so [display] was not used.")
            stated = DisplaySettings()
        if stated.geometry:
            return stated
        if own.display and not stated.px_per_deg:
            return DisplaySettings.of(own.display)
        width, height = own.size_px or (None, None)
        scale = stated.px_per_deg or (own.px_per_deg and round(own.px_per_deg, 1))
        return DisplaySettings(width_px=width, height_px=height, px_per_deg=scale)

    def _trial(self, showing: Presentation, label: str, marked: str | None) -> ProcessedTrial:
        onset_ms, offset_ms = showing["onset_ms"], showing["offset_ms"]
        trial = ProcessedTrial(
            self._recording.trials["subject"][showing["trial"]], label, showing["picture"],
            showing["stimulus"], onset_ms, showing["onset_from"],
            None if None in (onset_ms, offset_ms) else offset_ms - onset_ms,
            f"the recording says: {marked}" if marked else None,
            placed_by="recording" if showing["anchor"] else None, alias=showing["alias"],
        )  # fmt: skip
        if self._job.pictures is None:
            trial.stimulus = trial.named
            return trial
        trial.left_out = trial.left_out or showing["left_out"]
        if trial.stimulus and not trial.left_out:
            try:
                self._place(trial, showing, self._job.pictures[trial.stimulus])
            except FoveateError as error:
                trial.left_out = error.reason if isinstance(error, InputError) else str(error)
        return trial

    def _place(self, trial: ProcessedTrial, showing: Presentation, path: Path) -> None:
        screen, settings = self._display.screen_px, self._job.settings
        if not (screen or self._is_on_stimulus):
            raise FoveateError(NO_SCREEN)
        size = read_size(path)
        stated = self._job.boxes.get(showing["picture"]) or settings.stimuli.placement
        own = self._recording.placement(showing, size) if self._chosen.own_placement else None
        # Gaze that is already on the stimulus needs a placement only for its angles.
        usual = "fitted" if self._is_on_stimulus and not self._display.preset else None
        placement = (
            (own or stated or usual) if screen else "scrolled" if stated == "scrolled" else None
        )
        changes = {
            "display": self._display,
            "fixations": FixationSettings(
                coordinates="stimulus" if self._is_on_stimulus else "screen"
            ),
            "stimuli": settings.stimuli.model_copy(update={"placement": placement}),
        }
        trial.shown = PlacedStimulus.place(
            path, size, None, settings.model_copy(update=changes), path
        )
        trial.box = None if self._is_on_stimulus else trial.shown.frame
        trial.placed_by = "recording" if own else "study" if stated else None
        if screen and own and stated:
            first, second = (stimulus_box(size, screen, one) for one in (own, stated))
            if not np.allclose(first, second, atol=1):
                self._notices.append(
                    "It places pictures otherwise than the study does, and was followed. To "
                    "follow the study, put own_placement = false under [recordings]."
                )

    def _measure(
        self,
        trial: ProcessedTrial,
        showing: Presentation,
        gaze: pl.DataFrame,
        found: pl.DataFrame,
        keep_samples: bool,
    ) -> None:
        """Correct the gaze, find its fixations, and put both on the stimulus and its clock."""
        onset_ms, shown = trial.onset_ms or 0, trial.shown
        geometry, scale, cross = self._pixels(shown)
        moment = showing["trial"], onset_ms
        gaze, found = (_moved(frame, scale) for frame in (gaze, found))
        if correction := self._calibrations.correction(moment):
            trial.is_recalibrated = True
            gaze, found = (_corrected(frame, correction) for frame in (gaze, found))
        if self._chosen.drift_correction:
            early_ms, late_ms = (onset_ms + end for end in CROSS_WINDOW_MS)
            on_cross = (
                gaze.filter(pl.col("time_ms").is_between(early_ms, late_ms))
                if len(gaze)
                else found.filter(pl.col("start_ms") <= late_ms, pl.col("end_ms") >= onset_ms)
            )
            if shift := drift_shift_px(on_cross["x"], on_cross["y"], cross, **geometry):
                px_per_deg = geometry.get("px_per_deg") or self._px_per_deg
                trial.drift_deg = math.hypot(*shift) / px_per_deg
                gaze, found = (_moved(frame, shift=shift) for frame in (gaze, found))
        if self._method != "tracker":
            columns = gaze["time_ms"], gaze["x"], gaze["y"]
            found = detect_fixations(*columns, **geometry, method=self._method)

        seen = _during(gaze, showing)
        accuracy_deg, trial.validation_error_deg = self._calibrations.errors_deg(moment)
        quality = measure_quality(seen["time_ms"], seen["x"], seen["y"], **geometry)
        trial.quality = replace(
            quality,
            data_loss=1.0 if len(self._recording.samples) and not len(seen) else quality.data_loss,
            accuracy_deg=math.nan if accuracy_deg is None else accuracy_deg,
        )

        left, top, width, height = shown.frame if shown else (0, 0, *scale)
        across, down = shown.size if shown else (1, 1)
        zoom = across / width, down / height
        back = zoom, (-left * zoom[0], -top * zoom[1])
        trial.lacks_start_times = found["start_ms"].count() < len(found)
        trial.fixations = _moved(self._while_shown(found, showing), *back)
        if keep_samples:
            time_ms = pl.col("time_ms") - onset_ms
            last_ms = min(trial.duration_ms or _TRACE_MS, _TRACE_MS)
            kept = gaze.filter(time_ms.is_between(-_TRACE_LEAD_MS, last_ms))
            trial.samples = _moved(kept.select(time_ms, "x", "y"), *back)

    def _pixels(self, shown: PlacedStimulus | None) -> tuple[dict[str, Any], Point, Point]:
        """The geometry to work in, what turns the file's unit into its pixels, and the cross."""
        is_fraction = self._recording.frame.endswith("fraction")
        if shown and self._is_on_stimulus:
            viewing = shown.viewing
            scale = shown.size if is_fraction else (1, 1)
            return {"px_per_deg": viewing.px_per_deg}, scale, viewing.start
        display, (width, height) = self._display.geometry, self._screen
        return (
            {"display": display} if display else {"px_per_deg": self._px_per_deg},
            self._screen if is_fraction else (1, 1),
            self._job.settings.stimuli.start or (width / 2, height / 2),
        )

    def _while_shown(self, found: pl.DataFrame, showing: Presentation) -> pl.DataFrame:
        """Fixations numbered and timed from the onset, and ended at the offset."""
        onset_ms = showing["onset_ms"] or 0
        offset_ms = math.inf if showing["offset_ms"] is None else showing["offset_ms"]
        start, duration = pl.col("start_ms"), pl.col("duration_ms")
        period_ms = 1000 / (self._recording.rate_hz or 1000)
        # A fixation that is under way when the recording begins did not start then.
        lag_ms = 15 + period_ms if len(self._recording.samples) else SHORTEST_LATENCY_MS
        opening_ms = (self._recording.trials["start_ms"][showing["trial"]] or 0) + lag_ms
        # Without start times, that is known of the first, which the cross held.
        is_first = (pl.int_range(pl.len()) == 0) & (
            self._job.settings.checks.start_cross is not False
        )
        is_history = ((start < onset_ms) | (start < opening_ms)).fill_null(is_first)
        is_during = ((pl.col("end_ms") >= onset_ms) & (start < offset_ms)).fill_null(True)
        return found.filter(is_during).select(
            (pl.int_range(pl.len()) - is_history.sum()).alias("index"),
            "x",
            "y",
            pl.when(pl.col("end_ms") > offset_ms)
            .then(offset_ms - start)
            .otherwise(duration)
            .alias("duration_ms"),
            start - onset_ms,
        )


def _during(gaze: pl.DataFrame, showing: Presentation, margin_ms: float = 0) -> pl.DataFrame:
    if None in (showing["onset_ms"], showing["offset_ms"]):
        return gaze
    ends = showing["onset_ms"] - margin_ms, showing["offset_ms"] + margin_ms
    return gaze.filter(pl.col("time_ms").is_between(*ends))


def _moved(frame: pl.DataFrame, scale: Point = (1, 1), shift: Point = (0, 0)) -> pl.DataFrame:
    return frame if (*scale, *shift) == (1, 1, 0, 0) else transformed(frame, scale, shift)


def _corrected(frame: pl.DataFrame, correction: Correction) -> pl.DataFrame:
    x, y = (pl.Series(axis, nan_to_null=True) for axis in correction(frame["x"], frame["y"]))
    return frame.with_columns(x=x, y=y)


def _fingerprint(recording: Recording) -> str:
    """For a file with no identity of its own: equal for equal gaze from the same subjects."""
    gaze = recording.samples if len(recording.samples) else recording.fixations
    subjects = recording.trials["subject"].unique(maintain_order=True).to_list()
    return f"{subjects} {len(gaze)} {gaze.hash_rows().bitwise_xor()!r}"
