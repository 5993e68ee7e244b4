"""Recognising a lab's own table of fixations or samples by its headers and its numbers."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from foveate.core.errors import InputError
from foveate.core.limits import LATEST_FIRST_START_MS
from foveate.io.image import read_size
from foveate.io.name_matching import Names
from foveate.io.table import read_table
from foveate.io.table_header import header_rows
from foveate.io.text import read_text
from foveate.study.preprocess.settings_draft import HOW_SHOWN, SettingsDraft

_OF_GAZE = r"(current)?(fix(ation)?|gaze|eye|mean|avg)?"
_PLACE = r"(pos(ition)?|loc(ation)?|point|coord(inate)?)?"
_ID = r"(id|name|file(name)?|n[or]|num(ber)?|code|label|index)?"
_TIME_UNIT = r"(ms|msec|s|sec|us|ns)?"
_HEADERS = {
    **{axis: rf"{_OF_GAZE}{_PLACE}{axis}{_PLACE}(px|pix(els?)?|norm[a-z]*)?" for axis in "xy"},
    "stimulus": rf"(stim(ul(us|i))?|image|img|pic(ture)?|scene|photo|media|file){_ID}",
    "subject": rf"(sub(j(ect)?)?|participant|observer|viewer|user|pp?|recordingsession){_ID}",
    "trial": rf"trial{_ID}",
    "index": r"(current)?(fix(ation)?)(id|n[or]|num(ber)?|index|order)|index",
    "duration_ms": rf"{_OF_GAZE}dur(ation)?{_TIME_UNIT}",
    "start_ms": rf"{_OF_GAZE}(start|onset)(time)?{_TIME_UNIT}",
    "time": rf"(gaze|sample)?(t|time(stamp)?){_TIME_UNIT}",
}
_TITLE_LINES = 50
_LARGEST_BYTES = 2**30
_MOSTLY = 0.9
_ENOUGH_FIXATIONS, _GREATEST_BIAS = 200, 0.12


def guess_columns(path: Path) -> dict[str, str]:
    """The header for each thing that the table seems to hold; none unless it has an x and a y."""
    with suppress(InputError):
        text = read_text(path) if path.stat().st_size < _LARGEST_BYTES else ""
        for row in islice(header_rows(text), _TITLE_LINES):
            found: dict[str, str] = {}
            for cell in row.cells:
                letters = re.sub(r"[\W_]+", "", cell.lower())
                for role in (r for r, way in _HEADERS.items() if re.fullmatch(way, letters)):
                    found.setdefault(role, cell)
            if {"x", "y"} <= found.keys():
                return found
    return {}


def holds_fixations(columns: Mapping[str, str]) -> bool:
    return bool(columns) and ("time" not in columns or "duration_ms" in columns)


def infer_columns(
    draft: SettingsDraft, path: Path, guessed: Mapping[str, str], pictures: Mapping[str, Path]
) -> None:
    columns = {role: header for role, header in guessed.items() if role != "time"}
    table = read_table(path, {role: [header] for role, header in columns.items()})
    draft.findings.append(f"{path.name}: a table of {len(table):,} fixations.")
    to_ms = 1
    if table.has("duration_ms") and 0 < np.median(_known(table.numbers("duration_ms"))) < 10:
        draft.add("fixations", "assumed", "times are seconds, from their size", time_units="s")
        to_ms = 1000
    if table.has("start_ms") and "stimulus" in columns:
        starts = table.cells.with_columns(start_ms=table.numbers("start_ms") * to_ms)
        viewing = [role for role in ("stimulus", "subject", "trial") if role in columns]
        firsts = starts.group_by(viewing).agg(pl.col("start_ms").min())["start_ms"]
        if np.median(_known(firsts)) > LATEST_FIRST_START_MS:
            header = columns.pop("start_ms")
            draft.add("columns", "assumed", f"{header} does not count from each picture's onset")
    draft.add("columns", "assumed", "what each column holds, from its header", **columns)
    for role in "stimulus", "subject":
        if role not in columns:
            draft.add("columns", "needed", f"the column that names the {role}", **{role: "header"})

    x, y = (table.numbers(axis).to_numpy() for axis in "xy")
    sizes = np.full((len(x), 2), np.nan)
    if "stimulus" in columns:
        names, typed = Names(pictures), table.text("stimulus").fill_null("")
        own = {name: _size(name, names, pictures, path) for name in typed.unique()}
        sizes = np.array([own[name] for name in typed]).reshape(-1, 2)
    _infer_coordinates(draft, np.column_stack([x, y]), sizes)


def _size(
    typed: str, names: Names, pictures: Mapping[str, Path], source: Path
) -> tuple[float, float]:
    with suppress(InputError):
        if name := names.find(typed, source):
            return read_size(pictures[name])
    return np.nan, np.nan


def _known(values: pl.Series) -> np.ndarray:
    return values.drop_nulls().to_numpy() if values.count() else np.zeros(1)


def _infer_coordinates(draft: SettingsDraft, points: np.ndarray, sizes: np.ndarray) -> None:
    known = np.isfinite(points + sizes).all(axis=1)
    if not known.any():
        draft.add("stimuli", "needed", "the pictures that the table names; none was found")
        return
    points, sizes = points[known], sizes[known]
    if np.quantile(np.abs(points), _MOSTLY) < 1.5:
        why = "x and y are fractions of the width and height, from their size"
        draft.add("fixations", "assumed", why, units="normalised")
        points = points * sizes
    if ((points < 0).mean(axis=0) > 0.25).all():
        why = "x and y count from the centre, with y up, since many are negative"
        draft.add("fixations", "assumed", why, origin="centre")
        points = points + sizes / 2
    else:
        draft.add("fixations", "assumed", "y counts down from the top", origin="top-left")
    share = ((points >= 0) & (points < sizes)).all(axis=1).mean()
    geometry = {"width_cm": 53.1, "distance_cm": 65}
    # People look at the middle. Gaze that is elsewhere on every picture counts from somewhere else.
    bias = np.abs(np.median(points / sizes, axis=0) - 0.5).max()
    is_centred = len(points) < _ENOUGH_FIXATIONS or bias < _GREATEST_BIAS
    if share >= _MOSTLY and is_centred:
        why = f"x and y count from the picture, since {share:.0%} then lie on it"
        draft.add("fixations", "assumed", why, coordinates="stimulus")
        draft.add("display", "assumed", "a desktop screen, since the table gives no geometry")
        why = "the real screen, for true visual angles"
        draft.add("display", "optional", why, width_px=1920, height_px=1080, **geometry)
        draft.add("stimuli", "optional", HOW_SHOWN, placement="fitted")
        return
    sign = f"only {share:.0%} would lie on it" if share < _MOSTLY else "they would miss its middle"
    why = f"x and y count from the screen and not the picture, since {sign}"
    draft.add("fixations", "assumed", why, coordinates="screen")
    draft.add("display", "needed", "the screen's size in pixels", width_px=1920, height_px=1080)
    draft.add("display", "optional", "for true visual angles; else a desktop", **geometry)
    draft.add("stimuli", "needed", HOW_SHOWN, placement="centred")
