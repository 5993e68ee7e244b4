"""Screens, and how a picture on one meets the eye."""

import math
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.errors import UsageError

Point = tuple[float, float]
Origin = Point | tuple[Floats, Floats] | Floats
"""An x and a y: of one point, or as arrays."""
Box = tuple[float, float, float, float]
Fitting = Literal["centred", "fitted", "stretched", "scrolled"]
Placement = Fitting | Box
PLACEMENTS = '"centred", "fitted", "stretched", "scrolled" or [left, top, width, height]'

# Taller than this many widths, a picture is scrolled; phone screenshots reach 2.3.
PAGE_ASPECT = 2.5
# Narrower than this, a long picture is a strip seen whole, not a page.
PAGE_MIN_WIDTH_PX = 320
# From a phone held close to the back of a cinema.
_DISTANCES_CM = 10, 3000
# Of a screen's longer side. Beyond these, one length is nearly always in another unit.
_SCREEN_SPANS_DEG = 6, 140
# A 4:3 mode that is stretched over a 21:9 panel reaches 1.75.
_MOST_PIXEL_ASPECT = 1.8


def _require_positive(**quantities: float) -> None:
    for name, value in quantities.items():
        if not (math.isfinite(value) and value > 0):
            raise UsageError(f"{name} must be a number above 0, not {value}.")


def require_possible_scale(size: tuple[int, int], px_per_deg: float) -> None:
    _require_positive(px_per_deg=px_per_deg)
    if min(size) / px_per_deg > 180:
        raise UsageError(
            f"At px_per_deg = {px_per_deg:g}, {min(size)} pixels would span "
            f"{min(size) / px_per_deg:,.0f}°, more than anyone sees. Give the pixels in one "
            "degree, usually 20 to 60."
        )


def is_page(width: int, height: int) -> bool:
    """Whether a picture is so long that people would scroll through it."""
    return height > PAGE_ASPECT * width and width >= PAGE_MIN_WIDTH_PX


@dataclass(frozen=True)
class ViewingGeometry:
    """How one stimulus meets the eye, in that stimulus's pixels.

    Examples
    --------
    >>> fv.Image(np.zeros((60, 80))).seen(px_per_deg=20).viewing.px_per_deg
    20.0
    """

    px_per_deg_xy: Point
    """Pixels per degree across and down, at `ahead`."""
    ahead: Point | None
    """The point straight ahead of the eye. With None, every degree has the same size."""
    start: Point
    """Where the eye is when the stimulus appears."""
    screen_height_px: float = math.inf
    """How much of a long page is on the screen at once."""

    @classmethod
    def flat(cls, width: int, height: int, px_per_deg: float) -> "ViewingGeometry":
        """A viewing known only by its scale."""
        _require_positive(px_per_deg=px_per_deg)
        shown = DESKTOP.browse(width, height)
        return replace(shown, px_per_deg_xy=(px_per_deg, px_per_deg), ahead=None)

    @property
    def px_per_deg(self) -> float:
        return math.sqrt(self.px_per_deg_xy[0] * self.px_per_deg_xy[1])

    def angle_deg(self, origin: Origin, x: Floats, y: Floats) -> Floats:
        """The visual angle from `origin` to each point; the coordinates broadcast."""
        across, down = self.px_per_deg_xy
        from_x, from_y = (np.asarray(part, np.result_type(x, np.float32)) for part in origin)
        dx, dy = (x - from_x) / across, (y - from_y) / down
        if self.ahead is None:
            return np.asarray(np.sqrt(dx * dx + dy * dy))
        # Rays are (u, v, 1). The cross product of two is written in their difference, for
        # precision at small angles in float32.
        radian = math.radians(1)
        u = (from_x - self.ahead[0]) / across * radian
        v = (from_y - self.ahead[1]) / down * radian
        du, dv = dx * radian, dy * radian
        cross = np.sqrt(du * du + dv * dv + (u * dv - v * du) ** 2)
        return np.asarray(np.arctan2(cross, (1 + u * u + v * v + u * du) + v * dv) / radian)


@dataclass(frozen=True)
class Display:
    """A flat screen that faces the eye, and how stimuli are put on it.

    Parameters
    ----------
    width_px, height_px
        The screen's resolution.
    width_cm, height_cm
        The size of its lit area.
    distance_cm
        From the eye to its centre.
    placement
        "fitted" (as large as fits, undistorted), "centred" (pixel for pixel), "stretched" (filling
        the screen), "scrolled" (from its top, and no wider than the screen), or a box (left, top,
        width, height) in screen pixels.

    Examples
    --------
    >>> round(fv.Display(1920, 1080, 53.1, 29.9, distance_cm=65).px_per_deg)
    41
    """

    width_px: int
    height_px: int
    width_cm: float
    height_cm: float
    distance_cm: float
    placement: Placement = "fitted"

    def __post_init__(self) -> None:
        _require_positive(**{k: v for k, v in vars(self).items() if k != "placement"})
        if isinstance(self.placement, str):
            if self.placement not in get_args(Fitting):
                raise UsageError(f"placement is {PLACEMENTS}, not {self.placement!r}.")
        else:
            _require_positive(width=self.placement[2], height=self.placement[3])
        if fault := self._impossibility():
            raise UsageError(
                f"{fault}. Check that width_cm, height_cm and distance_cm are all in centimetres, "
                "or give px_per_deg in their place."
            )

    def _impossibility(self) -> str | None:
        side_cm, distance_cm = max(self.width_cm, self.height_cm), self.distance_cm
        span_deg = 2 * math.degrees(math.atan(side_cm / 2 / distance_cm))
        is_near = distance_cm < _DISTANCES_CM[0] or span_deg > _SCREEN_SPANS_DEG[1]
        if is_near or distance_cm > _DISTANCES_CM[1] or span_deg < _SCREEN_SPANS_DEG[0]:
            return (
                f"A viewer {distance_cm:g} cm from a screen of {side_cm:g} cm is too "
                f"{'near' if is_near else 'far'}: it would span {span_deg:.0f}°"
            )
        aspect = self.width_cm / self.width_px / (self.height_cm / self.height_px)
        if max(aspect, 1 / aspect) > _MOST_PIXEL_ASPECT:
            return (
                f"No screen of {self.width_px}×{self.height_px} pixels measures "
                f"{self.width_cm:g}×{self.height_cm:g} cm"
            )
        return None

    @classmethod
    def preset(cls, name: str) -> "Display":
        """A known screen.

        Parameters
        ----------
        name
            "desktop" (assumed when none is given), "laptop", "phone", "kubota" or "kim".

        Returns
        -------
        Display

        Examples
        --------
        >>> fv.Display.preset("laptop").screen
        'a 1440×900 screen of 28.6×17.9 cm, seen from 50 cm'
        """
        if name.lower() not in PRESETS:
            raise UsageError(f"There is no screen {name!r}. Choose from {', '.join(PRESETS)}.")
        return PRESETS[name.lower()]

    @property
    def px_per_deg(self) -> float:
        """Screen pixels per degree at the screen's centre."""
        return self.place(self.width_px, self.height_px, "centred").px_per_deg

    def place(self, width: int, height: int, placement: Placement | None = None) -> ViewingGeometry:
        """How a stimulus on this screen meets the eye.

        Parameters
        ----------
        width, height
            The stimulus's size in its own pixels.
        placement
            In place of the screen's own.

        Returns
        -------
        ViewingGeometry
            In the stimulus's pixels, with its `px_per_deg`.
        """
        placement = placement or self.placement
        left, top, shown_width, shown_height = stimulus_box(
            (width, height), (self.width_px, self.height_px), placement
        )
        zoom_x, zoom_y = shown_width / width, shown_height / height
        cm_per_deg = self.distance_cm * math.radians(1)
        scale = (
            cm_per_deg * self.width_px / self.width_cm / zoom_x,
            cm_per_deg * self.height_px / self.height_cm / zoom_y,
        )
        centre = ((self.width_px / 2 - left) / zoom_x, (self.height_px / 2 - top) / zoom_y)
        if placement == "scrolled" and shown_height > self.height_px:
            # Scrolling brings every part straight ahead in turn.
            return ViewingGeometry(scale, None, centre, self.height_px / zoom_y)
        return ViewingGeometry(scale, centre, centre)

    def browse(self, width: int, height: int) -> ViewingGeometry:
        """For a prediction, where nobody has seen the picture yet: a long page is scrolled."""
        is_long = is_page(width, height) and height * min(1, self.width_px / width) > self.height_px
        return self.place(
            width, height, "scrolled" if is_long and self.placement == "fitted" else None
        )

    @property
    def screen(self) -> str:
        """The geometry in words."""
        return (
            f"a {self.width_px}×{self.height_px} screen of {self.width_cm:.1f}×"
            f"{self.height_cm:.1f} cm, seen from {self.distance_cm:.0f} cm"
        )


def stimulus_box(size: tuple[int, int], screen: tuple[int, int], placement: Placement) -> Box:
    """Where a stimulus lies on the screen: left, top, width and height in screen pixels."""
    if not isinstance(placement, str):
        return placement
    (width, height), (screen_width, screen_height) = size, screen
    if placement == "stretched":
        return 0, 0, screen_width, screen_height
    if placement == "scrolled":
        zoom = min(1, screen_width / width)
        return (screen_width - width * zoom) / 2, 0, width * zoom, height * zoom
    zoom = min(screen_width / width, screen_height / height) if placement == "fitted" else 1
    shown_width, shown_height = width * zoom, height * zoom
    left, top = (screen_width - shown_width) / 2, (screen_height - shown_height) / 2
    return left, top, shown_width, shown_height


DESKTOP = Display(1920, 1080, 53.1, 29.9, 65)
PRESETS = {
    "desktop": DESKTOP,
    "laptop": Display(1440, 900, 28.6, 17.9, 50),
    "phone": Display(1170, 2532, 6.5, 14.1, 33),
    "kubota": Display(1366, 768, 143.5, 80.2, 133),
    # A 17-inch 5:4 panel at 24 inches, with the width that gives the paper's 31.4 degrees.
    "kim": Display(1280, 1024, 34.27, 27.42, 60.96, "centred"),
}
