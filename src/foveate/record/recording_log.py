"""A viewer's file: claimed by one run at a time, and only ever appended to."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from io import FileIO
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from foveate.core.errors import FoveateError, UsageError
from foveate.io.trackers import foveate_jsonl
from foveate.record.trackers import Row
from foveate.record.trial_order import Plan, folded
from foveate.runtime.atomic_write import write_bytes

_TAIL_BYTES = 2**16


class WriteError(FoveateError):
    """The file cannot be added to. The message is a cause and a way out, with no full stop."""


class RecordingLog:
    """The file is made when the first event is written. Nothing follows a write that failed."""

    def __init__(self, path: Path) -> None:
        self.path, self.history, self.last_ms = path, foveate_jsonl.History(), 0.0
        self._file: FileIO | None = None
        self._failure = ""
        self._lock, self._encoder, self._is_closed = threading.Lock(), msgspec.json.Encoder(), False
        if path.exists():
            with path.open(encoding="utf-8-sig", errors="replace") as lines:
                foveate_jsonl.require_own(path, lines.readline())
                events = list(foveate_jsonl.events_in(path, lines))
            self.history = foveate_jsonl.History(events)
            self.last_ms = max([_last_sample_ms(path), *(event.time_ms for event in events)])

    def note(self, event: foveate_jsonl.Event) -> None:
        self._append([event])
        self.history.add(event)

    def add(self, samples: Iterable[Row]) -> None:
        self._append(samples)

    def sync(self) -> None:
        """What is appended survives a kill at once; after this, a power cut too."""
        if not self._file or self._is_closed:
            return
        with self._writing():
            os.fsync(self._file.fileno())
            # Writing to a file that was deleted, or replaced by a sync service, raises no error.
            with self._lock:
                if not self.path.exists() or self.path.stat().st_size != self._file.tell():
                    self._failure = "another program moved or changed the recording. Put it back"
                    raise WriteError(self._failure)

    def close(self) -> None:
        try:
            if not self._failure:
                self.sync()
        finally:
            with self._lock:
                self._is_closed = True
                if self._file:
                    self._file.close()

    def _append(self, items: Iterable[object]) -> None:
        lines = self._encoder.encode_lines(items)
        with self._lock, self._writing():
            if self._is_closed:
                return
            if not self._file:
                if self.path.exists():
                    # A kill may have cut the last line short.
                    lines = b"\n" + lines
                else:
                    write_bytes(self.path, foveate_jsonl.first_line())
                # With no buffer, what could not be written cannot turn up later.
                self._file = self.path.open("ab", buffering=0)
            while lines:
                lines = lines[self._file.write(lines) :]

    @contextmanager
    def _writing(self) -> Iterator[None]:
        if self._failure:
            raise WriteError(self._failure)
        try:
            yield
        except OSError as error:
            self._failure = f"the recording could not be written ({error.strerror}). Check the disk"
            raise WriteError(self._failure) from None


@contextmanager
def claimed(plan: Plan) -> Iterator[RecordingLog]:
    """The subject's file, which no other run can write until the block ends."""
    plan.path.parent.mkdir(parents=True, exist_ok=True)
    # The system lets go of the lock when a process is killed.
    lock = FileLock(plan.path.with_name(f".{folded(plan.subject)}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise UsageError(
            f"{plan.subject} is being recorded by another run. Carry on in its page, or stop it "
            "with Ctrl-C first."
        ) from None
    try:
        with closing(RecordingLog(plan.path)) as log:
            yield log
    finally:
        lock.release()


def _last_sample_ms(path: Path) -> float:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        for line in reversed(file.readlines()):
            with suppress(msgspec.DecodeError):
                return msgspec.json.decode(line, type=foveate_jsonl.Sample).time_ms
    return 0
