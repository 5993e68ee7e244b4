"""Centre-surround saliency (Itti, Koch and Niebur 1998), as the GBVS package runs it."""

import numpy as np

from foveate.core.arrays import Floats, Pixels
from foveate.core.grid import scaled_shape
from foveate.image.features import FLAT, opponent_colour, orientation
from foveate.image.map_operations import bicubic, finish, rescale
from foveate.image.pyramid import pyramid


def master_map(pixels: Pixels) -> Floats:
    """Saliency from 0 to 1, at an eighth of the picture's size."""
    shape = scaled_shape((pixels.shape[0], pixels.shape[1]), 1 / 8)
    levels = {level: _channels(planes) for level, planes in pyramid(pixels, 5).items()}
    summed = np.zeros(shape, np.float32)
    for channel in range(len(levels[2])):
        contrasts: list[Floats] = []
        for level in (2, 3):
            centre, surround = levels[level][channel], levels[level + 2][channel]
            contrast = (centre - bicubic(surround, centre.shape[1:])) ** 2
            contrast[contrast.max(axis=(1, 2)) < FLAT**2] = 0
            contrasts.extend(bicubic(contrast, shape))
        summed += promote_peaks(np.sum([promote_peaks(one) for one in contrasts], axis=0))
    return finish(summed, blur_fraction=0.03)


def _channels(planes: Floats) -> list[Floats]:
    colour = [opponent_colour(planes[0], planes[1:])] if len(planes) > 1 else []
    return [planes[:1], orientation(planes[0]), *colour]


def promote_peaks(values: Floats) -> Floats:
    """Strengthen a map with one high peak, and weaken one with many."""
    scaled = 10 * rescale(values)
    inner = scaled[1:-1, 1:-1]
    neighbours = scaled[:-2, 1:-1], scaled[2:, 1:-1], scaled[1:-1, :-2], scaled[1:-1, 2:]
    peaks = inner[inner >= np.maximum.reduce(neighbours).clip(min=1)]
    if len(peaks) > 1:
        return np.asarray(scaled * (10 - peaks.mean()) ** 2)
    return scaled * (100 if len(peaks) else 1)
