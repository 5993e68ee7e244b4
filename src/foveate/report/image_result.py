"""The files and the card for a prediction on a picture."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from foveate.core.arrays import Floats, Pixels
from foveate.core.errors import FoveateError
from foveate.core.image import Image
from foveate.core.prediction import Prediction
from foveate.image.hot_spots import RADIUS_DEG, HotSpot, hot_spots, likely_path
from foveate.io.image import picture_suffix, write_map, write_picture
from foveate.plot.annotations import BLUE, Canvas
from foveate.plot.colours import lift_of, overlay
from foveate.report.page import Picture, preview
from foveate.report.prediction_card import Card, PredictionFiles, Thumbnail, half_area, per_cent

ENDINGS = ("overlay.jpg", "overlay.png", "map.png", "path.jpg")
_PREVIEW_WIDTH_PX = 900


def write_image_result(
    image: Image, prediction: Prediction, gaze: Floats, seen: str, path_for: Callable[[str], Path]
) -> PredictionFiles:
    """`gaze` is the fixations so far, if any. `seen` says how the viewing size was chosen."""
    require_on_picture(gaze, image)
    values = prediction.values_given(gaze) if len(gaze) else prediction.values
    heat, scale = overlay(image.pixels, values)
    files = {
        "overlay": path_for(f"overlay.{picture_suffix(image.shape)}"),
        "map": path_for("map.png"),
    }
    write_picture(files["overlay"], heat)
    write_map(files["map"], image.density(values))

    small = cache(lambda: preview(image.pixels, _PREVIEW_WIDTH_PX))
    spots, route = hot_spots(values, image), None
    if prediction.next_fixation:
        route = _draw_path(small(), image, gaze, likely_path(prediction, image, gaze))
        write_picture(files.setdefault("path", path_for("path.jpg")), route)
    area, px_per_deg = half_area(lift_of(values)), image.viewing.px_per_deg
    facts: dict[str, object] = {
        "width_px": image.width,
        "height_px": image.height,
        "px_per_deg": round(px_per_deg, 2),
        "viewing": seen,
        "half_area": round(area, 4),
        **({"peak_x": round(spots[0].x, 1), "peak_y": round(spots[0].y, 1)} if spots else {}),
        **{column: path.name for column, path in files.items()},
    }

    def card() -> Card:
        uses_gaze = bool(len(gaze) and prediction.next_fixation)
        caption = "The next fixation after the +" if uses_gaze else "Attention"
        marked = _draw_spots(
            overlay(small(), values)[0], image, spots, gaze[-1:] if uses_gaze else gaze[:0]
        )
        pictures = [
            Picture.of("The picture", small())
            if route is None
            else Picture.of("A likely path of the eye, from the + onwards", route),
            Picture.of(caption + (", with numbered hot spots" if spots else ""), marked),
        ]
        details = (
            f"{image.width}×{image.height} pixels, {image.width / px_per_deg:.0f}° wide: {seen}."
            + (
                " It is taken a screen at a time."
                if image.viewing.screen_height_px < image.height
                else ""
            )
            + (" This model does not depend on the gaze." if len(gaze) and not uses_gaze else "")
        )
        shares = [per_cent(spot.share) for spot in spots]
        return Card(pictures, scale, details, shares, thumbnail=Thumbnail(small(), values))

    return PredictionFiles(
        f"Half of the attention falls on {per_cent(area)} of the picture.", facts, card
    )


def require_on_picture(gaze: Floats, image: Image) -> None:
    for x, y in gaze:
        if not (0 <= x < image.width and 0 <= y < image.height):
            raise FoveateError(
                f"The gaze {x:g},{y:g} is off this {image.width}×{image.height} picture. "
                "Give pixels from its top left corner."
            )


def _draw_spots(pixels: Pixels, image: Image, spots: list[HotSpot], gaze: Floats) -> Pixels:
    canvas = Canvas(pixels, image.width)
    radius_px = RADIUS_DEG * image.viewing.px_per_deg
    for number, spot in enumerate(spots, 1):
        canvas.circle(spot.x, spot.y, radius_px)
        canvas.badge(spot.x - 0.7 * radius_px, spot.y - 0.7 * radius_px, str(number))
    for x, y in gaze:
        canvas.badge(x, y, "+", BLUE)
    return canvas.pixels


def _draw_path(pixels: Pixels, image: Image, gaze: Floats, path: Floats) -> Pixels:
    canvas = Canvas(pixels, image.width)
    start = gaze[-1] if len(gaze) else image.viewing.start
    canvas.line(np.vstack([start, path]))
    canvas.badge(start[0], start[1], "+", BLUE)
    for number, (x, y) in enumerate(path, 1):
        canvas.badge(x, y, str(number))
    return canvas.pixels
