"""Checking what the settings say of the gaze against where it falls.

A wrong origin, unit or placement gives plausible scores, so each check stops the run and names the
line of study.toml that settles it. The limits leave real studies well clear.
"""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from foveate.core.arrays import Floats
from foveate.core.display import PLACEMENTS, is_page
from foveate.core.errors import InputError
from foveate.core.grid import resample
from foveate.core.sample_spacing import evenly
from foveate.study.fixation_table import SHORTEST_LATENCY_MS
from foveate.study.placement import NO_POSITION, OFF_STIMULUS, ON_CROSS
from foveate.study.settings import Settings
from foveate.study.stimuli import PlacedStimulus
from foveate.study.tables import SCANPATH

_FRACTIONS_REACH_PX = 1.5
_CROSS_RADIUS_DEG = 1.5
# A first fixation that typically starts later than this is not timed from the onset.
_LONGEST_LATENCY_MS = 500
_ENOUGH = 20
"""Fewer fixations or viewings than this may look like anything."""
_IS_TARGET = pl.col("dropped").is_null()


def checked(
    fixations: pl.DataFrame,
    shown: Mapping[str, PlacedStimulus],
    settings: Settings,
    source: Path,
    advice: str,
) -> pl.DataFrame:
    """The placed fixations, with those on the start cross marked. `advice` says what to correct."""
    geometry = pl.DataFrame(
        [
            (name, *one.size, *one.viewing.start, one.viewing.px_per_deg)
            for name, one in shown.items()
        ],
        {
            "stimulus": pl.String,
            **dict.fromkeys(["width", "height", "x0", "y0", "scale"], pl.Float64),
        },
        orient="row",
    )
    rows = fixations.select(*SCANPATH, "index", "x", "y", "start_ms", "dropped").join(
        geometry, "stimulus", "left", maintain_order="left"
    )
    stated = settings.checks.start_cross
    if _starts_on_cross(rows) if stated is None else stated:
        is_first = (pl.col("index") == 0) & (pl.col("index").min().over(SCANPATH) == 0)
        marked = pl.col("dropped").fill_null(pl.when(is_first).then(pl.lit(ON_CROSS)))
        fixations, rows = fixations.with_columns(marked), rows.with_columns(marked)
    seen = rows.filter(_IS_TARGET | (pl.col("dropped") == OFF_STIMULUS))
    fault = (
        _mostly_off(rows, advice)
        or _too_small(seen)
        or (settings.checks.repeated_position and _repeated_position(seen))
        or (not settings.stimuli.placement and _scrolled(seen, shown))
        or (settings.checks.off_centre and _off_centre(seen, shown, advice))
    )
    if fault:
        raise InputError(source, fault)
    return fixations


def _starts_on_cross(rows: pl.DataFrame) -> bool:
    """In the public sets, under a sixth of first saccades end this near to where they began."""
    apart_px = ((pl.col("x") - pl.col("x0")) ** 2 + (pl.col("y") - pl.col("y0")) ** 2).sqrt()
    rows = rows.filter(_IS_TARGET, pl.col("index") < 2).with_columns(
        is_near=apart_px < _CROSS_RADIUS_DEG * pl.col("scale")
    )
    first, second = (rows.filter(index=n)["is_near"].to_numpy() for n in (0, 1))
    latency_ms = rows.filter(index=0)["start_ms"].median()
    if min(len(first), len(second)) < _ENOUGH / 2 or (
        isinstance(latency_ms, float) and SHORTEST_LATENCY_MS <= latency_ms <= _LONGEST_LATENCY_MS
    ):
        return False
    return bool(first.mean() >= 0.5 and first.mean() - second.mean() >= 0.4)


def _mostly_off(rows: pl.DataFrame, advice: str) -> str | None:
    targets = rows.filter(_IS_TARGET).select("x", "y").to_numpy()
    if len(targets) >= 10 and np.abs(targets).max() < _FRACTIONS_REACH_PX:
        return f"x and y look like fractions of the picture, not pixels. {advice}"
    is_placed = pl.col("x").is_not_null() | (pl.col("dropped") == NO_POSITION)
    off = rows.filter(is_placed)["dropped"].is_in([OFF_STIMULUS, NO_POSITION]).sum()
    if not len(targets) or (off > 2 * len(targets) and off >= 10):
        return f"only {len(targets)} of {len(rows)} fixations are on a stimulus. {advice}"
    return None


def _too_small(seen: pl.DataFrame) -> str | None:
    span_deg = seen.select((pl.max_horizontal("width", "height") / pl.col("scale")).median()).item()
    if len(seen) >= _ENOUGH and span_deg < 1:
        return (
            f"a typical stimulus would span {span_deg:.2g}°, too little to look around in. Check "
            "[display] and the placement in study.toml."
        )
    return None


def _repeated_position(seen: pl.DataFrame) -> str | None:
    counts = seen.group_by(pl.col("x", "y").floor()).len().sort("len", "x", "y", descending=True)
    x, y, most = counts.row(0)
    stands_out = len(counts) > _ENOUGH and most >= max(10, 5 * counts["len"][9], len(seen) / 100)
    if stands_out or most >= max(_ENOUGH, 0.9 * len(seen)):
        return (
            f"{most:,} of {len(seen):,} fixations are on one pixel, ({x:g}, {y:g}) of the picture. "
            "If that marks lost gaze, leave x and y empty there. If it is real, put "
            "repeated_position = false under [checks] in study.toml."
        )
    return None


def _scrolled(seen: pl.DataFrame, shown: Mapping[str, PlacedStimulus]) -> str | None:
    """Viewers of a long picture who all begin at its top did not see it whole."""
    pages = [name for name, one in shown.items() if is_page(*one.size)]
    firsts = seen.filter(pl.col("stimulus").is_in(pages), pl.col("index") < 2)
    if len(firsts) >= 4 and firsts.select((pl.col("y") / pl.col("height")).median()).item() < 0.3:
        return (
            f"{firsts['stimulus'][0]} is a long picture, and its viewers begin at its top. Say how "
            f"it was shown: under [stimuli] in study.toml, placement = {PLACEMENTS}."
        )
    return None


def _off_centre(seen: pl.DataFrame, shown: Mapping[str, PlacedStimulus], advice: str) -> str | None:
    """Over several pictures, people look at the middle and all around it. So does each viewer."""
    seen = seen.select(
        "stimulus", "subject", pl.col("x") / pl.col("width"), pl.col("y") / pl.col("height")
    )
    groups = {"the gaze": seen} | {
        f"the gaze of {subject}": own
        for (subject,), own in seen.partition_by("subject", as_dict=True).items()
        if len(own) >= 5 * _ENOUGH and own["stimulus"].n_unique() >= 10
    }
    for whose, rows in groups.items():
        if len(rows) < _ENOUGH:
            continue
        names = rows["stimulus"].unique(maintain_order=True).to_list()
        low, middle, high = np.quantile(rows.select("x", "y").to_numpy(), (0.01, 0.5, 0.99), axis=0)
        shift = np.minimum(np.abs(middle - 0.5), np.abs((low + high) / 2 - 0.5))
        is_large = rows is seen and len(names) >= 10 and len(rows) >= 300
        # On one or two pictures, an object in a corner may well draw all the gaze.
        is_spread = len(names) >= 3 or (high - low).min() >= 0.25
        is_cornered = is_spread and shift.min() >= (0.1 if is_large else 0.18)
        spills = len(names) >= 3 and ((shift >= 0.15) & ((low < -0.1) | (high > 1.1))).any()
        if spills or (is_cornered and not _holds_the_content(low, high, [shown[n] for n in names])):
            return (
                f"{whose} keeps to x from {low[0]:.0%} to {high[0]:.0%} of the pictures' width, "
                f"and y from {low[1]:.0%} to {high[1]:.0%} of their height. How were they shown? "
                f"{advice} If people really looked only there, put off_centre = false under "
                "[checks]."
            )
    return None


def _holds_the_content(low: Floats, high: Floats, stimuli: list[PlacedStimulus]) -> bool:
    """Whether the pictures are nearly blank outside this box, as beside a short text."""
    side, detail = 128, np.zeros((127, 127))
    for n in evenly(len(stimuli), 8):
        with suppress(InputError):
            grey = resample(stimuli[n].read().pixels, (side, side)).mean(axis=2)
            detail += np.abs(np.diff(grey, axis=0))[:, 1:] + np.abs(np.diff(grey, axis=1))[1:]
    (left, top), (right, bottom) = (np.clip([low - 0.05, high + 0.05], 0, 1) * side).astype(int)
    return bool(detail[top:bottom, left:right].sum() > 0.8 * detail.sum())
