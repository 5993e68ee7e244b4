"""Fixations and data quality from a study, a folder of recordings or one file."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

from foveate.core.display import DESKTOP, Box, Display, require_possible_scale
from foveate.core.errors import InputError
from foveate.io.names import Names
from foveate.study.preprocess.read_recordings import find_recordings, read_recordings
from foveate.study.preprocess.recording_set import RecordingSet
from foveate.study.preprocess.source_digest import source_digest
from foveate.study.preprocess.unused_settings import require_settings_used
from foveate.study.settings import DisplaySettings, Method, Settings, read_settings
from foveate.study.stimuli import CONDITIONS_FILE, read_conditions, stimulus_files

_TRIALS_WITH_SAMPLES = 12


def find_fixations(
    source: str | PathLike[str],
    *,
    method: Method | None = None,
    px_per_deg: float | None = None,
    display: Display | None = None,
    keep_samples: bool = False,
) -> RecordingSet:
    """The options replace what study.toml and the files say. `keep_samples` keeps a few trials'.

    Where there are no stimuli, every trial is kept, in the recording's own coordinates.
    """
    path = Path(source)
    path = path.parent if path.name == "study.toml" else path
    if not path.exists():
        raise InputError(path, "there is no such file or folder.")
    typed = read_settings(path / "study.toml") if path.is_dir() else Settings()
    settings = _with_options(typed, method, px_per_deg, display)
    root, paths, pictures, boxes = path.parent, [path], None, dict[str, Box]()
    if path.is_dir():
        chosen = settings.recordings
        if not (chosen.folder or (path / "recordings").is_dir()):
            chosen = chosen.model_copy(update={"folder": "."})
        root, paths = find_recordings(path, chosen)
        if (path / settings.stimuli.folder).is_dir():
            pictures = stimulus_files(path / settings.stimuli.folder)
            listing = settings.file(path, CONDITIONS_FILE)
            boxes = read_conditions(listing, Names(pictures), settings.decimal_mark)[1]
    traces = max(2, _TRIALS_WITH_SAMPLES // max(1, len(paths))) * keep_samples
    is_given = display is not None or px_per_deg is not None
    recorded = read_recordings(
        root, paths, settings, pictures, boxes, traces=traces, overrules_screen=is_given
    )
    if not recorded.readings and settings.fixations.file in recorded.skipped:
        raise InputError(path, "it has a table of fixations already, and no recordings.")
    if recorded.failures and path.is_file():
        raise InputError(path, recorded.failures[0].reason)
    require_settings_used(recorded, pictures, path / "study.toml")
    # Where rules exclude every trial, the quality table is what shows why.
    if not len(recorded.fixations):
        recorded.require_fixations(path)
    return replace(
        recorded, digest=source_digest(path, typed, pictures, boxes) if pictures else None
    )


def _with_options(
    settings: Settings, method: Method | None, px_per_deg: float | None, display: Display | None
) -> Settings:
    screen = DisplaySettings.of(display) if display else settings.display
    if px_per_deg is not None:
        width, height = screen.screen_px or (None, None)
        require_possible_scale(
            screen.screen_px or (DESKTOP.width_px, DESKTOP.height_px), px_per_deg
        )
        screen = DisplaySettings(width_px=width, height_px=height, px_per_deg=px_per_deg)
    chosen = settings.recordings.model_copy(update={"method": method} if method else {})
    return settings.model_copy(update={"display": screen, "recordings": chosen})
