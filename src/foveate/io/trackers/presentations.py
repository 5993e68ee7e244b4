"""Which picture was on the screen, when and where, as far as the experiment's messages tell."""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from foveate.core.recording import SHOWINGS
from foveate.io.trackers.raw_recording import from_rows

_SUFFIX = r"\.(?:jpe?g|png|bmp|tiff?|gif|webp)"
_PICTURE = re.compile(rf"(?:^|[,;=\"']|:\s)\s*([^,;=\"']{{1,260}}?{_SUFFIX})\b", re.IGNORECASE)
_IMGLOAD = re.compile(
    r"!V\s+IMGLOAD\s+(FILL|CENTER|TOP_LEFT)\s+(\S.{0,500}?)((?:\s+-?\d+(?:\.\d*)?){0,4})$",
    re.IGNORECASE,
)
_ANCHORS = {"FILL": "stretched", "CENTER": "centre", "TOP_LEFT": "top_left"}
_THING = r"(?<![a-z])(?:image|img|stim(?:ul(?:us|i))?|pic(?:ture)?|scene|photo)[\W_]?"
# Best first: a message that names the stimulus, then the customary general ones.
_ONSETS = (
    rf"{_THING}(?:onset|on|start|shown)(?![a-z])",
    r"^(?:synctime|display[\W_]?on(?:set)?|onset)(?:\s|$)",
)
_OFFSETS = (
    rf"{_THING}(?:offset|off|end|stop)(?![a-z])",
    r"^(?:blank[\W_]?screen|display[\W_]?off|offset|!v clear)(?:\s|$)",
)
# Pictures announced closer together than this are on the screen together.
_TOGETHER_MS = 50


@dataclass(frozen=True)
class OnsetMessages:
    """Text in the messages that mark a stimulus's onset and offset, if not the customary ones."""

    onset: str | None = None
    offset: str | None = None


class Presentation(NamedTuple):
    trial: int
    stimulus: str | None
    onset_ms: float | None
    offset_ms: float | None = None
    onset_from: str | None = None
    anchor: str | None = None
    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None


Message = tuple[float, str]


def find_presentations(
    trials: pl.DataFrame,
    stated: pl.DataFrame,
    messages: pl.DataFrame,
    variables: pl.DataFrame,
    cues: OnsetMessages,
    notices: list[str],
) -> pl.DataFrame:
    """The showings that the file's columns state, else those that its messages imply."""
    onsets = (re.escape(cues.onset),) if cues.onset else _ONSETS
    offsets = (re.escape(cues.offset),) if cues.offset else _OFFSETS
    telling = "(?i)" + "|".join([*onsets, *offsets, _SUFFIX, "imgload"])
    telling = re.sub(r"\(\?<?!\[a-z\]\)", "", telling)  # polars has no look-around
    said = _by_trial(
        messages.filter(pl.col("text").str.contains(telling)).sort("time_ms", maintain_order=True)
    )
    noted = _by_trial(variables.filter(pl.col("value").str.contains(f"(?i){_SUFFIX}$")))
    known = _by_trial(stated)
    rows: list[Presentation] = []
    uncued = 0
    for trial, start_ms, end_ms in trials.select("trial", "start_ms", "end_ms").iter_rows():
        shown = (
            [Presentation(trial, *row) for row in known[trial]]
            or _announced(trial, said[trial], start_ms, end_ms)
            or [Presentation(trial, value, start_ms) for _, value in dict.fromkeys(noted[trial])]
            or [Presentation(trial, None, start_ms)]
        )
        begins = _matching(said[trial], onsets)
        uncued += not begins
        if cues.onset or not known[trial]:
            shown = _with_onsets(shown, begins)
        rows += _with_offsets(shown, _matching(said[trial], offsets), end_ms)
    if cues.onset and uncued:
        notices.append(f"{uncued} of {len(trials)} trials have no message {cues.onset!r}.")
    return from_rows(rows, SHOWINGS)


def _by_trial(frame: pl.DataFrame) -> dict[int, list[Any]]:
    rows = defaultdict(list)
    for trial, *rest in frame.iter_rows():
        rows[trial].append(tuple(rest))
    return rows


def _matching(messages: list[Message], patterns: Sequence[str]) -> list[Message]:
    """The messages that match the first pattern to match any."""
    for pattern in patterns:
        if found := [m for m in messages if re.search(pattern, m[1], re.IGNORECASE)]:
            return found
    return []


def _announced(
    trial: int, messages: list[Message], start_ms: float, end_ms: float
) -> list[Presentation]:
    loaded: list[Presentation] = []
    named: dict[str, Presentation] = {}
    for time_ms, text in messages:
        # A message sent while the tracker was not recording does not time the picture.
        timed = start_ms is not None and start_ms <= time_ms <= end_ms
        onset_ms, evidence = (time_ms, text) if timed else (start_ms, None)
        if load := _IMGLOAD.match(text):
            box = [float(number) for number in load[3].split()]
            anchor = (
                _ANCHORS[load[1].upper()] if len(box) > 1 or load[1].upper() == "FILL" else None
            )
            loaded.append(
                Presentation(trial, load[2].strip('"'), onset_ms, None, evidence, anchor, *box)
            )
        elif not text.startswith(("!V", "var ")) and (name := _PICTURE.search(text)):
            named.setdefault(name[1], Presentation(trial, name[1], onset_ms, None, evidence))
    return loaded or list(named.values())


def _with_onsets(shown: list[Presentation], cues: list[Message]) -> list[Presentation]:
    """Each cue times the pictures announced nearest to it, unless an earlier cue has."""
    timed = list(shown)
    announced_ms = np.array([showing.onset_ms or 0 for showing in shown])
    for time_ms, text in reversed(cues):
        away_ms = np.abs(announced_ms - time_ms)
        for n in np.flatnonzero(away_ms - away_ms.min() < _TOGETHER_MS):
            timed[n] = shown[n]._replace(onset_ms=time_ms, onset_from=text)
    return timed


def _with_offsets(
    shown: list[Presentation], cues: list[Message], end_ms: float | None
) -> list[Presentation]:
    """Each picture stays until a cue, the next picture or the trial's end."""
    onsets = [showing.onset_ms for showing in shown if showing.onset_ms is not None]
    ends = sorted([*(time_ms for time_ms, _ in cues), *onsets, math.inf])
    ended = []
    for showing in shown:
        last_ms = end_ms if showing.offset_ms is None else showing.offset_ms
        if showing.onset_ms is not None and last_ms is not None:
            last_ms = min(last_ms, ends[bisect_left(ends, showing.onset_ms + _TOGETHER_MS)])
        ended.append(showing._replace(offset_ms=last_ms))
    return ended
