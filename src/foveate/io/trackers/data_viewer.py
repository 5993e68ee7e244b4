"""What is particular to the fixation reports of EyeLink's Data Viewer."""

from foveate.core.limits import LATEST_FIRST_START_MS
from foveate.io.table import Table
from foveate.io.trackers.raw_recording import RawRecording


def finish(parts: RawRecording, rows: Table, text: str) -> None:
    """Times count from each trial's start, which may be well before its first listed fixation."""
    first_ms = parts.trials["start_ms"].median()
    if isinstance(first_ms, float) and first_ms <= LATEST_FIRST_START_MS:
        parts.trials = parts.trials.with_columns(start_ms=0.0)
        if parts.showings.height:
            parts.showings = parts.showings.with_columns(onset_ms=0.0)
