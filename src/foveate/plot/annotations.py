"""Numbered circles and paths drawn over a picture, and the colour bar below one."""

from collections.abc import Sequence
from itertools import cycle

import cv2
import numpy as np
import PIL.Image

from foveate.core.arrays import Floats, Pixels
from foveate.core.grid import resample
from foveate.core.scanpath import Scanpath
from foveate.plot.colours import COLOURS, ColourScale

Colour = tuple[int, int, int]
WHITE, INK, BLUE = (255, 255, 255), (20, 20, 28), (0, 114, 178)
# Okabe and Ito's colours, which stay apart with colour blindness.
VIEWER_COLOURS = [
    (230, 159, 0), (86, 180, 233), (0, 158, 115), (240, 228, 66), (213, 94, 0), (204, 121, 167),
]  # fmt: skip


class Canvas:
    """A copy of a reduced picture, drawn on in the full picture's coordinates."""

    def __init__(self, pixels: Pixels, full_width: int) -> None:
        self.pixels = pixels.copy()
        self._zoom = pixels.shape[1] / full_width
        self._unit = max(1, round(min(pixels.shape[1], 2 * pixels.shape[0]) / 400))

    def circle(self, x: float, y: float, radius_px: float) -> None:
        for colour, width in (INK, self._unit + 2), (WHITE, self._unit):
            radius = round(radius_px * self._zoom)
            cv2.circle(self.pixels, self._at(x, y), radius, colour, width, cv2.LINE_AA)

    def badge(self, x: float, y: float, label: str, colour: Colour = INK) -> None:
        radius = 7 * self._unit + 2
        height, width = self.pixels.shape[:2]
        across, down = self._at(x, y)
        centre = min(max(across, radius), width - radius), min(max(down, radius), height - radius)
        cv2.circle(self.pixels, centre, radius + 1, WHITE, -1, cv2.LINE_AA)
        cv2.circle(self.pixels, centre, radius, colour, -1, cv2.LINE_AA)
        font, size = cv2.FONT_HERSHEY_DUPLEX, radius / 24
        (text_width, text_height), _ = cv2.getTextSize(label, font, size, 1)
        corner = centre[0] - text_width // 2, centre[1] + text_height // 2
        cv2.putText(self.pixels, label, corner, font, size, WHITE, 1, cv2.LINE_AA)

    def line(self, points: Floats | Sequence[Sequence[float]], colour: Colour = WHITE) -> None:
        corners = [np.array([self._at(x, y) for x, y in points], np.int32)]
        cv2.polylines(self.pixels, corners, False, INK, self._unit + 1, cv2.LINE_AA)
        cv2.polylines(self.pixels, corners, False, colour, self._unit, cv2.LINE_AA)

    def dots(self, points: Floats, colour: Colour) -> None:
        for x, y in points:
            for shade, radius in (INK, 3 * self._unit + 1), (colour, 3 * self._unit):
                cv2.circle(self.pixels, self._at(x, y), radius, shade, -1, cv2.LINE_AA)

    def _at(self, x: float, y: float) -> tuple[int, int]:
        across, down = np.clip([x * self._zoom, y * self._zoom], -(2**20), 2**20)
        return int(across), int(down)


def draw_paths(
    pixels: Pixels, width: int, paths: Sequence[Scanpath], *, joined: bool, numbered: int = 0
) -> Pixels:
    """`numbered` is how many of each path's first fixations show their place in it."""
    canvas = Canvas(pixels, width)
    for path, colour in zip(paths, cycle(VIEWER_COLOURS)):
        if joined and len(path.targets):
            canvas.line(path.targets, colour)
        canvas.dots(path.targets, colour)
    for path in paths:
        for place, (x, y) in enumerate(path.targets[:numbered], 1):
            canvas.badge(x, y, str(place))
    return canvas.pixels


def colour_bar(scale: ColourScale, width_px: int, what: str = "Attention") -> Pixels:
    """A white strip with the scale on it."""
    from PIL import ImageDraw, ImageFont

    unit = width_px / 100
    strip = PIL.Image.new("RGB", (width_px, max(1, round(8 * unit))), WHITE)
    bar = resample(COLOURS[None], (max(1, round(2.2 * unit)), max(1, round(48 * unit))))
    strip.paste(PIL.Image.fromarray(bar), (round(48 * unit), round(1.5 * unit)))
    pen, font = ImageDraw.Draw(strip), ImageFont.load_default(max(1, 2.4 * unit))
    pen.text((2 * unit, 2.6 * unit), f"{what}, in multiples of chance", INK, font, "lm")
    for place, label in scale.ticks:
        pen.text(((48 + 0.48 * place) * unit, 5.7 * unit), label.rstrip("×"), INK, font, "mm")
    return np.asarray(strip)
