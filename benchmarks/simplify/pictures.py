"""Where people look in the original's pictures, and how much a result's pictures differ."""

import numpy as np
from scipy import ndimage

BACKGROUND = np.array([60, 75, 105], np.float32)
"""Unlike the grey of the scans, so that a changed outline counts."""


def on_background(pictures):
    clear = 1 - pictures[..., 3:] / np.float32(255)
    return (pictures[..., :3] + clear * BACKGROUND).round().clip(0, 255).astype(np.uint8)


def predicted_attention(pictures):
    """Weights, and the most attended tenth of the foreground. Each view counts alike."""
    import foveate as fv

    model = fv.model("deep")
    weights = np.array([model.predict(fv.Image(one)).map for one in on_background(pictures)])
    return weights, np.array(list(map(_top_tenth, weights, pictures)))


def recorded_attention(gaze, pictures):
    """The same from drawn gaze. Views are pooled: a side that drew little gaze counts little."""
    # A result may stick out beyond the original's outline, where no gaze is drawn.
    spread = ndimage.maximum_filter(gaze, (1, 7, 7))
    weights = np.where(pictures[..., 3] == 255, gaze, spread)
    return weights, _top_tenth(weights, pictures)


def _top_tenth(weights, pictures):
    foreground = pictures[..., 3] > 0
    if not foreground.any():
        return foreground
    return foreground & (weights >= np.quantile(weights[foreground], 0.9))


def differences(first, second):
    """At each pixel, the mean over red, green and blue, in levels of 255."""
    return np.abs(first.astype(np.int16) - second).mean(axis=-1, dtype=np.float32)
