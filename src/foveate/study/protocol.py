"""[protocol] in study.toml: how `foveate record` runs the experiment."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from foveate.study.settings_section import Positive, Section, Word, folded

Milliseconds = Annotated[float, Field(ge=0, le=3_600_000)]

# Kim et al. (2010), sections 2.2 and 2.3, are the defaults below.
_KUBOTA = {
    "order": "random",
    "practice_trials": 0,
    "calibration_points": 0,
    "validation_points": 0,
    "cross_ms": 2000,
    "click": False,
    "duration_ms": 4000,
    "rating_levels": 3,
}


class ProtocolSettings(Section):
    """A preset, and whatever is to differ from it."""

    preset: Annotated[Literal["kim", "kubota"], Word] = "kim"
    tracker: str = "gazepoint"
    order: Annotated[Literal["apart", "random", "listed"], Word] = "apart"
    seed: int = 0
    practice_trials: int = Field(default=2, ge=0, le=100)
    tracker_calibration: bool = True
    calibration_points: Literal[0, 5, 9, 13] = 13
    validation_points: int = Field(default=16, ge=0, le=100)
    validation_ms: float = Field(default=1500, ge=250, le=30_000)
    tolerance_deg: Positive = 0.75
    max_data_loss: float = Field(default=0.5, gt=0, lt=1)
    cross_ms: Milliseconds = 0
    click: bool = True
    duration_ms: Annotated[Milliseconds, Field(ge=50)] = 5000
    rating_levels: int = Field(default=0, ge=0, le=9)
    question: str = "How interesting was that picture?"
    instructions: str = "Look at each picture freely."
    background: str = Field(default="#000000", pattern=r"^#[0-9a-fA-F]{6}$")
    blur_deg: float = Field(default=0.5, gt=0, le=10)
    aperture_deg: float = Field(default=1.5, gt=0, le=20)

    @model_validator(mode="before")
    @classmethod
    def _from_preset(cls, typed: Any) -> Any:
        if not isinstance(typed, dict):
            return typed
        given = folded(typed, cls.model_fields)
        return _KUBOTA | given if str(given.get("preset")).strip().lower() == "kubota" else given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.rating_levels == 1:
            raise ValueError("rating_levels is 2 to 9, or 0 for no rating")
        return self
