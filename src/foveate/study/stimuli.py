"""A study's stimuli: their files, their place on the screen, and their conditions."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import polars as pl

from foveate.core.arrays import Floats
from foveate.core.display import PLACEMENTS, Box, Placement, ViewingGeometry, stimulus_box
from foveate.core.errors import InputError, UsageError
from foveate.core.image import Image
from foveate.io.folders import files_under
from foveate.io.image import IMAGE_SUFFIXES, read_image
from foveate.io.name_matching import Names
from foveate.io.table import DataFrame, DecimalMark, Table
from foveate.study.settings import Settings
from foveate.study.tables import STIMULUS_HEADERS, conditions_in, read_study_table

CONDITIONS_FILE = "stimuli.csv"
BOX_COLUMNS = ("left_px", "top_px", "width_px", "height_px")
Number = TypeVar("Number", float, Floats)


@dataclass(frozen=True)
class PlacedStimulus:
    """One stimulus as the viewers had it."""

    path: Path
    size: tuple[int, int]
    viewing: ViewingGeometry
    frame: Box
    """Where the stimulus lies in the coordinates that the fixations are given in."""
    frame_size: tuple[int, int]
    image: Image | None = None
    """The picture, where it was given in memory and `path` only names it."""

    @classmethod
    def place(
        cls,
        path: Path,
        size: tuple[int, int],
        own_box: Box | None,
        settings: Settings,
        source: Path,
    ) -> "PlacedStimulus":
        """`source` is the settings file, for errors."""
        screen = settings.display.screen_px or size
        placement: Placement | None = own_box or settings.stimuli.placement
        preset = settings.display.geometry if settings.display.preset else None
        placement = placement or (preset.placement if preset else None)
        on_screen = settings.fixations.coordinates == "screen"
        needs_screen = on_screen or placement not in (None, "fitted", "scrolled")
        if needs_screen and not settings.display.screen_px:
            raise InputError(
                source,
                "a placement or screen coordinates need width_px and height_px under [display].",
            )
        sizes = f"{path.name} is {size[0]}×{size[1]} and the screen {screen[0]}×{screen[1]}"
        if placement is None and size != screen:
            raise InputError(
                source,
                f"{sizes}. Say how it was shown: under [stimuli], placement = {PLACEMENTS}.",
            )
        whole = (0, 0, *size)
        box = stimulus_box(size, screen, placement or "centred")
        if settings.fixations.coordinates is None and (box != whole or size != screen):
            raise InputError(
                source,
                f"{sizes}. Say what x and y count from: under [fixations], "
                'coordinates = "screen" or "stimulus".',
            )
        try:
            viewing = settings.display.viewing(size, placement or "centred")
        except UsageError as error:
            raise InputError(source, f"[display]: {error}") from None
        shown = cls(path, size, viewing, box if on_screen else whole, screen if on_screen else size)
        if settings.stimuli.start is None:
            return shown
        start = shown.to_stimulus(*settings.stimuli.start, settings)
        return replace(shown, viewing=replace(viewing, start=start))

    def read(self) -> Image:
        return self.image or read_image(self.path)

    def for_stimulus_px(self) -> "PlacedStimulus":
        """The same viewing, for fixations that are already on the stimulus."""
        return replace(self, frame=(0, 0, *self.size), frame_size=self.size)

    def to_stimulus(self, x: Number, y: Number, settings: Settings) -> tuple[Number, Number]:
        """From the fixations' coordinates to the stimulus's pixels."""
        width, height = self.frame_size
        if settings.fixations.units == "normalised":
            x, y = x * width, y * height
        if settings.fixations.origin == "centre":
            x, y = x + width / 2, height / 2 - y
        elif settings.fixations.origin == "bottom-left":
            y = height - y
        left, top, shown_width, shown_height = self.frame
        return (x - left) * (self.size[0] / shown_width), (y - top) * (self.size[1] / shown_height)


def stimulus_files(folder: Path) -> dict[str, Path]:
    if not folder.is_dir():
        raise InputError(
            folder, "there is no such folder. Put a study's pictures here, or run `foveate init`."
        )
    return {
        path.relative_to(folder).as_posix(): path for path in files_under(folder, IMAGE_SUFFIXES)
    }


def read_conditions(
    path: Path,
    names: Names,
    decimal_mark: DecimalMark | None = None,
    given: DataFrame | None = None,
) -> tuple[pl.DataFrame, dict[str, Box]]:
    """From stimuli.csv, if any: a text column per condition, and boxes for placed stimuli."""
    if given is None and not path.exists():
        return pl.DataFrame(schema={"stimulus": pl.String}), {}
    boxed = {name: [name] for name in BOX_COLUMNS}
    table = read_study_table(path, {"stimulus": STIMULUS_HEADERS}, boxed, decimal_mark, given)
    typed = table.text("stimulus")
    table.refuse("stimulus", typed.is_null(), "is empty. Fill it in, or delete the row.")
    stimulus = typed.replace_strict(names.require(typed, path), return_dtype=pl.String)
    table.refuse("stimulus", stimulus.is_duplicated(), "has two rows. Keep one.")
    return pl.DataFrame({**conditions_in(table), "stimulus": stimulus}), _boxes(table, stimulus)


def _boxes(table: Table, stimuli: pl.Series) -> dict[str, Box]:
    if not any(map(table.has, BOX_COLUMNS)):
        return {}
    if not all(map(table.has, BOX_COLUMNS)):
        raise InputError(
            table.path,
            f"placing stimuli needs all of {', '.join(BOX_COLUMNS)}. Add the others, or rename "
            "these if they do not say where the stimuli were shown.",
        )
    boxes = pl.DataFrame([table.numbers(side) for side in BOX_COLUMNS])
    is_placed = boxes.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    for side in BOX_COLUMNS:
        table.refuse(
            side, is_placed & boxes[side].is_null(), "is empty, unlike the rest of its box."
        )
    for side in BOX_COLUMNS[2:]:
        table.refuse(side, boxes[side] <= 0, "must be above 0.")
    return dict(zip(stimuli.filter(is_placed), boxes.filter(is_placed).rows(), strict=True))
