"""What depth adds to a picture of a solid: which parts are near, and which stand out."""

import cv2
import numpy as np

from foveate.core.arrays import Floats

_SURROUND = 0.015
"""The sigma of a point's surroundings, as a share of the picture's height."""


def depth_cues(depth: Floats) -> Floats:
    """(2, height, width), from depths in picture heights with NaN on the background.

    The first is nearness. The second is prominence, from -1 in a hollow to 1 on a ridge, a tip or
    an edge in front of something else: the unsharp mask of the depth buffer (Luft, Colditz and
    Deussen 2006). Neither depends on how the surface is cut into faces.
    """
    shown, near = np.isfinite(depth).astype(np.float32), -np.nan_to_num(depth)
    sums, counts = (cv2.GaussianBlur(x, (0, 0), _SURROUND * len(depth)) for x in (near, shown))
    prominence = np.tanh((near - sums / np.maximum(counts, 1e-6)) / _SURROUND)
    return np.asarray(np.stack([near, prominence * shown]), np.float32)
