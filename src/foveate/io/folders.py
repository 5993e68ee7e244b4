"""Finding the files in a folder, or that a pattern means."""

import glob
import os
from collections.abc import Collection, Iterable
from pathlib import Path

from foveate.runtime.files_read import note_read
from foveate.runtime.output_folder import HIDDEN, results_in


def files_under(
    folder: Path, suffixes: Collection[str], *, with_results: bool = False
) -> list[Path]:
    """Files with these suffixes at any depth, by name.

    Hidden files and system litter are left out, and so are foveate's own results unless asked for.
    """
    found, results = [], set[Path]()
    for parent, folders, names in os.walk(folder):
        if HIDDEN in folders and not with_results:
            results.update(results_in(Path(parent)))
        folders[:] = [name for name in folders if not name.startswith((".", "__MACOSX"))]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        found += [path for path in paths if path.suffix.lower() in suffixes and path not in results]
    return sorted(map(note_read, found))


def expanded(paths: Iterable[Path]) -> list[Path]:
    """Windows leaves patterns such as *.jpg to the program. One that matches nothing is kept."""
    found = []
    for path in paths:
        is_pattern = bool({"*", "?"} & set(str(path))) and not os.path.lexists(path)
        pattern = str(path).replace("[", "[[]")
        found += (is_pattern and sorted(map(Path, glob.glob(pattern)))) or [path]  # noqa: PTH207
    return found
