"""The score report's part on areas of interest."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from foveate.evaluate.scores import Scores
from foveate.gaze.areas import Area
from foveate.plot.annotations import Canvas
from foveate.report.formatting import Cell, amount
from foveate.report.page import Picture, preview
from foveate.study.areas import areas_on
from foveate.study.study import Study

MAX_STIMULI_SHOWN = 12
_WIDTH_PX = 520
_MEASURES = {
    "share_of_viewings": ("Viewings that reach it", "{:.0%}"),
    "dwell_ms": ("Dwell (ms)", "{:,.0f}"),
    "first_fixation_ms": ("First fixation (ms)", "{:,.0f}"),
    "visits": ("Visits", "{:.1f}"),
    "share_of_picture": ("Share of picture", "{:.1%}"),
    "measured_share": ("Measured share", "{:.1%}"),
}


@dataclass(frozen=True)
class Panel:
    picture: Picture
    header: list[str]
    rows: list[list[Cell]]


def panels(scores: Scores) -> list[Panel]:
    found = []
    for table in scores.areas.partition_by("stimulus")[:MAX_STIMULI_SHOWN]:
        name, models = table["stimulus"][0], table["model"].unique(maintain_order=True)
        rows: list[list[Cell]] = [
            [
                f"{n}. {one['area'][0]}",
                *(amount(one[column][0], style) for column, (_, style) in _MEASURES.items()),
                *(amount(share, "{:.1%}") for share in one["predicted_share"]),
            ]
            for n, one in enumerate(table.partition_by("area"), 1)
        ]
        header = ["Area", *(title for title, _ in _MEASURES.values()), *models]
        picture = _draw(scores.study, name, areas_on(scores.study.areas, name))
        found.append(Panel(picture, header, rows))
    return found


def _draw(study: Study, name: str, areas: Mapping[str, Area]) -> Picture:
    image = study.stimulus(name)
    canvas = Canvas(preview(image.pixels, _WIDTH_PX), image.width)
    for n, area in enumerate(areas.values(), 1):
        outline = area.outline()
        canvas.line(np.vstack([outline, outline[:1]]))
        canvas.badge(outline[0, 0], outline[0, 1], str(n))
    return Picture.of(name, canvas.pixels)
