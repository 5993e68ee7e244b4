"""What foveate needs of an eye tracker, and the mouse that can stand in for one."""

import queue
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Protocol

from foveate.core.errors import UsageError
from foveate.core.viewer_kinds import ViewerKind
from foveate.io.trackers.foveate_jsonl import Sample

__all__ = ["Mouse", "Row", "Sample", "Tracker"]

Row = Sequence[float | None]
"""A `Sample`, or a tuple of its first three or more fields."""


class Tracker(Protocol):
    """Subclass it and write `read`. It is made with one argument: `--address`, or None."""

    viewers: ViewerKind = "people"

    def read(self) -> Iterable[Row]:
        """The samples since the last call, stamped by the tracker's own clock.

        It is called over and over in one thread, and may wait up to a second for a sample.
        An exception means that the tracker is lost.
        """

    def calibrate(self) -> None:
        """Run the tracker's own calibration, if it has one. `read` is still being called."""
        return

    def close(self) -> None:
        return


class Mouse(Tracker):
    """The pointer, which the page samples at every frame."""

    viewers: ViewerKind = "mouse"

    def __init__(self, address: str | None = None) -> None:
        if address:
            raise UsageError("The mouse has no address. Leave out --address.")
        self.sent: queue.SimpleQueue[Sequence[Row]] = queue.SimpleQueue()

    def read(self) -> Iterable[Row]:
        with suppress(queue.Empty):
            return self.sent.get(timeout=0.1)
        return ()
