"""Any table of time, x and y."""

from dataclasses import dataclass, replace
from typing import Literal

import polars as pl

from foveate.core.errors import UsageError
from foveate.core.recording import Frame
from foveate.io.table import Table
from foveate.io.trackers.raw_recording import MS_PER_UNIT, RawRecording
from foveate.io.trackers.tabular import Format

_FRAMES = ("screen_px", "screen_fraction", "stimulus_px", "stimulus_fraction")
USUAL = {
    "time": [
        f"{name} {unit}" for unit in (*MS_PER_UNIT, "") for name in ("time", "timestamp", "t")
    ],
    **{axis: [axis, f"{axis} px", f"gaze {axis}", f"gaze {axis} px"] for axis in "xy"},
    "trial": ["trial", "trial id", "trial index"],
    "stimulus": ["stimulus", "image"],
    "subject": ["subject", "participant", "subject id", "participant id", "subject number"],
    "valid": ["valid"],
}


@dataclass(frozen=True)
class GazeColumns:
    """The headers of a table of samples. One that is not given is looked for by its usual names.

    Parameters
    ----------
    time, x, y, trial, stimulus, subject
        Each column's header.
    valid
        The header of a column in which 0, false, no or invalid marks lost gaze.
    time_unit
        "s", "ms", "us" or "ns". By default the header's, or else the one that gives a plausible
        rate.
    frame
        "screen_px", "screen_fraction", "stimulus_px" or "stimulus_fraction". By default screen
        pixels, or fractions of the screen if the values are that small.

    Examples
    --------
    >>> import polars as pl
    >>> pl.DataFrame({"Zeit": np.arange(100) / 50, "gx": 512, "gy": 384}).write_csv("gaze.csv")
    >>> columns = fv.GazeColumns(time="Zeit", x="gx", y="gy", time_unit="s")
    >>> round(fv.read_recording("gaze.csv", columns=columns).rate_hz)
    50
    """

    time: str | None = None
    x: str | None = None
    y: str | None = None
    trial: str | None = None
    stimulus: str | None = None
    subject: str | None = None
    valid: str | None = None
    time_unit: Literal["s", "ms", "us", "ns"] | None = None
    frame: Frame | None = None

    def __post_init__(self) -> None:
        if self.time_unit not in (None, *MS_PER_UNIT):
            raise UsageError(f"time_unit is s, ms, us or ns, not {self.time_unit!r}.")
        if self.frame not in (None, *_FRAMES):
            raise UsageError(f"frame is one of {', '.join(_FRAMES)}, not {self.frame!r}.")

    @property
    def names_gaze(self) -> bool:
        """Otherwise it says only whose trial a row belongs to, which serves any tracker's table."""
        return replace(self, trial=None, stimulus=None, subject=None) != GazeColumns()

    def added_to(self, form: Format) -> Format:
        given = {"label": self.trial, "stimulus": self.stimulus, "subject": self.subject}
        named = {role: [header] for role, header in given.items() if header}
        optional = {role: headers for role, headers in form.optional.items() if role not in named}
        return replace(form, required={**form.required, **named}, optional=optional)

    def as_format(self) -> Format:
        required, optional = {}, {}
        for name, usual in USUAL.items():
            role, given = "label" if name == "trial" else name, getattr(self, name)
            if given or name in ("time", "x", "y"):
                required[role] = [given] if given else usual
            else:
                optional[role] = usual
        invalid = pl.col("valid").str.to_lowercase().is_in(["0", "0.0", "false", "no", "invalid"])
        return Format(
            "table",
            required,
            optional,
            self.frame or "screen_px",
            units={"time": self.time_unit} if self.time_unit else {},
            is_lost={"": invalid},
            clock_restarts=True,
            is_export=False,
            finish=None if self.frame else _notice_fractions,
        )


def _notice_fractions(parts: RawRecording, rows: Table, text: str) -> None:
    reach = parts.samples.select(pl.max_horizontal(pl.col("x", "y").abs()).quantile(0.9)).item()
    if reach is not None and reach < 1.5:
        parts.frame = "screen_fraction"
        parts.notices.append("Positions were taken to be fractions of the screen, from their size.")
