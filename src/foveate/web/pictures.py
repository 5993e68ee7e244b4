"""The routes for pictures: the picture, its map, the next fixation and paths."""

from collections.abc import Iterable
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query
from pydantic import Field

from foveate.core.arrays import Floats
from foveate.core.display import PRESETS
from foveate.core.grid import degree_grid, resample
from foveate.core.image import Image
from foveate.core.prediction import Model, Prediction
from foveate.image.hot_spots import RADIUS_DEG, hot_spots, likely_path
from foveate.io.image import encode_picture, read_image, write_map
from foveate.io.pdf import count_pages
from foveate.models.kubota.model import Kubota
from foveate.plot.colours import ColourScale, lift_of
from foveate.report.binary_packet import pack
from foveate.report.page import preview
from foveate.report.prediction_card import half_area, per_cent
from foveate.web.eccentricity_circles import ring_outlines
from foveate.web.replay import Replay, replay
from foveate.web.responses import Binary, written
from foveate.web.state import RECORDED, AppState, ModelChoice, StimulusSource

_PREVIEW_PX, _THUMBNAIL_PX = 1600, 240
_SIMULATED_VIEWERS = 12
_MAX_HISTORY = 200

Coordinate = Annotated[float, Field(ge=-1e7, le=1e7)]


class ColouredMap(ModelChoice):
    top: float = Field(default=0, ge=0, le=1e9)
    """The least top of the colour bar, so that two panes can share one."""

    @property
    def choice(self) -> ModelChoice:
        return ModelChoice(source=self.source, model=self.model, screen=self.screen)


class GazeHistory(ColouredMap):
    history: list[tuple[Coordinate, Coordinate]] | None = Field(None, max_length=_MAX_HISTORY)
    """None stands for the whole viewing, and an empty one for the first look from the start."""

    def values(self, prediction: Prediction) -> Floats:
        if self.history is None:
            return prediction.values
        return prediction.values_given(np.array(self.history, float).reshape(-1, 2))


def picture_routes(state: AppState) -> APIRouter:
    routes = APIRouter()

    @routes.get("/thumbnail")
    def thumbnail(source: Annotated[StimulusSource, Query()]) -> Binary:
        # Scrolling through a study should not push what is on the screen out of memory.
        is_open = source.origin == "upload"
        choice = ModelChoice(source=source, model="")
        image = state.image(choice) if is_open else read_image(state.path(source))
        small = preview(image.pixels, _THUMBNAIL_PX)
        return Binary(encode_picture(small[: 2 * _THUMBNAIL_PX], ".jpg"), media_type="image/jpeg")

    @routes.post("/picture")
    def picture(choice: ModelChoice) -> Binary:
        image = state.image(choice)
        small = preview(image.pixels, min(_PREVIEW_PX, max(image.shape)))
        pages = count_pages(state.path(choice.source))
        facts = {"width": image.width, "height": image.height, "pages": pages}
        return Binary(pack(facts, jpeg=np.frombuffer(encode_picture(small, ".jpg"), np.uint8)))

    @routes.post("/map")
    def whole_viewing(asked: ColouredMap) -> Binary:
        image, prediction = state.image(asked), state.prediction(asked.choice)
        area = half_area(lift_of(prediction.values))
        facts = {
            "half_area": per_cent(area),
            "spots": [spot._asdict() for spot in hot_spots(prediction.values, image)],
            "spot_radius_deg": RADIUS_DEG,
            "px_per_deg": image.viewing.px_per_deg,
            "start": image.viewing.start,
            "screen": _screen(state, asked),
            "uses_gaze": prediction.next_fixation is not None,
        }
        return _levels(prediction.values, image, asked.top, facts)

    @routes.post("/next")
    def next_fixation(asked: GazeHistory) -> Binary:
        image, prediction = state.image(asked), state.prediction(asked.choice)
        eye = asked.history[-1] if asked.history else image.viewing.start
        model = None if asked.model == RECORDED else state.model(asked.model)
        radii_deg = _radii_deg([model, state.model("kubota")])
        outlines = ring_outlines(image.viewing, eye, radii_deg).round(1).tolist()
        rings = [{"deg": deg, "points": p} for deg, p in zip(radii_deg, outlines, strict=True)]
        facts: dict[str, object] = {"eye": eye, "rings": rings}
        return _levels(asked.values(prediction), image, asked.top, facts)

    @routes.post("/paths")
    def paths(choice: ModelChoice) -> dict[str, list[Replay]]:
        if choice.model == RECORDED:
            return {"viewers": state.study_with(choice.source).replays(choice.source.id)}
        image, prediction = state.image(choice), state.prediction(choice)
        likely = likely_path(prediction, image, np.empty((0, 2)))
        simulated = prediction.sample(_SIMULATED_VIEWERS, rng=0)
        return {
            "likely": [replay("likeliest path", likely)],
            "simulated": [replay(p.subject, p.points, p.duration_ms) for p in simulated],
        }

    @routes.post("/map.png")
    def map_file(asked: GazeHistory) -> Binary:
        image, values = state.image(asked), asked.values(state.prediction(asked.choice))
        return written(".png", lambda path: write_map(path, image.density(values)))

    return routes


def _levels(values: Floats, image: Image, top: float, facts: dict[str, object]) -> Binary:
    """A map as places on the colour bar, at a size that is quick to send and smooth to enlarge."""
    lift = lift_of(values)
    scale = ColourScale(max(top, float(lift.max())))
    rows, columns = degree_grid(image.shape, image.viewing.px_per_deg)
    legend = {"top": scale.top, "ticks": scale.ticks, "chance": scale.chance}
    levels = resample(scale.levels(lift), (rows, columns))
    return Binary(pack({**facts, **legend, "columns": columns}, levels=levels))


def _radii_deg(models: Iterable[Model | None]) -> tuple[float, ...]:
    return next(model for model in models if isinstance(model, Kubota)).weights.regions.radii_deg


def _screen(state: AppState, choice: ModelChoice) -> str:
    if choice.source.origin == "study":
        return str(state.study_with(choice.source).study.settings.display)
    return PRESETS[choice.screen].screen
