"""The pace of a series of samples, and an even choice among them."""

import numpy as np

from foveate.core.arrays import Floats, Ints


def sample_period_ms(time_ms: Floats) -> float:
    """The usual time between samples, or 0 where no time passes.

    Measured over several samples at once, so that rounded or repeated stamps do not bias it.
    """
    span = min(max(len(time_ms) // 16, 1), 12)
    stride = len(time_ms) // 512 + 1
    steps = time_ms[span::stride] - time_ms[:-span:stride]
    steps = np.sort(steps[steps > 0])
    return float(steps[(len(steps) - 1) // 2]) / span if len(steps) else 0.0


def evenly(count: int, most: int) -> Ints:
    """At most so many places in a list of `count`, from its first to its last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
