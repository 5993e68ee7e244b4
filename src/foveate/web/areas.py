"""The routes for areas of interest: their shares, and keeping them in a study."""

from typing import Literal

import numpy as np
from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from foveate.gaze.areas import Area, Ellipse, Polygon, Rectangle, share_of_map
from foveate.plot.colours import lift_of
from foveate.web.pictures import ColouredMap, Coordinate
from foveate.web.state import RECORDED, AppState, StimulusSource

_MAX_AREAS = 1000


class DrawnArea(BaseModel):
    """A polygon has its corners; the others have two opposite corners of their box."""

    model_config = ConfigDict(allow_inf_nan=False)

    name: str
    shape: Literal["rectangle", "ellipse", "polygon"]
    points: list[tuple[Coordinate, Coordinate]] = Field(min_length=2, max_length=10_000)
    everywhere: bool = False
    """On every stimulus of the study."""

    @classmethod
    def of(cls, name: str, area: Area, everywhere: bool) -> "DrawnArea":
        left, top, width, height = area.box
        box = [(left, top), (left + width, top + height)]
        points = area.corners if isinstance(area, Polygon) else box
        shape = type(area).__name__.lower()
        return cls.model_validate(
            {"name": name, "shape": shape, "points": points, "everywhere": everywhere}
        )

    @property
    def area(self) -> Area:
        if self.shape == "polygon":
            return Polygon(self.points)
        box = *np.min(self.points, axis=0).tolist(), *np.ptp(self.points, axis=0).tolist()
        return Rectangle(*box) if self.shape == "rectangle" else Ellipse(*box)


class MeasuredAreas(ColouredMap):
    areas: list[DrawnArea] = Field(min_length=1, max_length=_MAX_AREAS)


class Edit(BaseModel):
    """Only the difference is saved, so edits made meanwhile in the file or another tab stay."""

    source: StimulusSource
    before: list[DrawnArea]
    after: list[DrawnArea] = Field(max_length=_MAX_AREAS)


def area_routes(state: AppState) -> APIRouter:
    routes = APIRouter()

    @routes.post("/shares")
    def shares(asked: MeasuredAreas) -> dict[str, dict[str, float | None]]:
        areas = {drawn.name: drawn.area for drawn in asked.areas}
        if asked.model == RECORDED:
            return state.study_with(asked.source).measure(asked.source.id, areas)
        size_px = state.image(asked).shape[::-1]
        predicted = lift_of(state.prediction(asked.choice).values)
        maps = {"share": predicted, "share_of_picture": np.ones((1, 1))}
        return {
            name: {column: share_of_map(area, values, size_px) for column, values in maps.items()}
            for name, area in areas.items()
        }

    @routes.post("/areas")
    def saved(source: StimulusSource) -> list[DrawnArea]:
        return [DrawnArea.of(*found) for found in state.study_with(source).areas(source.id)]

    @routes.put("/areas")
    def save(edit: Edit) -> None:
        removed = [(a.name, a.everywhere) for a in edit.before if a not in edit.after]
        added = [(a.name, a.area, a.everywhere) for a in edit.after if a not in edit.before]
        state.study_with(edit.source).edit_areas(edit.source.id, removed, added)

    return routes
