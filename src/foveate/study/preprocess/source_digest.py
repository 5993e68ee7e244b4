"""Telling whether a table from `foveate fixations` is still what its study would give."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import polars as pl

from foveate.core.display import Box
from foveate.core.errors import InputError
from foveate.study.areas import FILE as AREAS_FILE
from foveate.study.saved_views import CAMERAS
from foveate.study.settings import Settings
from foveate.study.stimuli import CONDITIONS_FILE

COLUMN = "source_digest"


def source_digest(
    folder: Path, settings: Settings, pictures: Iterable[str], boxes: Mapping[str, Box]
) -> str | None:
    """Of what decides the fixations; None without recordings. Tables store it: keep it fixed."""
    from foveate.study.preprocess.read_recordings import find_recordings

    try:
        paths = find_recordings(folder, settings.recordings)[1]
    except InputError:
        return None
    own = Path(settings.fixations.file).name, "quality", CONDITIONS_FILE, AREAS_FILE, CAMERAS
    sizes = sorted(path.stat().st_size for path in paths if not path.name.startswith(own))
    stated = settings.model_dump(
        mode="json",
        include={"display", "stimuli", "recordings", "exclude"},
        exclude={"stimuli": {"folder"}, "recordings": {"folder"}},
        exclude_defaults=True,
    )
    stated = {section: keys for section, keys in stated.items() if keys}
    source = json.dumps([stated, sizes, sorted(pictures), dict(boxes)], sort_keys=True)
    # The letter keeps a spreadsheet from taking it for a number.
    return f"s{hashlib.sha256(source.encode()).hexdigest()[:8]}" if sizes else None


def require_current(fixations: pl.DataFrame, digest: str | None, table: Path) -> None:
    if digest and (fixations[COLUMN].drop_nulls() != digest).any():
        raise InputError(
            table,
            "study.toml, the pictures or the recordings have changed since these fixations were "
            "found. Run `foveate fixations` again, or delete this table to use the recordings. To "
            f"use it as it is, delete its column {COLUMN}.",
        )
