"""Writing tables that a spreadsheet opens as values, never as formulas."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from foveate.runtime.atomic_write import atomic, write_bytes

if TYPE_CHECKING:
    import polars as pl

# Text that starts like a formula and is not a plain signed number.
_FORMULA = r"^([=@\t\r]|[+-]$|[+-].*[^0-9.\n]|[+-].*\n)"
_ROWS_AT_ONCE = 2**17


def _as_text(cell: object) -> object:
    return re.sub(_FORMULA, r"'\1", cell) if isinstance(cell, str) else cell


def rows_as_csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> bytes:
    """For small tables; this needs no polars, which takes longer to import than a prediction."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_as_text(row.get(name)) for name in columns] for row in rows)
    return text.getvalue().encode(errors="replace")


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    write_bytes(path, rows_as_csv(columns, rows))


def guarded(frame: "pl.DataFrame") -> "pl.DataFrame":
    import polars as pl

    as_text = frame.with_columns(pl.col(pl.String).str.replace(_FORMULA, "'$1"))
    return as_text.rename(lambda name: str(_as_text(name)))


def write_frame(path: Path, frame: "pl.DataFrame") -> None:
    # In slices, so that a long table is never copied whole.
    with atomic(path) as partial, partial.open("wb") as file:
        for first in range(0, max(len(frame), 1), _ROWS_AT_ONCE):
            rows = guarded(frame.slice(first, _ROWS_AT_ONCE))
            # Written here, since polars would drop the cause of a failure such as a full disk.
            file.write(rows.write_csv(include_header=not first).encode())
