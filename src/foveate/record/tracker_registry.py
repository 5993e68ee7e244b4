"""Finding a tracker by its name, among ours and those that other packages install."""

from collections.abc import Callable
from importlib.metadata import entry_points

from foveate.core.errors import UsageError
from foveate.record.gazepoint import Gazepoint
from foveate.record.trackers import Mouse, Tracker


def find_tracker(name: str) -> Callable[[str | None], Tracker]:
    built_in: dict[str, Callable[[str | None], Tracker]] = {"gazepoint": Gazepoint, "mouse": Mouse}
    installed = {point.name.lower(): point for point in entry_points(group="foveate.trackers")}
    if name not in built_in | installed:
        known = ", ".join(sorted(built_in | installed))
        raise UsageError(f"There is no tracker {name!r}. Choose from {known}.")
    return built_in.get(name) or installed[name].load()
