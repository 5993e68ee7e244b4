"""One clock for gaze and for what is on the screen."""

import math
import time
from collections import deque
from collections.abc import Sequence
from itertools import pairwise

from foveate.core.errors import FoveateError

# Long enough to hold a sample that came without delay; short enough that no clock drifts in it.
WINDOW_MS = 10_000
RESTART_MS = 100


def now_ms() -> float:
    """This computer's clock."""
    return time.perf_counter() * 1000


class GazeClock:
    """The tracker's stamps, shifted to run on from `after_ms` and across any restart of theirs.

    A sample can arrive late but never early, so the least recent delay ties the two clocks.
    """

    def __init__(self, after_ms: float = 0) -> None:
        self.latest_ms = after_ms
        self._last_stamp_ms, self._shift_ms = math.inf, 0.0
        self._lead_ms = now_ms() - after_ms
        self._leads: deque[tuple[float, float]] = deque()
        self._marks: list[tuple[float, float]] = []

    def timestamps(self, stamps_ms: Sequence[float], arrived_ms: float) -> list[float]:
        """The times of samples that came together, at `arrived_ms` on this computer's clock."""
        times_ms = []
        for stamp_ms in stamps_ms:
            if stamp_ms < self._last_stamp_ms - RESTART_MS:
                self._shift_ms = max(self.at(arrived_ms), self.latest_ms + 1) - stamp_ms
                self._leads.clear()
            self._last_stamp_ms, self.latest_ms = stamp_ms, stamp_ms + self._shift_ms
            times_ms.append(round(self.latest_ms, 3))
        self._require_milliseconds(arrived_ms)
        lead_ms = arrived_ms - self.latest_ms
        while self._leads and self._leads[-1][1] >= lead_ms:
            self._leads.pop()
        self._leads.append((arrived_ms, lead_ms))
        while self._leads[0][0] < arrived_ms - WINDOW_MS:
            self._leads.popleft()
        self._lead_ms = self._leads[0][1]
        return times_ms

    def at(self, computer_ms: float) -> float:
        """A moment of this computer's clock, on the gaze's."""
        return round(computer_ms - self._lead_ms, 3)

    def _require_milliseconds(self, arrived_ms: float) -> None:
        """Judged on the first two seconds, each apart, since a backlog may hurry one of them."""
        marks = self._marks
        if len(marks) == 3 or (marks and arrived_ms - marks[-1][0] < 1000):
            return
        marks.append((arrived_ms, self.latest_ms))
        paces = [(b[1] - a[1]) / (b[0] - a[0]) for a, b in pairwise(marks)]
        if len(paces) == 2 and not any(0.01 < pace < 100 for pace in paces):
            raise FoveateError(f"its times rise by {1000 * paces[1]:,.0f} a second, not by 1,000")
