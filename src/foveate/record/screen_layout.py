"""What goes where on the viewer's screen, in whole pixels."""

import hashlib
import math

import cv2
import numpy as np

from foveate.core.display import Point, stimulus_box
from foveate.core.errors import FoveateError, InputError
from foveate.core.recording import RecordedScreen
from foveate.io.image import encode_picture, read_image, read_size
from foveate.record.trial_order import Plan, PlannedTrial, shuffled
from foveate.study.settings import DisplaySettings, Settings

# Targets keep this share of the screen clear at each edge, where trackers are least accurate.
MARGIN = 0.1
# Under display scaling, a full window is rounded to whole scaled pixels at its right and bottom.
ROUNDING_PX = 3
# In steps of a quarter across and down. The first 5 and the first 9 are the usual smaller sets.
_GRID = (
    (2, 2), (0, 0), (4, 0), (0, 4), (4, 4), (2, 0), (0, 2), (4, 2), (2, 4),
    (1, 1), (3, 1), (1, 3), (3, 3),
)  # fmt: skip


class ScreenLayout:
    def __init__(self, plan: Plan, size_px: tuple[int, int]) -> None:
        """`size_px` is the screen as the page finds it."""
        display = plan.settings.display
        stated = display.screen_px or size_px
        if not np.allclose(stated, size_px, rtol=0, atol=ROUNDING_PX):
            raise FoveateError(
                f"This screen has {_by(size_px)} pixels, and study.toml says "
                f"{_by(stated)}. Move this window to the right screen, change its resolution, or "
                "close any bar that the browser shows. Or correct the pixels and centimetres under "
                "[display] in study.toml, save it, and try again."
            )
        self._plan = plan
        self.size_px = size_px = stated
        sized = display.model_copy(update={"width_px": size_px[0], "height_px": size_px[1]})
        self.px_per_deg = sized.viewing(size_px, "centred").px_per_deg
        self.screen, self.cross = stated_screen(display, size_px), cross_on(size_px, plan.settings)
        if not all(0 <= at < side for at, side in zip(self.cross, size_px, strict=True)):
            raise InputError(
                plan.folder / "study.toml",
                f"start under [stimuli] puts the cross off the screen of {_by(size_px)} pixels.",
            )
        self.boxes = [self._box(trial) for trial in plan.trials]

    def require_same_size(self, before_px: tuple[int, int] | None) -> None:
        if before_px and before_px != self.size_px:
            raise FoveateError(
                f"{self._plan.subject} began on a screen of {_by(before_px)} pixels, and this one "
                f"has {_by(self.size_px)}. Carry on with the same screen."
            )

    def picture(self, number: int, is_blurred: bool = False) -> bytes:
        """A PNG of the pixels that models are given, at the size that it has on the screen."""
        pixels = read_image(self._plan.trials[number - 1].path).pixels
        width, height = self.boxes[number - 1][2:]
        if pixels.shape[:2] != (height, width):
            method = cv2.INTER_AREA if width < pixels.shape[1] else cv2.INTER_CUBIC
            pixels = np.asarray(cv2.resize(pixels, (width, height), interpolation=method), np.uint8)
        if is_blurred:
            sigma_px = self._plan.settings.protocol.blur_deg * self.px_per_deg
            pixels = np.asarray(cv2.GaussianBlur(pixels, (0, 0), sigma_px), np.uint8)
        return encode_picture(pixels, ".png")

    def calibration_targets(self, count: int, seed: str) -> list[Point]:
        order = map(int, shuffled(map(str, range(count)), seed))
        return [self._inside(_GRID[n][0] / 4, _GRID[n][1] / 4) for n in order]

    def validation_targets(self, count: int, seed: str) -> list[Point]:
        """Each at random within a cell of its own, so that no part of the screen goes unchecked."""
        rng = np.random.default_rng(list(hashlib.sha256(seed.encode()).digest()))
        side = math.ceil(math.sqrt(count))
        cells = (divmod(cell, side) for cell in rng.permutation(side**2)[:count])
        return [self._inside(*((cell + rng.random(2)) / side)) for cell in cells]

    def _inside(self, across: float, down: float) -> Point:
        width, height = self.size_px
        return (
            round(width * (MARGIN + (1 - 2 * MARGIN) * across)),
            round(height * (MARGIN + (1 - 2 * MARGIN) * down)),
        )

    def _box(self, trial: PlannedTrial) -> tuple[int, int, int, int]:
        settings, size = self._plan.settings, read_size(trial.path)
        preset = settings.display.geometry if settings.display.preset else None
        placement = trial.box or settings.stimuli.placement or (preset and preset.placement)
        *corner, across, down = stimulus_box(size, self.size_px, placement or "centred")
        left, top = (math.floor(edge + 1e-6) for edge in corner)
        width, height = max(1, round(across)), max(1, round(down))
        if min(left, top) < 0 or left + width > self.size_px[0] or top + height > self.size_px[1]:
            raise InputError(
                trial.path,
                f"at {_by((width, height))} pixels it does not fit the screen of "
                f'{_by(self.size_px)}. Make it smaller, or put placement = "fitted" under '
                "[stimuli] in study.toml.",
            )
        return left, top, width, height


def stated_screen(display: DisplaySettings, found_px: tuple[int, int] | None) -> RecordedScreen:
    """The screen as a recording holds it. `found_px` counts only if the study gives no size."""
    size_px = display.screen_px or found_px
    if geometry := display.geometry:
        return RecordedScreen(
            size_px, (geometry.width_cm, geometry.height_cm), geometry.distance_cm
        )
    return RecordedScreen(size_px, stated_px_per_deg=display.px_per_deg)


def cross_on(size_px: tuple[int, int], settings: Settings) -> Point:
    return settings.stimuli.start or (size_px[0] / 2, size_px[1] / 2)


def _by(size: tuple[int, int]) -> str:
    return f"{size[0]}×{size[1]}"
