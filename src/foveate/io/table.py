"""Tables: delimited text as programs and people save it, and data frames."""

import csv
import io
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType
from typing import Any, Literal, Protocol

import polars as pl

from foveate.core.errors import InputError
from foveate.core.limits import MAX_ROWS
from foveate.io.table_header import (
    Columns,
    Header,
    choose_header,
    find_header,
    other_columns,
)
from foveate.io.text import FilePath, read_text

MISSING = ("", ".", "-", "--", "?", "na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none")

DecimalMark = Literal[".", ","]

_NO_COLUMNS: Columns = MappingProxyType({})
_OTHER_MARK = {".": ",", ",": "."}
_GROUPED = r"^[+-]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+(?:[{decimal}]\d*)?$"
# The mark is followed by other than three digits, or preceded by what cannot be a first group.
_DECIMAL = (
    r"^[+-]?(?:[\d{other}]*[{mark}](?:\d{{1,2}}|\d{{4,}})"
    r"|(?:0?|\d{{4,}}|\d+[{other}][\d{other}]+)[{mark}]\d+)$"
)


class PandasFrame(Protocol):
    """pandas is not a dependency, so its frames are known by what is used of them."""

    @property
    def index(self) -> Any: ...

    def items(self) -> Iterable[tuple[Any, Any]]: ...


DataFrame = pl.DataFrame | PandasFrame


@dataclass(frozen=True)
class Table:
    """The rows below a header, as text until `numbers` is asked for."""

    path: FilePath
    cells: pl.DataFrame
    lines: pl.Series
    """Each row's line in the file, from 1."""
    headers: Mapping[str, str]
    """Each column's header as the file spells it."""
    others: tuple[str, ...]
    """The columns that were not asked for, kept under their own headers."""
    separator: str
    decimal_mark: DecimalMark | None = None
    """As the user states it, for where the numbers themselves do not tell."""
    settling: str = ""
    """How the user could state it, as the end of a sentence."""
    row_word: str = "line"
    """A data frame has a "row", and its `lines` count from 0."""

    def __len__(self) -> int:
        return len(self.lines)

    def has(self, name: str) -> bool:
        return name in self.headers

    def text(self, name: str) -> pl.Series:
        """A column without surrounding space; null where a cell is empty."""
        return self.cells[name]

    def numbers(self, name: str, *, in_doubt_decimal: bool = False) -> pl.Series:
        """A column as Float64; null where a cell is empty or marked as missing.

        Where nothing in the table tells what "1,204" means, it is refused, unless the writer is
        known not to group thousands: `in_doubt_decimal`.
        """
        text = self.cells[name]
        values = text.cast(pl.Float64, strict=False)
        if values.null_count() > text.null_count() or self._may_group(text, "."):
            text = text.set(text.str.to_lowercase().is_in(MISSING), None)
            text = text.str.replace_all("−", "-", literal=True)
            text = text.str.replace_all(r"(\d)[\s'’](\d{3})", "$1$2")
            text = self._with_decimal_points(name, text, in_doubt_decimal)
            values = text.cast(pl.Float64, strict=False)
        wrong = (values.is_null() & text.is_not_null()) | values.is_infinite()
        self.refuse(name, wrong, "is not a number. Correct it, or leave the cell empty.")
        return values.fill_nan(None)

    def refuse(self, name: str, wrong: pl.Series, reason: str) -> None:
        """Raise for the first `wrong` row: "line 7: '1..2' in column x " and then `reason`."""
        if wrong.any():
            row = wrong.arg_true()[0]
            value = (self.cells[name][row] or "")[:60]
            where = f"{self.row_word} {self.lines[row]}: {value!r} in column {self.headers[name]}"
            raise InputError(self.path, f"{where} {reason}")

    def where(self, keep: pl.Series) -> "Table":
        """Only these rows."""
        return replace(self, cells=self.cells.filter(keep), lines=self.lines.filter(keep))

    def _may_group(self, text: pl.Series, mark: str) -> bool:
        """Whether every cell with this mark could be using it between thousands."""
        marked = text.filter(text.str.contains(mark, literal=True))
        grouped = _GROUPED.format(mark=mark, decimal=_OTHER_MARK[mark])
        return (
            len(marked) > 0
            and marked.head(100).str.contains(grouped).all()
            and marked.str.contains(grouped).all()
        )

    @cached_property
    def _decimal_marks(self) -> set[str]:
        return set().union(*map(_decimal_marks, self.cells))

    def _with_decimal_points(self, name: str, text: pl.Series, in_doubt_decimal: bool) -> pl.Series:
        has_comma = text.str.contains(",", literal=True)
        if not (has_comma.any() or self._may_group(text, ".")):
            return text
        marks = _decimal_marks(text) or self._decimal_marks
        # A file that commas separate, as foveate's own are, has none in bare numbers.
        is_stated = (
            len(marks) != 1 and self.decimal_mark and (self.separator != "," or has_comma.any())
        )
        marks = {str(self.decimal_mark)} if is_stated else marks
        if len(marks) != 1:
            mark = "," if has_comma.any() else "."
            is_grouped = text.str.contains(_GROUPED.format(mark=mark, decimal=_OTHER_MARK[mark]))
            is_usual = mark == "." or (self.separator == ";" and not marks)
            if not (in_doubt_decimal and not marks) and (
                not is_usual or _continues(text, is_grouped, mark)
            ):
                self.refuse(
                    name,
                    is_grouped,
                    f"may have a decimal {'comma' if mark == ',' else 'point'} or a thousands "
                    "separator. Save the numbers with decimal points and no thousands "
                    f"separators{self.settling}.",
                )
            return text.str.replace(",", ".", literal=True)
        (decimal,) = marks
        mark = _OTHER_MARK[decimal]
        grouped = text.str.contains(_GROUPED.format(mark=mark, decimal=decimal)).fill_null(False)
        is_whole_column = grouped.sum() == text.count() and not has_comma.any()
        if is_whole_column and not is_stated:
            # Some exports write times with points beside positions with commas.
            return text
        text = text.str.replace_all(mark, "", literal=True).zip_with(grouped, text)
        return text.str.replace(",", ".", literal=True)


def _continues(text: pl.Series, is_grouped: pl.Series, mark: str) -> bool:
    """Whether 1.204 is nearer to the column's whole numbers as 1204, as it is beside 651."""
    whole = text.filter(~is_grouped).cast(pl.Float64, strict=False).abs()
    marked = text.filter(is_grouped).str.replace_all(mark, "", literal=True)
    usual = whole.filter(whole > 1).median()
    large = marked.cast(pl.Float64, strict=False).abs().median()
    if not (isinstance(usual, float) and isinstance(large, float)):
        return False
    return large / usual < math.sqrt(1000)


def _decimal_marks(text: pl.Series) -> set[str]:
    """The marks that some cell uses in a way only a decimal mark can be."""
    return {
        mark
        for mark, other in (".,", ",.")
        if text.str.contains(_DECIMAL.format(mark=mark, other=other)).any()
    }


def read_table(
    path: FilePath, required: Columns, optional: Columns = _NO_COLUMNS, keep_others: bool = False
) -> Table:
    """Read the table whose header row has all the `required` columns."""
    return parse_table(path, read_text(path), required, optional, keep_others)


def parse_table(
    path: FilePath,
    text: str,
    required: Columns,
    optional: Columns = _NO_COLUMNS,
    keep_others: bool = False,
    *,
    first_line: int = 1,
) -> Table:
    """`read_table` for text already read, which begins at the file's `first_line`."""
    header = find_header(path, text, required, optional)
    others = other_columns(header, [*required, *optional]) if keep_others else {}
    places = _single_places(path, header, f"line {header.line + first_line - 1}") | others
    cells, lines = _split(path, text[header.body_offset :], header, places, first_line)
    return _filled_rows(path, cells, lines, header, places, others)


def frame_table(path: FilePath, frame: DataFrame, required: Columns, optional: Columns) -> Table:
    """`read_table` for a polars or pandas frame, keeping other columns. Errors name `path`."""
    columns: list[tuple[object, Any]]
    if isinstance(frame, pl.DataFrame):
        columns = [(column.name, column) for column in frame]
    elif hasattr(frame, "iloc") and hasattr(frame, "columns"):
        # A pandas index that has a name is data, as after set_index("subject").
        named = [n for n in frame.index.names if n is not None and n not in frame.columns]
        columns = [*((n, frame.index.get_level_values(n)) for n in named), *frame.items()]
    else:
        raise InputError(path, f"give a polars or pandas DataFrame, not a {type(frame).__name__}.")
    names = Header(0, 0, ",", [str(name).strip() for name, _ in columns], {})
    header = choose_header(path, [names], required, optional)
    others = other_columns(header, [*required, *optional])
    places = _single_places(path, header, "it") | others
    cells = pl.DataFrame({name: _as_text(columns[place][1]) for name, place in places.items()})
    rows = pl.int_range(len(cells), eager=True)
    return replace(_filled_rows(path, cells, rows, header, places, others), row_word="row")


def _as_text(column: Any) -> pl.Series:
    """A polars or pandas column as a file would hold it. `pl.from_pandas` would need pyarrow."""
    if not isinstance(column, pl.Series):
        values = column.to_numpy()
        if values.dtype.kind not in "iuf" or column.dtype.kind in "iu":
            values = column.astype(object).where(column.notna(), None).tolist()
        try:
            column = pl.Series(values)
        except (TypeError, ValueError, OverflowError):
            column = pl.Series(values, dtype=pl.Object)
    if column.dtype.is_float():
        column = column.fill_nan(None)
        # One gap makes floats of a column of ids, and viewer 7 is not to become "7.0".
        if ((column == column.round()) & (column.abs() < 2**53)).all():
            column = column.cast(pl.Int64)
    text = None
    if column.dtype != pl.Object:
        with suppress(pl.exceptions.PolarsError):
            text = column.cast(pl.String)
    if text is None:
        text = pl.Series([v if v is None else str(v) for v in column.to_list()], dtype=pl.String)
    return pl.Series(text.str.strip_chars().replace("", None))


def _single_places(path: FilePath, header: Header, where: str) -> dict[str, int]:
    for found in header.places.values():
        if len(found) > 1:
            raise InputError(
                path,
                f"{where} has {len(found)} columns called {header.cells[found[0]]!r}. Rename or "
                "remove all but one.",
            )
    return {name: found[0] for name, found in header.places.items()}


def _filled_rows(
    path: FilePath,
    cells: pl.DataFrame,
    lines: pl.Series,
    header: Header,
    places: Mapping[str, int],
    others: Iterable[str],
) -> Table:
    headers = {name: header.cells[place] for name, place in places.items()}
    is_empty = pl.all_horizontal(pl.all().is_null())
    # Files joined end to end repeat their header.
    is_header = pl.all_horizontal(pl.nth(n).eq_missing(h) for n, h in enumerate(headers.values()))
    table = Table(path, cells, lines, headers, tuple(others), header.separator)
    return table.where(cells.select(~is_empty & ~is_header).to_series())


def _split(
    path: FilePath, body: str, header: Header, places: Mapping[str, int], first_line: int
) -> tuple[pl.DataFrame, pl.Series]:
    """The wanted cells of every row, and the rows' lines."""
    count = body.count("\n") + (body[-1:] not in "\n")
    if count > MAX_ROWS:
        raise InputError(path, f"it has more than {MAX_ROWS:,} rows. Split it into parts.")
    # One column more than the header has, to see rows that overflow it.
    width = max(n for n, cell in enumerate(header.cells) if cell) + 1
    wanted = sorted({*places.values(), width})
    first = header.line + first_line
    frame = _split_lines(body, header.separator, width, wanted)
    if frame is not None and len(frame) == count:
        lines = pl.int_range(first, first + count, eager=True)
    else:
        frame, lines = _split_records(path, body, header.separator, wanted, first)
    frame = frame.select(pl.all().str.strip_chars().replace("", None))
    if (overflowing := frame[str(width)].is_not_null()).any():
        raise InputError(
            path,
            f"line {lines.filter(overflowing)[0]} has more cells than the header's {width}. "
            f"Put quotes around values that contain {header.separator!r}.",
        )
    return pl.DataFrame({name: frame[str(place)] for name, place in places.items()}), lines


def _split_lines(body: str, separator: str, width: int, wanted: list[int]) -> pl.DataFrame | None:
    """The fast way, or None where quotes are not as RFC 4180 has them."""
    if '"' in body and (f'{separator} "' in body or f'" {separator}' in body):
        return None
    numbered = separator.join(map(str, range(width + 1)))
    try:
        return pl.read_csv(
            f"{numbered}\n{body}".encode(),
            columns=wanted,
            separator=separator,
            infer_schema=False,
            truncate_ragged_lines=True,
        )
    except pl.exceptions.PolarsError:
        return None


def _split_records(
    path: FilePath, body: str, separator: str, wanted: list[int], first: int
) -> tuple[pl.DataFrame, pl.Series]:
    """The slow way, for stray or padded quotes and cells of several lines."""
    # A last row of our own is swallowed only by a quote that is never closed.
    reader = csv.reader(io.StringIO(f"{body}\nend"), delimiter=separator, skipinitialspace=True)
    rows, lines, row = [], [first], [""]
    try:
        for row in reader:
            rows.append([row[place] if place < len(row) else None for place in wanted])
            lines.append(first + reader.line_num)
    except csv.Error:
        lines.append(0)
    if row != ["end"]:
        raise InputError(path, f"line {lines[-2]} opens a quote that is never closed. Close it.")
    schema = {str(place): pl.String for place in wanted}
    return pl.DataFrame(rows[:-1], schema, orient="row"), pl.Series(lines[:-2], dtype=pl.Int64)
