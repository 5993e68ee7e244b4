"""Long pages, taken a screen at a time."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.image import Image
from foveate.runtime.threads import in_threads


def by_screen(image: Image, compute: Callable[[Image], Floats]) -> Floats:
    """`compute(image)`, which gives (channels, rows, columns) at a working size.

    A page longer than the screen is cut into screens that overlap by at least half, and their
    results are cross-faded.
    """
    if image.viewing.screen_height_px >= image.height:
        return compute(image)
    height = round(image.viewing.screen_height_px)
    count = math.ceil(2 * (image.height - height) / height) + 1
    tops = np.linspace(0, image.height - height, count).round().astype(int)
    viewing = replace(image.viewing, screen_height_px=math.inf)
    screens = list(
        in_threads(lambda top: compute(Image(image.pixels[top : top + height], viewing)), tops)
    )
    channels, rows, columns = screens[0].shape
    page = np.zeros((channels, round(rows * image.height / height), columns), np.float32)
    weight = np.zeros((page.shape[1], 1), np.float32)
    fade = np.sin(np.pi * (np.arange(rows, dtype=np.float32)[:, None] + 0.5) / rows) ** 2
    first_rows = np.linspace(0, len(weight) - rows, count).round().astype(int)
    for first, screen in zip(first_rows, screens, strict=True):
        page[:, first : first + rows] += fade * screen
        weight[first : first + rows] += fade
    return page / weight
