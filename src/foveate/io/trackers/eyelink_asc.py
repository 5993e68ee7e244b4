"""EyeLink ASC, read a block at a time so that the text is never in memory whole."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from foveate.core.errors import InputError
from foveate.core.limits import MAX_ROWS
from foveate.io.text import as_text
from foveate.io.trackers.eyelink_events import (
    LOST_BEYOND,
    Log,
    describe,
    eyelid_spans,
    parse_events,
)
from foveate.io.trackers.raw_recording import (
    CUT_SHORT,
    RawRecording,
    interval_of,
    without_gaze,
    without_gaze_during,
)

_VALUE = rb"[ \t]+(?:-?\d+[.,]\d|\.)"
_SIGNS = re.compile(
    rb"^(?:\*\* (?:CONVERTED FROM|TYPE: EDF)|MSG[ \t]+\d+[ \t.]|START[ \t]+\d+[ \t]+(?:LEFT|RIGHT)"
    rb"|[SE]FIX [LR] )|\A\s*\d+(?:[.,]\d)?(?:%s){3,}[ \t]+[.A-Z]{3,5}\s" % _VALUE,
    re.MULTILINE,
)
_NOT_A_SAMPLE = re.compile(rb"\n(?![0-9])([^\n]*)")
_LONGEST_LINE = 2**20


def is_asc(path: Path, head: bytes) -> bool:
    bare = path.name.lower().endswith((".asc", ".asc.gz"))
    return bool(_SIGNS.search(head) or (bare and re.match(rb"\s*[\d.]+(?:%s){3}" % _VALUE, head)))


def read_asc(
    path: Path, content: Iterable[bytes], samples: Iterable[pl.DataFrame] = ()
) -> RawRecording:
    """`samples` are any that were read apart from the text."""
    log, cut, frames = Log(), _Lines(path, content), list(samples)
    events: list[pl.DataFrame] = []
    for text in cut:
        frames += _read_lines(path, text, log)
        events.append(parse_events(log.events))
        log.events.clear()
        if sum(map(len, frames)) > MAX_ROWS:
            raise InputError(path, f"it has more than {MAX_ROWS:,} samples. Split it into parts.")
    frames = [frame for frame in frames if len(frame)]
    sampled_ms = (frames[0]["time_ms"][0], frames[-1]["time_ms"][-1]) if frames else ()
    found = pl.concat(events)
    parts = describe(log, found, sampled_ms)
    if cut.lost_a_line or (log.blocks and log.blocks[-1].end_ms is None):
        parts.notices.append(CUT_SHORT)
    eyelids = {eye: eyelid_spans(found.filter(eye=eye)) for eye in ("left", "right")}
    for n, frame in enumerate(frames):
        for eye, spans in eyelids.items():
            frame = without_gaze_during(frame, spans, f"{eye}_")
        frames[n] = frame.with_columns(interval_of(frame["time_ms"], parts.trials))
    if frames:
        parts.samples = _with_half_milliseconds(pl.concat(frames, how="diagonal", rechunk=False))
    return parts


class _Lines:
    """Whole lines, many at a time, each with its newline before it."""

    def __init__(self, path: Path, content: Iterable[bytes]) -> None:
        self.path, self.content = path, content
        self.lost_a_line = False

    def __iter__(self) -> Iterator[bytes]:
        rest, last_sample = b"\n", b""
        for block in self.content:
            text = rest + block
            end = text.rfind(b"\n")
            rest = text[end:]
            if len(rest) > _LONGEST_LINE:
                raise InputError(self.path, "it has a line of over 1 MB. Convert the EDF again.")
            last_sample = [last_sample, *re.findall(rb"\n\d.*", text[max(end - 999, 0) : end])][-1]
            yield text[:end]
        # With no newline after it, a sample or event may have been cut in the middle of a number.
        needed = len(last_sample.split()) if rest[1:2].isdigit() else 8
        self.lost_a_line = bool(re.match(rb"\n(\d|E[FS])", rest)) and len(rest.split()) < needed
        yield b"" if self.lost_a_line else rest


def _read_lines(path: Path, text: bytes, log: Log) -> Iterator[pl.DataFrame]:
    pieces = _NOT_A_SAMPLE.split(text)
    others = b"\n".join(pieces[1::2]).translate(None, b"\r\0")
    lines = as_text(path, others).split("\n") if len(pieces) > 1 else []
    eyes = log.blocks[-1].eyes if log.blocks else ()
    samples = [pieces[0]]
    for line, following in zip(lines, pieces[2::2], strict=True):
        if not line.startswith(("SFIX", "SSACC")):
            log.add(line)
        if log.blocks and log.blocks[-1].eyes != eyes:
            yield _parse_samples(b"".join(samples), eyes)
            eyes, samples = log.blocks[-1].eyes, []
        samples.append(following)
    yield _parse_samples(b"".join(samples), eyes)


def _parse_samples(text: bytes, eyes: tuple[str, ...]) -> pl.DataFrame:
    if not text:
        return pl.DataFrame()
    first = text[1:500].partition(b"\n")[0]
    if first.count(b"\t") < 3:
        text = re.sub(rb"[ \t]+", b"\t", text)
    if b"," in text:
        text = text.replace(b",", b".")
    prefixes = [f"{eye}_" for eye in eyes] or _guess_eyes(first)
    names = ["time_ms", *(eye + value for eye in prefixes for value in ("x", "y", "pupil"))]
    frame = pl.read_csv(
        "\t".join(names).encode() + text,
        separator="\t",
        quote_char=None,
        schema={name: pl.Float32 if "pupil" in name else pl.Float64 for name in names},
        ignore_errors=True,
        truncate_ragged_lines=True,
    ).drop_nulls("time_ms")
    for eye in prefixes:
        frame = without_lost_gaze(frame, eye)
    return frame.rechunk()


def without_lost_gaze(frame: pl.DataFrame, eye: str) -> pl.DataFrame:
    x, y, pupil = (frame[eye + value] for value in ("x", "y", "pupil"))
    seen = (x.abs() < LOST_BEYOND) & (y.abs() < LOST_BEYOND) & (pupil > 0).fill_null(True)
    return without_gaze(frame, ~seen.fill_null(False), eye)


def _guess_eyes(sample: bytes) -> list[str]:
    """Without a START line: the flags have three characters for one eye and five for two."""
    cells = sample.split()
    flags = [cell for cell in cells if re.fullmatch(rb"[.A-Z]{3,}", cell)]
    return ["left_", "right_"] if (len(flags[0]) == 5 if flags else len(cells) >= 7) else [""]


def _with_half_milliseconds(samples: pl.DataFrame) -> pl.DataFrame:
    """At 2000 Hz each whole millisecond may be written twice."""
    time_ms = samples["time_ms"]
    repeats = (time_ms == time_ms.shift()).fill_null(False)
    if not repeats.any():
        return samples
    return samples.with_columns(time_ms + repeats.cast(pl.Float64) / 2)
