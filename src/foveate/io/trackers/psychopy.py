"""What is particular to the log of psychopy_tobii_controller."""

import re
from typing import Literal

import polars as pl

from foveate.io.trackers.build_recording import transformed
from foveate.io.trackers.raw_recording import RawRecording

WindowUnits = Literal["pix", "norm", "height"]
SIGN = re.compile(r"^Session Start\s*\nTimeStamp\t", re.MULTILINE)
# No position in degrees, centimetres or fractions of a window is this large.
_ONLY_PIXELS = 100


def as_one_table(text: str) -> str:
    """Each session's events moved into a last column of the samples' table."""
    lines, tabs = text.split("\n"), ""
    in_events = False
    for n, line in enumerate(lines):
        if line.startswith("TimeStamp\tGaze"):
            lines[n] = line.rstrip().removesuffix("\tEvent") + "\tEvent"
            tabs, in_events = "\t" * lines[n].count("\t"), False
        elif line.startswith(("TimeStamp\tEvent", "Session ")):
            lines[n], in_events = "", line.startswith("TimeStamp")
        elif in_events:
            time, _, event = line.partition("\t")
            lines[n] = time + tabs + " ".join(event.split())
    return "\n".join(lines)


def place_on_screen(
    parts: RawRecording, units: WindowUnits | None, screen_px: tuple[int, int] | None
) -> None:
    """From window units, centred and y up, to screen pixels, where the units are known."""
    reach = parts.samples.select(pl.col("left_x").fill_null(pl.col("right_x")).abs().quantile(0.9))
    if units is None and (reach.item() or 0) > _ONLY_PIXELS:
        units = "pix"
        parts.notices.append("Positions were taken to be in pixels, from their size.")
    if units and (size := parts.screen.size_px or screen_px):
        width, height = size
        across, down = {"pix": (1, 1), "norm": (width / 2, height / 2)}.get(units, (height, height))
        parts.samples = transformed(parts.samples, (across, -down), (width / 2, height / 2))
        parts.frame = "screen_px"
