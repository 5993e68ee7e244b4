"""A viewer's file: claimed by one run at a time, and only ever appended to."""

import os
import threading
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import msgspec
from filelock import FileLock, Timeout

from foveate.core.errors import InputError, UsageError
from foveate.core.files import write_bytes
from foveate.core.viewers import Viewers
from foveate.io.folders import files_under
from foveate.io.recording import read_recording
from foveate.io.trackers import own
from foveate.record.plan import Plan
from foveate.record.trackers import Row
from foveate.study.recorded.recordings import SUFFIXES

_TAIL_BYTES = 2**16


class Log:
    """The file is made when the first event is written."""

    def __init__(self, path: Path) -> None:
        self.path, self.history, self.last_ms = path, own.History(), 0.0
        self._file: BinaryIO | None = None
        self._lock, self._encoder, self._is_closed = threading.Lock(), msgspec.json.Encoder(), False
        if path.exists():
            with path.open(encoding="utf-8-sig", errors="replace") as lines:
                own.require_own(path, lines.readline())
                events = list(own.events_in(path, lines))
            self.history = own.History(events)
            self.last_ms = max([_last_sample_ms(path), *(event.time_ms for event in events)])

    def note(self, event: own.Event) -> None:
        self._append([event])
        self.history.add(event)

    def add(self, samples: Iterable[Row]) -> None:
        self._append(samples)

    def secure(self) -> None:
        """What is appended survives a kill at once; after this, a power cut too."""
        if self._file and not self._is_closed:
            os.fsync(self._file.fileno())

    def close(self) -> None:
        with self._lock:
            self.secure()
            self._is_closed = True
            if self._file:
                self._file.close()

    def _append(self, items: Iterable[object]) -> None:
        lines = self._encoder.encode_lines(items)
        with self._lock:
            if self._is_closed:
                return
            if not self._file:
                if self.path.exists():
                    # A kill may have cut the last line short.
                    lines = b"\n" + lines
                else:
                    write_bytes(self.path, own.first_line())
                self._file = self.path.open("ab")
            self._file.write(lines)
            self._file.flush()


@contextmanager
def claimed(plan: Plan, viewers: Viewers) -> Iterator[Log]:
    """The subject's file, if recording into it harms nothing and `score` will find it."""
    folder = _folder(plan)
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{plan.subject}{own.SUFFIX}"
    # The system lets go of the lock when a process is killed.
    lock = FileLock(folder / f".{_folded(plan.subject)}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise UsageError(
            f"{plan.subject} is being recorded by another run. Stop that one with Ctrl-C first."
        ) from None
    try:
        for other in files_under(folder, SUFFIXES):
            _require_no_clash(other, path, plan, viewers)
        with closing(Log(path)) as log:
            yield log
    finally:
        lock.release()


def _folder(plan: Plan) -> Path:
    settings, chosen = plan.settings, plan.settings.recordings
    table = plan.folder / settings.fixations.file
    if "file" in settings.fixations.model_fields_set or (table.exists() and not chosen.folder):
        raise InputError(
            table,
            "`foveate score` would read this table and not the new recordings. Record into a "
            "copy of the study that has only its stimuli and screen.",
        )
    if keys := [key for key in ("files", "shown", "stimulus_from") if getattr(chosen, key)]:
        raise InputError(
            plan.folder / "study.toml",
            f"with {keys[0]} under [recordings], `foveate score` would miss or misread the new "
            "recordings. Record into a copy of the study without it.",
        )
    return plan.folder / (chosen.folder or "recordings")


def _require_no_clash(other: Path, path: Path, plan: Plan, viewers: Viewers) -> None:
    top = other.relative_to(path.parent).parts[0]
    is_same = unicodedata.normalize("NFC", top) == path.name
    if not is_same and _folded(plan.subject) in (_folded(top), _folded(Path(top).stem)):
        raise UsageError(
            f"{other} already holds a viewer of that name. Choose another --subject or, to "
            "resume, spell it as it was."
        )
    if is_same or _stated_viewers(other, plan) in (None, viewers):
        return
    with suppress(InputError):
        # A lab's notes and tables hold no gaze, and mix with nothing.
        theirs = read_recording(other).viewers or plan.settings.viewers
        theirs_is, ours_is = ("eye" if kind == "people" else kind for kind in (theirs, viewers))
        raise UsageError(
            f"{other} holds {theirs_is} data, which is never pooled with {ours_is} data. Record "
            "into a copy of the study without its recordings."
        )


def _stated_viewers(path: Path, plan: Plan) -> Viewers | None:
    """Without reading the whole file."""
    if path.suffix != own.SUFFIX:
        return plan.settings.viewers
    with suppress(InputError), path.open(encoding="utf-8-sig", errors="replace") as lines:
        history = own.History()
        for event in own.events_in(path, lines):
            history.add(event)
            if history.outcomes:
                kind = history.outcomes[0].sitting.viewers
                return plan.settings.viewers if kind == "people" else kind
    return None


def _last_sample_ms(path: Path) -> float:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        for line in reversed(file.readlines()):
            with suppress(msgspec.DecodeError):
                return msgspec.json.decode(line, type=own.Sample).time_ms
    return 0


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
