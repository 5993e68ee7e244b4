"""Finding a table's header row, and our columns in it, however they are spelt."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from foveate.core.errors import InputError
from foveate.io.text import FilePath

Columns = Mapping[str, Sequence[str | re.Pattern[str]]]
"""From our name for a column to the headers that mean it, best first.

Case, spaces, brackets, "_" and "-" are ignored, so "duration_ms" finds "Duration (ms)".
A pattern must match the whole header, in lower case.
"""
SEPARATORS = "\t,;|"
MAX_TITLE_LINES = 1000
MAX_HEADER_CHARACTERS = 100_000


@dataclass(frozen=True)
class Header:
    """A table's header row, and where our columns are in it."""

    line: int
    """From 1; or 0 for a data frame's column names."""
    body_offset: int
    separator: str
    cells: list[str]
    places: dict[str, list[int]]


def header_rows(text: str) -> Iterator[Header]:
    """Every way to read one of the first lines as a header, with no columns placed yet."""
    for number, line in enumerate(islice(re.finditer(r"[^\n]*\n?", text), MAX_TITLE_LINES), 1):
        if line.end() - line.start() > MAX_HEADER_CHARACTERS or not line[0].strip():
            continue
        for separator in [mark for mark in SEPARATORS if mark in line[0]] or ",":
            cells = next(csv.reader([line[0]], delimiter=separator, skipinitialspace=True))
            cells[0] = cells[0].lstrip("\ufeff#")
            yield Header(number, line.end(), separator, [cell.strip() for cell in cells], {})


def find_columns(cells: Sequence[str], columns: Columns) -> dict[str, list[int]]:
    """For each column that is among these header cells, the places of its best name."""
    folded = [" ".join(cell.lower().split()) for cell in cells]
    letters = [_letters(cell) for cell in cells]
    places: dict[str, list[int]] = {}
    for name, accepted in columns.items():
        for header in accepted:
            if isinstance(header, str):
                wanted = _letters(header)
                found = [n for n, cell in enumerate(letters) if cell == wanted]
                # Experiment Builder puts Trial_Index_ beside TRIAL_INDEX.
                found = [n for n in found if folded[n] == header.lower()] or found
            else:
                found = [n for n, cell in enumerate(folded) if header.fullmatch(cell)]
            if found:
                places[name] = found
                break
    return places


def _letters(header: str) -> str:
    return re.sub(r"[\s_()\[\]-]+", "", header.lower())


def find_header(path: FilePath, text: str, required: Columns, optional: Columns) -> Header:
    return choose_header(path, header_rows(text), required, optional)


def choose_header(
    path: FilePath, rows: Iterable[Header], required: Columns, optional: Columns
) -> Header:
    """The first of these rows that has all the `required` columns."""
    nearest, best = None, (-1, False)
    for row in rows:
        found = find_columns(row.cells, required)
        if len(found) == len(required):
            row.places.update(found | find_columns(row.cells, optional))
            return row
        if (rank := (len(found), sum(map(bool, row.cells)) > 1)) > best:
            nearest, best = row, rank
    if nearest is None:
        raise InputError(path, "it holds no table. It needs a header row and rows of values.")
    found = find_columns(nearest.cells, required)
    missing = [
        f"{name} (headed {' or '.join(h for h in accepted if isinstance(h, str)) or name})"
        for name, accepted in required.items()
        if name not in found
    ]
    listed = ", ".join(cell[:40] for cell in nearest.cells[:40] if cell)
    where = f"Line {nearest.line}" if nearest.line else "It"
    raise InputError(path, f"it has no column for {', '.join(missing)}. {where} has: {listed}.")


def other_columns(header: Header, ours: Sequence[str]) -> dict[str, int]:
    used = {found[0] for found in header.places.values()}
    others: dict[str, int] = {}
    for place, cell in enumerate(header.cells):
        if cell and place not in used:
            others[f"{cell} ({place + 1})" if cell in ours or cell in others else cell] = place
    return others
