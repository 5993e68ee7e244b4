"""Gaze on its way from the tracker to the disk, in a thread of its own."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.errors import FoveateError
from foveate.record.clock import GazeClock, now_ms
from foveate.record.recording_log import RecordingLog, WriteError
from foveate.record.trackers import Mouse, Row, Sample, Tracker

SILENCE_S = 2.5
SILENT = "the tracker stopped sending gaze"
_CHECK_S = 0.1
_HISTORY_MS = 1000
_DECIMALS = 6


class GazeStream:
    def __init__(
        self, tracker: Tracker, log: RecordingLog, on_failure: Callable[[str], None]
    ) -> None:
        self.clock = GazeClock(log.last_ms)
        self.is_logged = False
        """Gaze from before the viewer starts is nobody's, and is not kept."""
        self.is_expected = False
        """While it is set, silence is a failure."""
        self.has_begun = False
        self._tracker, self._log, self._on_failure = tracker, log, on_failure
        self._recent, self._is_collecting = deque[tuple[float, float | None, float | None]](), False
        self._arrival, self._stopped = threading.Condition(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        self._thread.start()
        # A thread of its own, since a tracker that is silent may never return from `read`.
        threading.Thread(target=self._watch, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join(SILENCE_S)

    def wait_until(self, computer_ms: float) -> bool:
        """Wait until the gaze up to this moment is in the file. False if it does not come."""
        with self._arrival:
            return self._arrival.wait_for(
                lambda: self.clock.latest_ms >= self.clock.at(computer_ms), SILENCE_S
            )

    def collect(self, is_on: bool = True) -> None:
        """While it is on, `samples` grows. Otherwise it has only the last second."""
        self._is_collecting = is_on

    def samples(self) -> Floats:
        """Rows of time, x and y, with NaN where the gaze was lost."""
        with self._arrival:
            recent = list(self._recent)
        return np.array(recent, float).reshape(-1, 3)

    def _watch(self) -> None:
        # Checks are counted, not timed, so that a stall of this computer is not blamed on the
        # tracker. For the same reason they wait while samples are being written.
        checks, last_ms = 0, -math.inf
        while not self._stopped.wait(_CHECK_S):
            with self._arrival:
                is_silent = self.is_expected and self.clock.latest_ms == last_ms
                checks, last_ms = checks + 1 if is_silent else 0, self.clock.latest_ms
            if checks * _CHECK_S >= SILENCE_S:
                self._on_failure(SILENT)
                return

    def _run(self) -> None:
        try:
            while not self._stopped.is_set():
                rows, arrived_ms = list(self._tracker.read()), now_ms()
                if not rows:
                    time.sleep(0.001)
                    continue
                stamps_ms = [_stamp_ms(row) for row in rows]
                values = [[_rounded(value) for value in row[1:]] for row in rows]
                # The pointer is stamped by this computer's clock already.
                is_own_clock = isinstance(self._tracker, Mouse)
                self._take(stamps_ms, values, stamps_ms[-1] if is_own_clock else arrived_ms)
        except WriteError as error:
            self._on_failure(str(error))
        except Exception as error:
            detail = str(error) or type(error).__name__
            self._on_failure(f"the tracker was lost ({detail.rstrip('.')})")

    def _take(self, stamps_ms: list[float], values: Sequence[Row], arrived_ms: float) -> None:
        with self._arrival:
            times_ms = self.clock.timestamps(stamps_ms, arrived_ms)
            samples = [(time_ms, *rest) for time_ms, rest in zip(times_ms, values, strict=True)]
            if self.is_logged:
                self._log.add(samples)
            self._recent += [(t, x, y) for t, (x, y, *_) in zip(times_ms, values, strict=True)]
            while not self._is_collecting and self._recent[0][0] < times_ms[-1] - _HISTORY_MS:
                self._recent.popleft()
            self.has_begun = True
            self._arrival.notify_all()


def _stamp_ms(row: Row) -> float:
    if not (3 <= len(row) <= len(Sample._fields) and row[0] is not None and math.isfinite(row[0])):
        raise FoveateError(f"a sample is a time in milliseconds, x and y, not {row!r}")
    return float(row[0])


def _rounded(value: float | None) -> float | None:
    return round(float(value), _DECIMALS) if value is not None and math.isfinite(value) else None
