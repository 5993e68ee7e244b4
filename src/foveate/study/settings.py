"""study.toml: the screen, how stimuli sat on it, and how to read the gaze."""

import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, ValidationError, field_validator, model_validator

from foveate.core.display import (
    DESKTOP,
    PLACEMENTS,
    PRESETS,
    Display,
    Fitting,
    Placement,
    ViewingGeometry,
    require_possible_scale,
    stimulus_box,
)
from foveate.core.errors import InputError
from foveate.core.viewer_kinds import ViewerKind
from foveate.io.table import DecimalMark
from foveate.io.text import read_text
from foveate.io.trackers.sample_table import GazeColumns
from foveate.study.protocol import ProtocolSettings
from foveate.study.settings_section import Positive, Section, Share, Texts, Word, as_word, folded

FORMAT_VERSION = 1
Method = Literal["default", "kim", "kubota", "tracker"]


class DisplaySettings(Section):
    """Either a whole geometry, or `px_per_deg` with or without the screen's size in pixels."""

    preset: Annotated[Literal["desktop", "laptop", "phone", "kubota", "kim"], Word] | None = None
    width_px: int | None = Field(default=None, gt=0)
    height_px: int | None = Field(default=None, gt=0)
    width_cm: Positive | None = None
    height_cm: Positive | None = None
    distance_cm: Positive | None = None
    px_per_deg: Positive | None = None

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.px_per_deg and (self.preset or self.width_cm or self.height_cm or self.distance_cm):
            raise ValueError("give px_per_deg or the screen's geometry, not both")
        needed = ["width_px", "height_px"] if self.width_px or self.height_px else []
        if self.width_cm or self.height_cm or self.distance_cm:
            needed = ["width_px", "height_px", "width_cm", "distance_cm"]
        if not self.preset and (missing := [key for key in needed if getattr(self, key) is None]):
            raise ValueError(f"{' and '.join(missing)} must be given too")
        # Making the screen refuses a geometry that nobody could have.
        if (screen := self.screen_px) and self.px_per_deg:
            require_possible_scale(screen, self.px_per_deg)
        return self

    @classmethod
    def of(cls, display: Display) -> "DisplaySettings":
        return cls(**{key: value for key, value in vars(display).items() if key != "placement"})

    @property
    def geometry(self) -> Display | None:
        given = self.model_dump(exclude_none=True, exclude={"preset", "px_per_deg"})
        if self.preset:
            return replace(PRESETS[self.preset], **given)
        if not self.distance_cm:
            return None
        square_pixels = given["width_cm"] * given["height_px"] / given["width_px"]
        return Display(**{"height_cm": square_pixels} | given)

    @property
    def screen_px(self) -> tuple[int, int] | None:
        screen = self.geometry or self
        return (screen.width_px, screen.height_px) if screen.width_px and screen.height_px else None

    @property
    def is_assumed(self) -> bool:
        return not (self.px_per_deg or self.geometry)

    def viewing(self, size: tuple[int, int], placement: Placement) -> ViewingGeometry:
        if geometry := self.geometry:
            return geometry.place(*size, placement)
        if not self.screen_px:
            assumed = DESKTOP.place(*size, "scrolled" if placement == "scrolled" else "fitted")
            if not self.px_per_deg:
                return assumed
            require_possible_scale(size, self.px_per_deg)
            return replace(assumed, px_per_deg_xy=(self.px_per_deg,) * 2, ahead=None)
        width, height = self.screen_px
        desktop = replace(
            DESKTOP, width_px=width, height_px=height, height_cm=DESKTOP.width_cm * height / width
        )
        assumed = desktop.place(*size, placement)
        if not self.px_per_deg:
            return assumed
        _, _, *shown = stimulus_box(size, self.screen_px, placement)
        across, down = (self.px_per_deg * own / on for own, on in zip(size, shown, strict=True))
        return replace(assumed, px_per_deg_xy=(across, down), ahead=None)

    def __str__(self) -> str:
        if geometry := self.geometry:
            return geometry.screen
        if self.px_per_deg:
            return f"{self.px_per_deg:g} pixels per degree"
        return f"an assumed desktop screen, {DESKTOP.width_cm} cm wide at {DESKTOP.distance_cm} cm"


class StimuliSettings(Section):
    folder: str = "stimuli"
    placement: Placement | None = None
    start: tuple[float, float] | None = None
    """Where the eye was at onset, in the fixations' coordinates; the screen's centre by default."""

    @field_validator("placement", mode="before")
    @classmethod
    def _placement(cls, typed: Any) -> Any:
        is_box = isinstance(typed, list | tuple) and len(typed) == 4
        if is_box and all(isinstance(n, int | float) for n in typed) and min(typed[2:]) > 0:
            return typed
        if as_word(typed) not in get_args(Fitting):
            raise ValueError(f"it is {PLACEMENTS}")
        return as_word(typed)


class FixationSettings(Section):
    file: str = "fixations.csv"
    coordinates: Annotated[Literal["stimulus", "screen"], Word] | None = None
    origin: Annotated[Literal["top-left", "bottom-left", "centre"], Word] = "top-left"
    """With an origin at the bottom or the centre, y points up."""
    units: Annotated[Literal["px", "normalised"], Word] = "px"
    time_units: Annotated[Literal["ms", "s"], Word] = "ms"


class ColumnSettings(Section):
    """The headers in the fixations file, where they are not among the usual ones."""

    stimulus: str | None = None
    subject: str | None = None
    trial: str | None = None
    index: str | None = None
    x: str | None = None
    y: str | None = None
    duration_ms: str | None = None
    start_ms: str | None = None


def _gaze_columns(typed: Any) -> Any:
    if not isinstance(typed, dict):
        return typed
    given = folded(typed, vars(GazeColumns()))
    return given | {key: as_word(given[key]) for key in ("time_unit", "frame") if key in given}


class RecordingSettings(Section):
    folder: str | None = None
    files: Texts = ()
    method: Annotated[Method, Word] = "default"
    subject_from: Annotated[Literal["recording", "file", "file prefix", "folder"], Word] | None = (
        None
    )
    stimulus_from: str | None = None
    shown: Texts = ()
    rename: dict[str, str] = Field(default_factory=dict)
    own_placement: bool = True
    onset_message: str | None = None
    offset_message: str | None = None
    window_units: Annotated[Literal["pix", "norm", "height"], Word] | None = None
    second_calibration: bool = True
    calibration_message: str = Field(default="calibration_point", min_length=1)
    validation_message: str = Field(default="validation_point", min_length=1)
    target_window_ms: tuple[float, float] = (-200, 0)
    drift_correction: bool = False
    columns: Annotated[GazeColumns, BeforeValidator(_gaze_columns)] = GazeColumns()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.shown and self.stimulus_from:
            raise ValueError("give shown or stimulus_from, not both")
        if self.target_window_ms[0] >= self.target_window_ms[1]:
            raise ValueError("target_window_ms is a start and a later end, such as [-200, 0]")
        return self


class ExcludeSettings(Section):
    subjects: Texts = ()
    max_data_loss: Share | None = None
    max_precision_rms_deg: Positive | None = None
    max_accuracy_deg: Positive | None = None
    max_validation_error_deg: Positive | None = None
    max_excluded_trials: Share = 1
    """A viewer is left out altogether if a greater share of their trials is."""


class CheckSettings(Section):
    """False says that the gaze really is as odd as it looks."""

    off_centre: bool = True
    repeated_position: bool = True
    start_cross: bool | None = None
    """Whether each viewing's first fixation is the one on the cross; by default the gaze tells."""


class Settings(Section):
    format_version: int = FORMAT_VERSION
    title: str | None = None
    viewers: Annotated[ViewerKind, Word] = "people"
    decimal_mark: DecimalMark | None = None
    source: str | None = None
    """Another folder that holds stimuli.csv, areas.csv or cameras.json, where this one has none."""
    display: DisplaySettings = DisplaySettings()
    stimuli: StimuliSettings = StimuliSettings()
    fixations: FixationSettings = FixationSettings()
    columns: ColumnSettings = ColumnSettings()
    recordings: RecordingSettings = RecordingSettings()
    exclude: ExcludeSettings = ExcludeSettings()
    checks: CheckSettings = CheckSettings()
    protocol: ProtocolSettings = ProtocolSettings()

    def file(self, folder: Path, name: str) -> Path:
        """Where the study in `folder` keeps this file."""
        elsewhere = folder / (self.source or "") / name
        return elsewhere if elsewhere.exists() and not (folder / name).exists() else folder / name


def read_settings(path: Path) -> Settings:
    """The file's settings; the defaults if there is no file."""
    if not path.exists():
        return Settings()
    try:
        return checked_settings(tomllib.loads(read_text(path)), path)
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            path,
            f"it is not valid TOML: {error}. Text needs straight quotes, and numbers a decimal "
            "point and no unit.",
        ) from None
    except RecursionError:
        raise InputError(path, "its lists are nested too deeply to be settings.") from None


def checked_settings(typed: dict[str, Any], path: Path) -> Settings:
    version = typed.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(path, "a newer foveate wrote this study. Upgrade foveate to open it.")
    try:
        return Settings.model_validate(typed)
    except ValidationError as error:
        raise InputError(path, " ".join(map(_sentence, error.errors()))) from None


def _sentence(fault: Any) -> str:
    section, *keys = fault["loc"] or [None]
    where = " ".join([f"[{section}]", *map(str, keys[:1])]) + ": " if section else ""
    cause = fault["msg"].removeprefix("Value error, ")
    typed = "" if isinstance(fault["input"], dict) else f", not {fault['input']!r}"
    return f"{where}{cause}{typed}" + ("" if cause.endswith(("?", ".")) else ".")
