"""Charts as SVG, for the page and as files."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from foveate.report.page import data_uri
from foveate.runtime.atomic_write import write_bytes

# Okabe and Ito's colours.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a5195", "#8c6d31")
GREYS = (("#8a8a8a", ":"), ("#222222", "--"), ("#222222", "-."))
Style = dict[str, Any]

_SETTINGS: dict[Any, Any] = {
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#ececec",
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "foveate",
    # Names are the user's text, whatever dollar signs they hold.
    "text.parse_math": False,
}


@dataclass(frozen=True)
class Chart:
    name: str
    caption: str
    svg: bytes

    @property
    def uri(self) -> str:
        return data_uri("image/svg+xml", self.svg)

    def save(self, folder: Path) -> None:
        write_bytes(folder / f"{self.name}.svg", self.svg)


def chart(
    name: str, caption: str, size_in: tuple[float, float], draw: Callable[[Figure], None]
) -> Chart:
    content = BytesIO()
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        # The browser supplies the glyphs, so those that matplotlib's font lacks do not matter.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(size_in, layout="constrained")
        draw(figure)
        figure.savefig(content, format="svg", metadata={"Date": None})
    return Chart(name, caption, content.getvalue())


def panels(figure: Figure, count: int, columns: int | None = None, **sharing: Any) -> list[Axes]:
    columns = min(count, columns or count)
    axes = list(figure.subplots(-(count // -columns), columns, squeeze=False, **sharing).flat)
    for spare in axes[count:]:
        spare.remove()
    return axes[:count]


def styles(names: Sequence[str], references: Sequence[str] = ()) -> dict[str, Style]:
    """A colour for each name, and a grey dash for each reference."""
    colours: Iterator[str] = cycle(PALETTE)
    greys = dict(zip(references, GREYS, strict=False))
    pairs = {name: greys.get(name) or (next(colours), "-") for name in names}
    return {name: {"color": colour, "linestyle": dash} for name, (colour, dash) in pairs.items()}


def numbers(rows: pl.DataFrame, measure: str) -> list[np.ndarray]:
    """A measure, and the low and high ends of its interval, with NaN for null."""
    return [rows[measure + end].cast(pl.Float64).to_numpy() for end in ("", "_low", "_high")]


def curves(
    axes: Axes, rows: pl.DataFrame, x: str, measure: str, style: Mapping[str, Style]
) -> None:
    """A line with a band for each model."""
    for (model,), one in rows.group_by("model", maintain_order=True):
        middle, low, high = numbers(one, measure)
        axes.plot(one[x], middle, marker="o", markersize=3, label=model, **style[model])
        axes.fill_between(one[x], low, high, color=style[model]["color"], alpha=0.13, linewidth=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def dots(axes: Axes, rows: pl.DataFrame, x: str, measure: str, style: Mapping[str, Style]) -> None:
    """A dot with its interval for each model, at each level of `x`."""
    levels = rows[x].unique(maintain_order=True).to_list()
    for n, ((model,), one) in enumerate(rows.group_by("model", maintain_order=True)):
        places = [levels.index(level) + 0.5 * (n + 0.5) / len(style) - 0.25 for level in one[x]]
        middle, low, high = numbers(one, measure)
        colour, is_reference = style[model]["color"], style[model]["linestyle"] != "-"
        marker = {"-": "o", ":": "s", "--": "D", "-.": "^"}[style[model]["linestyle"]]
        axes.vlines(places, low, high, color=colour, linewidth=1)
        axes.plot(
            places, middle, marker, color=colour, markersize=4 if is_reference else 5, label=model
        )
    level_ticks(axes, levels)


def level_ticks(axes: Axes, levels: Sequence[object]) -> None:
    labels = [short("(none)" if level is None else str(level)) for level in levels]
    tilt: Style = {"rotation": 40, "ha": "right"} if sum(map(len, labels)) > 50 else {}
    axes.set_xticks(range(len(labels)), labels, **tilt)


def legend(figure: Figure, names: Sequence[str]) -> None:
    """One legend beside all panels, for the lines that have these labels."""
    lines = {line.get_label(): line for axes in figure.axes for line in axes.lines}
    drawn = [name for name in names if name in lines]
    figure.legend([lines[n] for n in drawn], list(map(short, drawn)), loc="outside right upper")


def short(label: str) -> str:
    label = "".join(letter if letter.isprintable() else "?" for letter in label)
    return label if len(label) <= 32 else f"{label[:20]}…{label[-11:]}"
