"""The files that `foveate record` writes: JSON Lines, only ever appended to.

A line is an event (an object) or a sample (an array). A line that a kill cut short is neither.
Every time is in milliseconds on the gaze's clock, and rises through the file.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import polars as pl

from foveate.core.errors import InputError
from foveate.core.phrases import listed
from foveate.core.recording import MESSAGES, SHOWINGS, TRIALS, VARIABLES, RecordedScreen
from foveate.core.viewer_kinds import ViewerKind
from foveate.io.trackers.raw_recording import (
    NotARecordingError,
    RawRecording,
    from_rows,
    interval_of,
)

FORMAT, VERSION, SUFFIX = "foveate recording", 1, ".jsonl"
SIGN = re.compile(rf'\s*{{(?=[^}}]*"format":\s*"{FORMAT}")[^}}]*"version":\s*(\d+)')
UNFINISHED = "the recording stopped during this trial"
Box = tuple[int, int, int, int]


class Sample(NamedTuple):
    """Positions are fractions of the screen from its top left, and None or NaN where lost."""

    time_ms: float
    x: float | None
    y: float | None
    left_x: float | None = None
    left_y: float | None = None
    right_x: float | None = None
    right_y: float | None = None
    left_pupil: float | None = None
    right_pupil: float | None = None


class _Event(msgspec.Struct, tag_field="event", tag=str.lower):
    time_ms: float


class Sitting(_Event):
    """The viewer starts, or carries on after a break."""

    subject: str
    viewers: ViewerKind
    tracker: str
    screen: RecordedScreen
    protocol: dict[str, Any]
    plan: list[str]
    date: str
    foveate: str
    browser: str
    frame_ms: float
    boxes: list[Box] = msgspec.field(default_factory=list)
    """Of each picture in `plan`. Earlier releases did not write this key or those below."""
    cross: tuple[float, float] | None = None
    digests: dict[str, str] = msgspec.field(default_factory=dict)
    """The SHA-256 of each picture's file."""
    is_correction: bool = False
    """Nobody sat down: `screen` replaces a mistaken one, for the whole file."""


class Message(_Event):
    text: str


class Trial(_Event):
    """Written before the picture appears. Its time is that of the cross."""

    number: int
    stimulus: str
    practice: bool
    box: Box


class Onset(_Event):
    pass


class Offset(_Event):
    pass


class Rating(_Event):
    level: int


class Broken(_Event):
    reason: str


Event = Sitting | Message | Trial | Onset | Offset | Rating | Broken
_DECODER = msgspec.json.Decoder(Event, strict=False)


@dataclass
class TrialRecord:
    """What became of a trial."""

    trial: Trial
    sitting: Sitting
    onset_ms: float | None = None
    offset_ms: float | None = None
    broken: Broken | None = None
    rating: int | None = None

    @property
    def is_open(self) -> bool:
        return self.offset_ms is None and self.broken is None

    @property
    def lacks_rating(self) -> bool:
        is_asked = self.offset_ms is not None and self.sitting.protocol.get("rating_levels")
        return bool(is_asked) and self.rating is None

    @property
    def left_out(self) -> str | None:
        if self.offset_ms is None:
            return f"broken, as {self.broken.reason if self.broken else UNFINISHED}"
        return "practice" if self.trial.practice else None


class History:
    """The state that a series of events leads to."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.sitting: Sitting | None = None
        self.screen: RecordedScreen | None = None
        """That of the first trial, or its latest correction."""
        self.outcomes: list[TrialRecord] = []
        self.messages: list[Message] = []
        for event in events:
            self.add(event)

    @property
    def next_number(self) -> int:
        return self.outcomes[-1].trial.number + 1 if self.outcomes else 1

    @property
    def awaits_rating(self) -> bool:
        return bool(self.outcomes) and self.outcomes[-1].lacks_rating

    @property
    def is_complete(self) -> bool:
        if not self.outcomes or self.outcomes[-1].is_open or self.awaits_rating:
            return False
        return self.next_number > len(self.outcomes[-1].sitting.plan)

    def add(self, event: Event) -> None:
        last = self.outcomes[-1] if self.outcomes else None
        match event:
            case Sitting(is_correction=True):
                self.screen = event.screen
            case Sitting():
                self.sitting = event
            case Message():
                self.messages.append(event)
            case Trial() if self.sitting:
                self.screen = self.screen or self.sitting.screen
                self.outcomes.append(TrialRecord(event, self.sitting))
            case Onset() if last and last.onset_ms is None:
                last.onset_ms = event.time_ms
            case Offset() if last and last.is_open and last.onset_ms is not None:
                last.offset_ms = event.time_ms
            case Broken() if last and last.is_open:
                last.broken = event
            case Rating() if last and last.rating is None:
                last.rating = event.level


def first_line() -> bytes:
    return msgspec.json.encode({"format": FORMAT, "version": VERSION}) + b"\n"


def require_own(path: Path, head: str) -> None:
    if not (found := SIGN.match(head)):
        raise InputError(path, "foveate did not record this file. Move it, or use another subject.")
    if int(found[1]) > VERSION:
        raise InputError(path, "a newer foveate recorded it. Upgrade foveate to open it.")


def events_in(path: Path, lines: Iterable[str]) -> Iterator[Event]:
    """A line that was cut short is passed over. A whole one that is no event is an error."""
    for line in lines:
        if line.startswith("{") and not SIGN.match(line):
            try:
                yield _DECODER.decode(line)
            except msgspec.ValidationError as error:
                raise InputError(
                    path, f"the line {line[:50]}… was altered ({error}). Correct or restore it."
                ) from None
            except msgspec.DecodeError:
                continue


def read_native(path: Path, text: str) -> RawRecording:
    require_own(path, text)
    lines = pl.Series("line", [text]).str.split("\n").explode().str.strip_chars()
    history = History(events_in(path, lines.filter(lines.str.starts_with("{"))))
    samples = _samples(lines)
    if not (history.outcomes and len(samples)):
        raise NotARecordingError(path, "it was stopped before the first trial.")
    first = history.outcomes[0].sitting
    screen = history.screen or first.screen
    parts = RawRecording(f"foveate ({first.tracker})", "screen_fraction", screen=screen)
    parts.viewers = None if first.viewers == "people" else first.viewers
    parts.identity = f"foveate {first.subject} {first.date}"
    trials, showings, variables = [], [], []
    messages: list[tuple[int | None, float, str]] = [
        (None, message.time_ms, message.text) for message in history.messages
    ]
    for row, outcome in enumerate(history.outcomes):
        trial, onset_ms = outcome.trial, outcome.onset_ms
        end_ms = outcome.offset_ms or (outcome.broken and outcome.broken.time_ms)
        end_ms = end_ms or max([trial.time_ms, *samples["time_ms"].tail(1)])
        trials.append((row, first.subject, str(trial.number), trial.time_ms, end_ms))
        timing = (end_ms, end_ms, None) if onset_ms is None else (onset_ms, end_ms, "its frame")
        showings.append((row, trial.stimulus, *timing, "top_left", *trial.box))
        messages.append((row, trial.time_ms, "cross"))
        noted = {"left_out": outcome.left_out, "rating": outcome.rating}
        variables += [(row, name, str(value)) for name, value in noted.items() if value]
    parts.trials, parts.showings = from_rows(trials, TRIALS), from_rows(showings, SHOWINGS)
    parts.messages = from_rows(messages, MESSAGES).sort("time_ms", maintain_order=True)
    parts.variables = from_rows(variables, VARIABLES)
    parts.samples = samples.with_columns(trial=interval_of(samples["time_ms"], parts.trials))
    if missing := len(first.plan) - history.outcomes[-1].trial.number:
        parts.notices.append(f"{missing} of its {len(first.plan)} trials have not been shown.")
    scored = [outcome for outcome in history.outcomes if not outcome.left_out]
    if unrated := [outcome.trial.stimulus for outcome in scored if outcome.lacks_rating]:
        parts.notices.append(f"It has no rating of {listed(unrated)}.")
    return parts


def _samples(lines: pl.Series) -> pl.DataFrame:
    whole = lines.filter(lines.str.starts_with("[") & lines.str.ends_with("]"))
    cells = whole.str.strip_chars("[]").str.split_exact(",", len(Sample._fields) - 1)
    samples = cells.struct.rename_fields(Sample._fields).struct.unnest()
    samples = samples.select(pl.all().str.strip_chars().cast(pl.Float64, strict=False))
    unused = [name for name in Sample._fields[3:] if not samples[name].count()]
    return samples.drop(unused).drop_nulls("time_ms")
