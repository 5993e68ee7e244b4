"""A few pictures' predictions on one colour scale, so that their colours can be compared."""

from collections.abc import Mapping

from foveate.report.heat import Scale, lift_of, overlay
from foveate.report.page import Picture
from foveate.report.result import Glimpse

MAX_COMPARED = 12


def side_by_side(glimpses: Mapping[str, Glimpse]) -> tuple[list[Picture], Scale] | None:
    """Each under its caption. None if there is nothing to compare."""
    if len(glimpses) < 2:
        return None
    scale = Scale(max(float(lift_of(one.values).max()) for one in glimpses.values()))
    pictures = [
        Picture.of(caption, overlay(one.pixels, one.values, scale)[0])
        for caption, one in glimpses.items()
    ]
    return pictures, scale
