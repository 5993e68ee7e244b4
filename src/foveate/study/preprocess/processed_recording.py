"""What reading one tracker's file takes and gives, in plain values that workers can send."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from foveate.core.display import Box
from foveate.core.recording import Frame
from foveate.core.viewer_kinds import ViewerKind
from foveate.gaze.quality import Quality
from foveate.study.settings import DisplaySettings, Settings
from foveate.study.stimuli import PlacedStimulus

MESSAGE_KEYS = "onset_message", "offset_message", "calibration_message", "validation_message"


@dataclass(frozen=True)
class RecordingJob:
    path: Path
    settings: Settings
    pictures: Mapping[str, Path] | None
    """None outside a study: every trial is then kept, in the file's own coordinates."""
    boxes: Mapping[str, Box] = field(default_factory=dict)
    traces: int = 0
    """How many trials keep their samples, to be drawn."""
    overrules_screen: bool = False
    """The geometry was given for this run, and replaces even what `foveate record` wrote."""


@dataclass
class ProcessedTrial:
    """One showing of one picture."""

    subject: str | None
    trial: str
    stimulus: str | None
    named: str | None
    """The picture as the recording has it."""
    onset_ms: float | None
    onset_from: str | None
    duration_ms: float | None
    left_out: str | None
    shown: PlacedStimulus | None = None
    box: Box | None = None
    placed_by: str | None = None
    quality: Quality = field(default_factory=lambda: Quality(math.nan, math.nan, math.nan))
    validation_error_deg: float | None = None
    alias: str | None = None
    """The entry of `rename` that gave the picture."""
    lacks_start_times: bool = False
    is_recalibrated: bool = False
    drift_deg: float | None = None
    rating: str | None = None
    fixations: pl.DataFrame = field(default_factory=pl.DataFrame)
    """index, x, y, duration_ms and start_ms, in the pixels of `shown` if there is one."""
    samples: pl.DataFrame | None = None
    """time_ms, x and y, likewise."""


@dataclass(frozen=True)
class ProcessedRecording:
    path: Path
    identity: str
    format: str
    frame: Frame
    rate_hz: float | None
    display: DisplaySettings
    method: str
    viewers: ViewerKind | None
    samples: int
    trials: list[ProcessedTrial]
    other_sources: Mapping[str, int]
    notices: list[str]
    messages_found: list[str]
    """The keys of MESSAGE_KEYS whose text is in one of its messages."""
