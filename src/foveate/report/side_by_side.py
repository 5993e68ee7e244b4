"""A few pictures' predictions on one colour scale, so that their colours can be compared."""

from collections.abc import Mapping

from foveate.plot.colours import ColourScale, lift_of, overlay
from foveate.report.page import Picture
from foveate.report.prediction_card import Thumbnail

MAX_COMPARED = 12


def side_by_side(thumbnails: Mapping[str, Thumbnail]) -> tuple[list[Picture], ColourScale] | None:
    """Each under its caption. None if there is nothing to compare."""
    if len(thumbnails) < 2:
        return None
    scale = ColourScale(max(float(lift_of(one.values).max()) for one in thumbnails.values()))
    pictures = [
        Picture.of(caption, overlay(one.pixels, one.values, scale)[0])
        for caption, one in thumbnails.items()
    ]
    return pictures, scale
