"""A view with its triangles' edges drawn in."""

import numpy as np

from foveate.core.arrays import Pixels
from foveate.core.view import View

_DARK_INK, _PALE_INK = np.array([[22, 30, 58], [150, 160, 185]], np.float32)
_DARK_BELOW = 60
_OPACITY = 0.7
# Lines fade on faces narrower than this, which they would otherwise black out.
_CLEAR_WIDTH_PX = 7


def wireframe(view: View) -> Pixels:
    shown = view.foreground
    corners = view.mesh.faces.take(view.faces[shown], axis=0).T
    x, y = view.camera.to_pixels(view.mesh.vertices)[:, :2].T.astype(np.float32).take(corners, 1)
    across, down = np.roll(x, 1, axis=0) - x, np.roll(y, 1, axis=0) - y
    row, column = np.array(np.nonzero(shown), np.float32) + 0.5
    areas = down * (column - x) - across * (row - y)
    lengths = np.sqrt(across * across + down * down) + 1e-9
    distances = (np.abs(areas) / lengths).min(axis=0)
    widths = np.abs(areas.sum(axis=0)) / lengths.mean(axis=0)
    ink = (1 - distances).clip(0) * (widths / _CLEAR_WIDTH_PX).clip(0, 1) * view.coverage[shown]
    pixels = view.pixels.copy()
    colours = pixels[shown]
    inks = np.where(colours.mean(axis=1, keepdims=True) < _DARK_BELOW, _PALE_INK, _DARK_INK)
    pixels[shown] = colours + _OPACITY * ink[:, None] * (inks - colours)
    return pixels
