"""Opening an eye tracker's file, whatever its format."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import get_args

from foveate.core.errors import InputError, UsageError
from foveate.core.recording import Recording
from foveate.io.table_header import Header, find_columns, header_rows
from foveate.io.text import Blocks, FilePath, as_text
from foveate.io.trackers import bids, formats, foveate_jsonl, gazepoint, jspsych, psychopy, smi
from foveate.io.trackers.build_recording import assemble
from foveate.io.trackers.eyelink_asc import is_asc, read_asc
from foveate.io.trackers.eyelink_edf import MAGIC, read_edf
from foveate.io.trackers.presentations import OnsetMessages
from foveate.io.trackers.raw_recording import CUT_SHORT, NotARecordingError, RawRecording
from foveate.io.trackers.sample_table import GazeColumns
from foveate.io.trackers.tabular import Format, read_tabular

__all__ = ["GazeColumns", "NotARecordingError", "read_recording"]

_HEAD = 2**16
_UNKNOWN = (
    "it holds no gaze in a format that foveate knows (EyeLink, Tobii, SMI, Gazepoint, Pupil Labs, "
    "BIDS, jsPsych, PsychoPy). If it is a table of samples, name its time, x and y columns."
)


def read_recording(
    path: FilePath,
    *,
    columns: GazeColumns | None = None,
    screen_px: tuple[int, int] | None = None,
    onset_message: str | None = None,
    offset_message: str | None = None,
    window_units: psychopy.WindowUnits | None = None,
) -> Recording:
    """Read an eye tracker's export. The format is recognised from the content.

    Parameters
    ----------
    path
        The file.
    columns
        Reads it as a plain table of samples instead, unless it names only the subject, trial or
        stimulus.
    screen_px
        The screen's width and height, for files that do not state them. Fractions of the screen
        then become pixels.
    onset_message, offset_message
        Text in the messages that time the stimulus, where those are not the customary ones.
    window_units
        "pix", "norm" or "height", for a PsychoPy log.

    Returns
    -------
    Recording
        Its `samples`, `fixations`, `trials` and `messages` are polars frames, with times in ms.

    Examples
    --------
    >>> import polars as pl
    >>> pl.DataFrame({"time_ms": range(0, 400, 4), "x": 512, "y": 384}).write_csv("gaze.csv")
    >>> recording = fv.read_recording("gaze.csv")
    >>> len(recording.samples), recording.rate_hz
    (100, 250.0)
    """
    if window_units not in (None, *get_args(psychopy.WindowUnits)):
        raise UsageError(f"window_units is pix, norm or height, not {window_units!r}.")
    if screen_px is not None and not (len(screen_px) == 2 and min(screen_px) > 0):
        raise UsageError(f"screen_px is a width and a height above 0, not {screen_px}.")
    path = Path(path)
    blocks = Blocks(path)
    parts = _read(path, blocks, columns or GazeColumns())
    if parts.frame == "window":
        psychopy.place_on_screen(parts, window_units, screen_px)
    if not blocks.is_whole:
        parts.notices.append(CUT_SHORT)
    if parts.samples.is_empty() and parts.fixations.is_empty():
        raise InputError(path, f"this {parts.format} file has no gaze in it. Export it again.")
    parts.notices = list(dict.fromkeys(parts.notices))
    return assemble(path, parts, screen_px, OnsetMessages(onset_message, offset_message))


def _read(path: Path, blocks: Blocks, columns: GazeColumns) -> RawRecording:
    rest = iter(blocks)
    first = next(rest)
    content = chain([first], rest)
    if first.startswith(MAGIC):
        return read_edf(path, content)
    if not columns.names_gaze and b"\n" in first and is_asc(path, first[:_HEAD]):
        return read_asc(path, content)
    if b"\0\0\0" in first[:1024] or first.startswith(b"\xff\xd8"):
        raise NotARecordingError(path, "it is not text or EDF. Export the gaze as CSV or TSV.")
    text = as_text(path, b"".join(content))
    if not blocks.is_whole:
        text = text[: text.rfind("\n") + 1]
    return _read_text(path, text, columns)


def _read_text(path: Path, text: str, columns: GazeColumns) -> RawRecording:
    head = text[:_HEAD]
    if foveate_jsonl.SIGN.match(head):
        return foveate_jsonl.read_native(path, text)
    if columns.names_gaze:
        form = columns.as_format()
        # Where no header fits, the table reader says which column is missing.
        return _read_table(path, text, [form], columns) or read_tabular(path, text, form)
    if name := bids.NAME.fullmatch(path.name):
        return bids.read_bids(path, text, name)
    if is_asc(path, head.encode()):
        return read_asc(path, [text.encode()])
    if smi.EVENTS_SIGN.search(head):
        return smi.read_events(path, text)
    if gazepoint.STREAM_SIGN.search(head):
        table = gazepoint.stream_as_table(text)
        parts = read_tabular(path, table, formats.GAZEPOINT) if table else RawRecording("Gazepoint")
        parts.notices += [] if text.rstrip().endswith(">") else [CUT_SHORT]
        return parts
    if jspsych.SIGN in (text if head.lstrip().startswith(("[{", "[\n", "[ ", "{")) else head):
        return jspsych.read_jspsych(path, text)
    known = [formats.PSYCHOPY] if psychopy.SIGN.search(head) else formats.FORMATS
    if found := _read_table(path, text, [*known, GazeColumns().as_format()], columns):
        return found
    raise NotARecordingError(path, _UNKNOWN)


def _read_table(
    path: Path, text: str, known: Iterable[Format], columns: GazeColumns
) -> RawRecording | None:
    for header in header_rows(text):
        if _may_be_header(header):
            for form in known:
                if len(find_columns(header.cells, form.required)) == len(form.required):
                    return read_tabular(path, text, columns.added_to(form), header)
    return None


def _may_be_header(row: Header) -> bool:
    return len(row.cells) > 1 and not any(cell.replace(".", "").isdigit() for cell in row.cells[:2])
