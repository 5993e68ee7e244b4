"""What an eye tracker recorded, in one shape for every tracker."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import polars as pl

from foveate.core.display import Display, Placement
from foveate.core.errors import InputError, UsageError
from foveate.core.viewer_kinds import ViewerKind

Frame = Literal[
    "screen_px", "screen_fraction", "stimulus_px", "stimulus_fraction", "window", "camera", "head"
]
"""What x and y are measured in. The first four have their origin at the top left, y down."""

Schema = dict[str, type[pl.DataType]]


def _floats(names: str) -> Schema:
    return dict.fromkeys(names.split(), pl.Float64)


SAMPLES: Schema = {"trial": pl.Int32, **_floats("time_ms x y")}
BLINKS: Schema = {"trial": pl.Int32, "eye": pl.String, **_floats("start_ms end_ms")}
FIXATIONS: Schema = {**BLINKS, **_floats("duration_ms x y")}
MESSAGES: Schema = {"trial": pl.Int32, "time_ms": pl.Float64, "text": pl.String}
VARIABLES: Schema = {"trial": pl.Int32, "name": pl.String, "value": pl.String}
TRIALS: Schema = {
    "trial": pl.Int32,
    "subject": pl.String,
    "label": pl.String,
    **_floats("start_ms end_ms"),
}
SHOWINGS: Schema = {
    "trial": pl.Int32,
    "stimulus": pl.String,
    **_floats("onset_ms offset_ms"),
    "onset_from": pl.String,
    "anchor": pl.String,
    **_floats("x y width height"),
}
CHECKS: Schema = {
    "time_ms": pl.Float64,
    "kind": pl.String,
    "eye": pl.String,
    **_floats("target_x target_y dx dy error_deg"),
}

_NOT_ON_A_STIMULUS = {
    "camera": "its gaze is in the frame of a head-worn camera, which moves over the stimulus. Map "
    "it onto the stimulus in the tracker's software (a surface or reference image), "
    "and export that.",
    "head": "its gaze is relative to the head or the eye camera, not in screen pixels. "
    "Convert the EDF file again with gaze output (edf2asc -sg).",
    "window": "its gaze is in PsychoPy window units, which the file does not name. "
    'Give window_units as "pix", "norm" or "height".',
}


@dataclass(frozen=True)
class RecordedScreen:
    """What the file says of the screen; None where it is silent."""

    size_px: tuple[int, int] | None = None
    size_cm: tuple[float, float] | None = None
    distance_cm: float | None = None
    stated_px_per_deg: float | None = None

    @property
    def display(self) -> Display | None:
        if self.size_px and self.size_cm and self.distance_cm:
            # Trackers fill these in with whatever was last typed into them.
            with suppress(UsageError):
                return Display(*self.size_px, *self.size_cm, self.distance_cm)
        return None

    @property
    def px_per_deg(self) -> float | None:
        return self.display.px_per_deg if self.display else self.stated_px_per_deg

    def __str__(self) -> str:
        text = "a {}×{} screen".format(*self.size_px) if self.size_px else "a screen"
        if self.size_cm and self.distance_cm:
            width, height = self.size_cm
            return f"{text} of {width:.4g}×{height:.4g} cm, seen from {self.distance_cm:g} cm"
        if self.stated_px_per_deg:
            return f"{text} with {self.stated_px_per_deg:g} pixels per degree"
        return f"{text} of unknown size"


@dataclass(frozen=True, eq=False)
class Recording:
    """One file of eye tracking. Times are the file's own, which may restart with each trial.

    `trial` in each frame is a row number of `trials`, or null between trials.

    Examples
    --------
    >>> import polars as pl
    >>> pl.DataFrame({"time_ms": range(0, 400, 4), "x": 512, "y": 384}).write_csv("gaze.csv")
    >>> fv.read_recording("gaze.csv").samples.columns
    ['trial', 'time_ms', 'x', 'y']
    """

    path: Path
    format: str
    frame: Frame
    rate_hz: float | None
    screen: RecordedScreen
    samples: pl.DataFrame
    """A row per sample: trial, time_ms, and x, y of both eyes together, null if lost or blinking.
    Then, where the file has them, left_x, left_y, right_x, right_y and pupil sizes."""
    fixations: pl.DataFrame
    """The tracker's own: trial, eye (left, right or both), start_ms, end_ms, duration_ms, x, y."""
    blinks: pl.DataFrame
    """The tracker's own: trial, eye, start_ms, end_ms."""
    trials: pl.DataFrame
    """trial, subject, label, start_ms, end_ms; and stimulus, onset_ms of its longest showing."""
    showings: pl.DataFrame
    """At least a row per trial: stimulus (as the file names it, or null), onset_ms, offset_ms,
    onset_from (the evidence; null if the trial's start was assumed) and what `placement` needs."""
    messages: pl.DataFrame
    """trial, time_ms, text."""
    variables: pl.DataFrame
    """What the experiment noted of each trial: trial, name, value."""
    checks: pl.DataFrame
    """Gaze on known targets: time_ms, kind (validation or drift), eye, target_x, target_y, the
    miss dx, dy, and error_deg."""
    identity: str | None
    """Equal for files exported from one recording; None where the file gives no way to tell."""
    notices: tuple[str, ...]
    """What the user should be told: truncation, and anything assumed."""
    viewers: ViewerKind | None = None
    """Where the file says whose gaze it holds."""

    def require_scorable(self) -> None:
        """Refuse gaze that cannot be placed on a stimulus."""
        if self.frame in _NOT_ON_A_STIMULUS:
            raise InputError(self.path, _NOT_ON_A_STIMULUS[self.frame])

    @property
    def fixations_of_one_eye(self) -> pl.DataFrame:
        """`fixations` with none counted twice: per trial, those of the eye seen longest."""
        seen_ms = pl.col("duration_ms").fill_null(1).sum().over("trial", "eye")
        best = pl.col("eye").sort_by("seen_ms", "eye").last().over("trial")
        frame = self.fixations.with_columns(seen_ms=seen_ms)
        return frame.filter(pl.col("eye") == best).drop("seen_ms")

    def placement(self, showing: dict[str, Any], size_px: tuple[int, int]) -> Placement | None:
        """Where a row of `showings` put a picture of this size, or None if the file is silent."""
        if showing["anchor"] in (None, "stretched"):
            return "stretched" if showing["anchor"] else None
        width, height = showing["width"] or size_px[0], showing["height"] or size_px[1]
        back = 0.5 if showing["anchor"] == "centre" else 0
        return showing["x"] - back * width, showing["y"] - back * height, width, height

    def _repr_html_(self) -> str:
        from foveate.plot.notebook import recording_html

        return recording_html(self)

    def __repr__(self) -> str:
        return (
            f"<Recording {self.path.name}: {self.format}, {len(self.samples):,} samples, "
            f"{len(self.fixations):,} fixations, {len(self.trials):,} trials>"
        )
