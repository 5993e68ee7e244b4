"""What is particular to Gazepoint's exports and to its Open Gaze stream."""

import re

import polars as pl

from foveate.core.errors import InputError
from foveate.io.table import Table
from foveate.io.trackers.raw_recording import RawRecording, period_ms

STREAM_SIGN = re.compile(r'^<(?:REC|ACK|CAL) \w+="', re.MULTILINE)
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')


def attributes(element: str) -> dict[str, str]:
    return dict(_ATTRIBUTE.findall(element))


def stream_as_table(text: str) -> str:
    """The whole REC elements of a stream, as tab-separated text."""
    records = [attributes(found) for found in re.findall(r"<REC ([^<>]*)/>", text)]
    return (
        pl.DataFrame(records, infer_schema_length=None).write_csv(separator="\t") if records else ""
    )


def finish(parts: RawRecording, rows: Table, text: str) -> None:
    if "(" in rows.headers["time"]:
        parts.identity = f"Gazepoint {rows.headers['time']}"
    if parts.messages.height:
        parts.messages = parts.messages.filter(pl.col("text") != "0")
    if rows.has("counter") and len(rows) > 1:
        steps = rows.numbers("time").diff() / rows.numbers("counter").diff()
        step_s = steps.filter(steps.is_finite() & (steps > 0)).median()
        parts.rate_hz = round(1 / step_s, 1) if isinstance(step_s, float) else None
    # The fixations export has the same header, but only the last sample of each fixation.
    is_sparse = len(parts.fixations) == len(rows) and period_ms(parts.samples["time_ms"]) > 50
    if is_sparse or not any(map(rows.has, ("x", "left_x", "right_x"))):
        if not rows.has("fixation"):
            raise InputError(
                rows.path,
                "this Gazepoint file has neither BPOGX nor FPOGID. Export it again with those, or "
                "name its time, x and y columns.",
            )
        parts.samples = parts.blinks = pl.DataFrame()
        first_ms = parts.fixations.group_by("trial").agg(first_ms=pl.min("start_ms"))
        parts.trials = parts.trials.join(first_ms, "trial", "left", maintain_order="left")
        parts.trials = parts.trials.with_columns(start_ms=pl.min_horizontal("start_ms", "first_ms"))
        if parts.showings.height:
            # Each medium's clock starts when it appears.
            parts.showings = parts.showings.with_columns(onset_ms=0.0)
            parts.trials = parts.trials.with_columns(pl.col("start_ms").clip(upper_bound=0))
