"""What foveate needs of an eye tracker, and finding one by its name."""

import queue
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from importlib.metadata import entry_points
from typing import Protocol

from foveate.core.errors import UsageError
from foveate.core.viewers import ViewerKind
from foveate.io.trackers.native import Sample

__all__ = ["ENTRY_POINTS", "Mouse", "Row", "Sample", "Tracker", "find_tracker"]

ENTRY_POINTS = "foveate.trackers"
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


def find_tracker(name: str) -> Callable[[str | None], Tracker]:
    from foveate.record.gazepoint import Gazepoint

    built_in: dict[str, Callable[[str | None], Tracker]] = {"gazepoint": Gazepoint, "mouse": Mouse}
    installed = {point.name.lower(): point for point in entry_points(group=ENTRY_POINTS)}
    if name in built_in:
        return built_in[name]
    if name not in installed:
        known = ", ".join(sorted(built_in | installed))
        raise UsageError(f"There is no tracker {name!r}. Choose from {known}.")
    make: Callable[[str | None], Tracker] = installed[name].load()
    return make
