"""areas.csv: a study's areas of interest, a row each, in stimulus pixels."""

import re
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path

from foveate.core.display import Point
from foveate.core.errors import InputError, UsageError
from foveate.gaze.areas import Area, Ellipse, Polygon, Rectangle
from foveate.io.csv_writer import write_rows
from foveate.io.name_matching import Names
from foveate.io.table import DataFrame, DecimalMark
from foveate.study.tables import STIMULUS_HEADERS, read_study_table

FILE = "areas.csv"
FORMAT_VERSION = 1
EVERY_STIMULUS = "*"
MAX_CORNERS = 10_000
Areas = Mapping[str, Mapping[str, Area]]
"""By stimulus, or EVERY_STIMULUS, and then by the area's name."""

_FRACTIONS_REACH = 1.5
_BOX = ("left", "top", "width", "height")
_REQUIRED = {"stimulus": STIMULUS_HEADERS, "area": ("area", "aoi", "name", "label")}
_OPTIONAL = {
    **{side: (side, f"{side}_px") for side in _BOX},
    "shape": ("shape", "type"),
    "corners": ("corners", "points", "vertices"),
    "format_version": ("format_version",),
}
_BOXED: dict[str, type[Rectangle | Ellipse]] = {
    "rectangle": Rectangle, "rect": Rectangle, "ellipse": Ellipse, "oval": Ellipse,
}  # fmt: skip


def read_areas(
    path: str | PathLike[str],
    stimuli: Iterable[str] = (),
    decimal_mark: DecimalMark | None = None,
    given: DataFrame | None = None,
) -> Areas:
    """The file's areas; none if there is no file. Given `stimuli`, each row must name one."""
    path, stimuli = Path(path), list(stimuli)
    if given is None and not path.exists():
        return {}
    table = read_study_table(path, _REQUIRED, _OPTIONAL, decimal_mark, given)
    if table.has("format_version") and (table.numbers("format_version") > FORMAT_VERSION).any():
        raise InputError(path, "a newer foveate wrote these areas. Upgrade foveate to open them.")
    for name in _REQUIRED:
        table.refuse(name, table.text(name).is_null(), "is empty. Fill it in, or delete the row.")
    boxes = {side: table.numbers(side) for side in _BOX if table.has(side)}
    named = [name for name in map(_unguarded, table.text("stimulus")) if name != EVERY_STIMULUS]
    spelt = Names(stimuli).require(named, path) if stimuli else {}
    areas: dict[str, dict[str, Area]] = {}
    rows = table.cells.with_columns(**boxes, line=table.lines).iter_rows(named=True)
    for row in rows:
        typed, name = _unguarded(row["stimulus"]), _unguarded(row["area"])
        own = areas.setdefault(spelt.get(typed, typed), {})
        try:
            if name in own:
                raise UsageError(f"{typed} has two areas called {name!r}. Rename one.")
            own[name] = _area(row.get("shape"), [row.get(s) for s in _BOX], row.get("corners"))
        except UsageError as error:
            raise InputError(path, f"{table.row_word} {row['line']}: {error}") from None
    return areas


def save_areas(path: str | PathLike[str], areas: Areas) -> None:
    """Replace the file, wholly or not at all."""
    rows = []
    for stimulus, own in areas.items():
        if len({name.strip() for name in own} - {""}) < len(own):
            raise UsageError(f"Each area of {stimulus} needs a name of its own.")
        for name, area in own.items():
            row: dict[str, object] = {
                "stimulus": _guarded(stimulus),
                "area": _guarded(name.strip()),
            }
            if isinstance(area, Polygon):
                _require_few(len(area.corners))
                row["corners"] = "; ".join(f"{x:.10g} {y:.10g}" for x, y in area.corners)
            else:
                row |= {side: f"{value:.10g}" for side, value in zip(_BOX, area.box, strict=True)}
            shape = type(area).__name__.lower()
            rows.append(row | {"shape": shape, "format_version": FORMAT_VERSION})
    write_rows(Path(path), ["stimulus", "area", "shape", *_BOX, "corners", "format_version"], rows)


def require_on_stimuli(areas: Areas, sizes: Mapping[str, tuple[int, int]], source: Path) -> None:
    """Refuse an area that nobody could have looked at, since its zeros would pass for a result."""
    for stimulus, own in areas.items():
        for name, area in own.items():
            left, top, width, height = area.box
            seen = set(sizes.values()) if stimulus == EVERY_STIMULUS else {sizes.get(stimulus)}
            way_out = "Give areas in the picture's own pixels, from its top left."
            if max(left + width, top + height) <= _FRACTIONS_REACH and min(left, top) > -1:
                raise InputError(source, f"{name!r} of {stimulus} looks like fractions. {way_out}")
            reached = (
                not size or (-width < left < size[0] and -height < top < size[1]) for size in seen
            )
            if not any(reached):
                raise InputError(source, f"{name!r} lies wholly off {stimulus}. {way_out}")


def areas_on(areas: Areas, stimulus: str) -> dict[str, Area]:
    """Those of every stimulus, and this one's own, which win where names are the same."""
    return {**areas.get(EVERY_STIMULUS, {}), **areas.get(stimulus, {})}


def _area(shape: str | None, box: list[float | None], corners: str | None) -> Area:
    shape = (shape or ("polygon" if corners else "rectangle")).lower()
    if shape == "polygon":
        return Polygon(_corners(_unguarded(corners or "")))
    if shape not in _BOXED:
        raise UsageError(f"the shape is rectangle, ellipse or polygon, not {shape[:40]!r}.")
    sides = [side for side in box if side is not None]
    if len(sides) < len(box):
        raise UsageError(f"this {shape} needs {', '.join(_BOX)}.")
    return _BOXED[shape](*sides)


def _corners(typed: str) -> list[Point]:
    text = re.sub(r"[()\[\]]", " ", typed).replace("−", "-")
    words = []
    for part in text.split(";"):
        # Between semicolons, two numbers apart by a space may have decimal commas.
        pair = ";" in text and re.fullmatch(r"\s*(\S*\d)\s+([-\d]\S*)\s*", part)
        words += [n.replace(",", ".") for n in pair.groups()] if pair else re.split(r"[\s,]+", part)
    try:
        values = [float(word) for word in words if word]
        corners = list(zip(values[::2], values[1::2], strict=True))
    except ValueError:
        raise UsageError(f"corners are like 10 20; 90 20; 50 80, not {typed[:60]!r}.") from None
    _require_few(len(corners))
    return corners


def _require_few(corners: int) -> None:
    if corners > MAX_CORNERS:
        raise UsageError(f"A polygon may have at most {MAX_CORNERS:,} corners.")


def _guarded(name: str) -> str:
    """A name's own apostrophe must not be taken for the one that `_unguarded` removes."""
    return re.sub(r"^(?='+[=@+-])", "'", name)


def _unguarded(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    return re.sub(r"^'(?='*[=@+-])", "", cell)
