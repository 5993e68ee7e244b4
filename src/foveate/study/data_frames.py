"""A study that is given as data frames and pictures, in place of a folder's files."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from foveate.core.display import DESKTOP, Display
from foveate.core.errors import FoveateError, InputError, UsageError
from foveate.core.image import Image
from foveate.io.table import DataFrame
from foveate.study.settings import DisplaySettings, Settings, checked_settings
from foveate.study.stimuli import stimulus_files

FOLDER = Path("<data frames>")
"""Stands for the folder of such a study. Nothing is there."""
Pictures = Mapping[Any, str | PathLike[str] | Image | ArrayLike] | str | PathLike[str]

_SECTIONS = "display|stimuli|fixations|columns|exclude|checks|recordings"
_ARGUMENTS = {
    "fixations.csv": "fixations",
    "stimuli.csv": "conditions",
    "areas.csv": "areas",
    "study.toml": "settings",
}
_REWORDING = {
    rf"\[({_SECTIONS})\]( in study\.toml)?": r'settings["\1"]',
    r"study\.toml": "settings",
    r"fixations\.csv": "the frame of fixations",
    "this file": "this frame",
    "it has a header and no": "it has no",
    "which is not there": "which is not among the stimuli",
    "= false": "= False",
}


@dataclass(frozen=True)
class Frames:
    fixations: DataFrame
    conditions: DataFrame | None
    areas: DataFrame | None
    files: dict[str, Path]
    """Every picture's path, which is under `FOLDER` for those in `images`."""
    images: dict[str, Image]

    def reworded(self, error: InputError) -> InputError:
        """The error in terms of the arguments, since the caller has none of a study's files."""
        path, reason = Path(error.path), error.reason
        for pattern, words in _REWORDING.items():
            reason = re.sub(pattern, words, reason)
        if path.parent == FOLDER:
            return InputError(_ARGUMENTS.get(path.name, path.name), reason)
        if path.is_relative_to(FOLDER / "stimuli"):
            return InputError(path.relative_to(FOLDER / "stimuli").as_posix(), reason)
        return InputError(next((n for n, file in self.files.items() if file == path), path), reason)


def given_pictures(stimuli: Pictures) -> tuple[dict[str, Path], dict[str, Image]]:
    """The `files` and `images` of `Frames`."""
    if isinstance(stimuli, str | PathLike):
        return stimulus_files(Path(stimuli).absolute()), {}
    if not isinstance(stimuli, Mapping):
        raise UsageError('stimuli is a folder of pictures, or a dict such as {"a.jpg": image}.')
    files, images = {}, {}
    for key, picture in stimuli.items():
        name = str(key)
        if isinstance(picture, str | PathLike):
            files[name] = Path(picture).absolute()
            if not files[name].is_file():
                raise InputError(picture, "there is no such file. Check the name and the folder.")
            continue
        files[name] = FOLDER / "stimuli" / name
        try:
            images[name] = picture if isinstance(picture, Image) else Image(picture)
        except FoveateError as error:
            raise UsageError(f"stimuli[{key!r}] is not a picture. {error}") from None
    return files, images


def given_settings(
    frames: Frames,
    settings: Mapping[str, Any],
    px_per_deg: float | None,
    display: Display | None,
    **named: str | None,
) -> Settings:
    """`settings`, with what the other arguments say."""
    if px_per_deg is not None and display is not None:
        raise UsageError("Give px_per_deg or a display, not both.")
    typed = _merged(settings, named)
    if px_per_deg is not None:
        typed = _merged(typed, {"display": {"px_per_deg": px_per_deg}})
    if display is not None:
        if not isinstance(display, Display):
            raise UsageError('display is a Display, such as Display.preset("laptop").')
        typed = _merged(typed, {"display": DisplaySettings.of(display).model_dump()})
    found = checked_settings({"title": "Untitled study"} | typed, FOLDER / "study.toml")
    if (
        found.model_fields_set & {"source", "recordings", "protocol"}
        or "folder" in found.stimuli.model_fields_set
        or "file" in found.fixations.model_fields_set
    ):
        raise UsageError(
            "The settings source, recordings, protocol, folder and file are for a study in a "
            "folder. Remove them, or use Study.open."
        )
    for name, image in frames.images.items():
        if found.display.is_assumed and image.viewing != DESKTOP.browse(image.width, image.height):
            raise UsageError(
                f"{name} has a viewing size of its own, but a study has one screen for all its "
                "stimuli. Give px_per_deg or a display."
            )
    if display and not found.stimuli.placement:
        placed = found.stimuli.model_copy(update={"placement": display.placement})
        return found.model_copy(update={"stimuli": placed})
    return found


def _merged(settings: Mapping[str, Any], more: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(settings)
    for key, value in more.items():
        if isinstance(value, dict) and isinstance(merged.get(key, {}), Mapping):
            merged[key] = _merged(merged.get(key, {}), value)
        elif value is not None and merged.setdefault(key, value) != value:
            raise UsageError(f"{key} is given in settings too. Keep one of the two.")
    return merged
