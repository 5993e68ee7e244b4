"""Attention in colour, and the legend that goes with it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from foveate.core.arrays import Floats, Pixels
from foveate.core.grid import as_density, resample

# Inferno is perceptually uniform, and readable in grey and with colour blindness.
_INFERNO = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_INFERNO)
COLOURS: Pixels = np.array(_INFERNO[:, 0, ::-1], np.uint8)
_CHANCE_LEVEL = 0.2
_OPACITY = 0.62


@dataclass(frozen=True)
class ColourScale:
    """From attention, in multiples of chance, to a place on the colour bar.

    It is linear, unless the top is so high that chance would be lost in the black.
    """

    top: float

    def __post_init__(self) -> None:
        vars(self)["top"] = max(self.top, 2)

    def position(self, lift: Floats) -> Floats:
        exponent = min(1, math.log(_CHANCE_LEVEL) / -math.log(self.top))
        return np.asarray((lift / np.float32(self.top)).clip(0, 1) ** exponent)

    def levels(self, lift: Floats) -> Pixels:
        return (self.position(lift) * 255 + 0.5).astype(np.uint8)

    @property
    def chance(self) -> float:
        """Where 1× lies on the bar, from 0 to 1."""
        return float(self.position(np.array(1, np.float32)))

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """Per cent along the bar, and the label there."""
        ticks = [(0.0, "0")]
        for lift in (step * 10**power for power in range(6) for step in (1, 2, 5)):
            place = 100 * float(self.position(np.array(lift, np.float32)))
            if ticks[-1][0] + 14 < place < 88:
                ticks.append((round(place, 1), f"{lift}×"))
        return [*ticks, (100.0, f"{self.top:.1f}×" if self.top < 10 else f"{self.top:.0f}×")]


def lift_of(values: Floats) -> Floats:
    """A picture's map in multiples of chance."""
    return as_density(values, (values.shape[0], values.shape[1])) * np.float32(values.size)


def overlay(
    pixels: Pixels, values: Floats, scale: ColourScale | None = None
) -> tuple[Pixels, ColourScale]:
    """A map of any working size, in colour over the picture in grey; by default up to its peak."""
    lift = lift_of(values)
    scale = scale or ColourScale(float(lift.max()))
    levels = resample(scale.levels(lift), (pixels.shape[0], pixels.shape[1]))
    heat = cv2.applyColorMap(levels, COLOURS[:, None])
    grey = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return np.asarray(cv2.addWeighted(heat, _OPACITY, grey, 1 - _OPACITY, 0, heat), np.uint8), scale
