"""The colours of mesh files."""

import numpy as np

from foveate.core.arrays import Floats, Pixels


def as_colours(values: np.ndarray) -> Pixels:
    """Colours as 8 bits, whether a file counts them to 1, 255 or 65535."""
    values = np.nan_to_num(values)
    top = values.max(initial=0)
    white = 1 if values.dtype.kind == "f" and top < 2 else 255 if top <= 255 else 65535
    return np.asarray(np.clip(values * (255 / white) + 0.5, 0, 255), np.uint8)


def to_srgb(linear: Floats) -> Floats:
    linear = np.clip(linear, 0, 1)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def to_linear(srgb: Floats) -> Floats:
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
