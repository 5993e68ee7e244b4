"""Moving fixations onto their stimuli, and marking those that are not to be scored."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from foveate.study.settings import Settings
from foveate.study.stimuli import PlacedStimulus

EXCLUDED = "its trial or viewer is excluded"
NO_STIMULUS = "its stimulus is missing or cannot be read"
NO_POSITION = "it has no position"
OFF_STIMULUS = "it lies off the stimulus"
BEFORE_ONSET = "it began before the stimulus appeared"
ON_CROSS = "it is the fixation on the start cross"
NOT_HISTORY = NO_STIMULUS, NO_POSITION, EXCLUDED

# Trackers mark lost gaze with numbers such as -32768 and 1e8.
_FARTHEST_IN_SIZES = 10


def place_fixations(
    fixations: pl.DataFrame, shown: Mapping[str, PlacedStimulus], settings: Settings
) -> pl.DataFrame:
    """In each stimulus's pixels, with the reason in `dropped` where one is not a target."""
    x, y = (fixations[axis].to_numpy(writable=True) for axis in "xy")
    is_lost = (x == y) & np.isin(x, (0, -1)) & (settings.fixations.origin != "centre")
    inside = np.zeros(len(x), bool)
    first = 0
    for name, count in fixations.group_by("stimulus", maintain_order=True).len().rows():
        rows = slice(first, first := first + count)
        if name in shown:
            x[rows], y[rows] = shown[name].to_stimulus(x[rows], y[rows], settings)
            width, height = shown[name].size
            inside[rows] = (x[rows] >= 0) & (x[rows] < width) & (y[rows] >= 0) & (y[rows] < height)
            reach = _FARTHEST_IN_SIZES * max(width, height, *shown[name].viewing.start)
            is_lost[rows] |= np.maximum(np.abs(x[rows]), np.abs(y[rows])) > reach
    x[is_lost] = y[is_lost] = np.nan
    moved = {"x": pl.Series(x, nan_to_null=True), "y": pl.Series(y, nan_to_null=True)}
    dropped = (
        pl.when(~pl.col("stimulus").is_in(list(shown)))
        .then(pl.lit(NO_STIMULUS))
        .when("is_excluded")
        .then(pl.lit(EXCLUDED))
        .when(pl.col("x").is_null() | pl.col("y").is_null())
        .then(pl.lit(NO_POSITION))
        .when((pl.col("start_ms") < 0) | (pl.col("index") < 0))
        .then(pl.lit(BEFORE_ONSET))
        .when(pl.Series(~inside))
        .then(pl.lit(OFF_STIMULUS))
    )
    return fixations.with_columns(**moved).with_columns(dropped=dropped).drop("is_excluded")
