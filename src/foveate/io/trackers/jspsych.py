"""WebGazer's gaze in the data of a jsPsych experiment, saved as JSON or CSV."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from foveate.core.errors import InputError
from foveate.core.recording import SHOWINGS, TRIALS, VARIABLES, Schema
from foveate.io.table import parse_table
from foveate.io.trackers.raw_recording import CUT_SHORT, RawRecording, conform, from_rows

SIGN = "webgazer_data"
_SAMPLE: Schema = {"trial": pl.Int32, "time_ms": pl.Float64, "x": pl.Float64, "y": pl.Float64}
_SUBJECT = ("subject", "subject_id", "participant", "participant_id")
_NEXT_TRIAL = re.compile(r"[\s,\[\]]*")
_SOURCE = re.compile(r"""<img\b[^<>]*?\bsrc=["']?([^"'<>]+)""")


def read_jspsych(path: Path, text: str) -> RawRecording:
    parts = RawRecording("jsPsych WebGazer")
    is_json = text.lstrip().startswith(("[", "{"))
    records = _json_trials(text, parts.notices) if is_json else _csv_trials(path, text)
    samples, trials, showings, variables = [], [], [], []
    try:
        gazed = (record for record in records if _unpacked(record.get(SIGN)))
        for trial, record in enumerate(gazed):
            gaze = [(trial, at["t"], at["x"], at["y"]) for at in _unpacked(record[SIGN])]
            subject = next((str(record[key]) for key in _SUBJECT if record.get(key)), None)
            samples += gaze
            trials.append((trial, subject, str(record.get("trial_index", trial)), 0, gaze[-1][1]))
            showings.append(_showing(trial, record))
            variables += [
                (trial, name, str(value))
                for name, value in record.items()
                if isinstance(value, str | int | float) and not name.startswith("webgazer")
            ]
        parts.samples = from_rows(samples, _SAMPLE)
        parts.trials, parts.variables = from_rows(trials, TRIALS), from_rows(variables, VARIABLES)
        parts.showings = conform(pl.DataFrame(showings, infer_schema_length=None), SHOWINGS)
    except InputError:
        raise
    except (
        KeyError,
        TypeError,
        ValueError,
        AttributeError,
        RecursionError,
        pl.exceptions.PolarsError,
    ):
        raise InputError(
            path, f"its {SIGN} is not a list of x, y and t. Save the data as jsPsych gives it."
        ) from None
    return parts


def _unpacked(value: Any) -> Any:
    """CSV, and some servers, hold JSON in strings."""
    return json.loads(value) if isinstance(value, str) and value[:1] in ("[", "{") else value


def _json_trials(text: str, notices: list[str]) -> Iterator[dict[str, Any]]:
    """Trial by trial, so that a file cut short still gives its whole trials."""
    decoder, place = json.JSONDecoder(), 0
    while (gap := _NEXT_TRIAL.match(text, place)) and gap.end() < len(text):
        try:
            record, place = decoder.raw_decode(text, gap.end())
        except json.JSONDecodeError:
            notices.append(CUT_SHORT)
            return
        yield from record["trials"] if isinstance(record.get("trials"), list) else [record]


def _csv_trials(path: Path, text: str) -> Iterator[dict[str, Any]]:
    return parse_table(path, text, {SIGN: [SIGN]}, keep_others=True).cells.iter_rows(named=True)


def _showing(trial: int, record: dict[str, Any]) -> dict[str, Any]:
    stimulus = record.get("stimulus") if isinstance(record.get("stimulus"), str) else None
    if stimulus and "<" in stimulus:
        stimulus = next(iter(_SOURCE.findall(stimulus)), None)
    showing = {"trial": trial, "stimulus": stimulus, "onset_ms": 0.0, "onset_from": "trial start"}
    targets = _unpacked(record.get("webgazer_targets")) or {}
    boxes = list(targets.values() if isinstance(targets, dict) else targets)
    # With several targets there is no telling which is the picture.
    if len(boxes) == 1 and boxes[0].get("width"):
        box = {side: float(boxes[0][side]) for side in ("x", "y", "width", "height")}
        showing |= {"anchor": "top_left", **box}
    return showing
