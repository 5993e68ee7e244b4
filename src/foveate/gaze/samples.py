"""Samples as users pass them."""

import numpy as np
from numpy.typing import ArrayLike

from foveate.core.arrays import Floats
from foveate.core.errors import UsageError


def as_series(**named: ArrayLike) -> list[Floats]:
    """Equally long float vectors, with NaN for what is missing."""
    advice = f"{', '.join(named)} must be lists of numbers, of equal length"
    try:
        series = [np.asarray(values, float, order="C") for values in named.values()]
    except (TypeError, ValueError):
        raise UsageError(f"{advice}.") from None
    if any(values.ndim != 1 or values.shape != series[0].shape for values in series):
        raise UsageError(f"{advice}, not shaped {', '.join(str(v.shape) for v in series)}.")
    return list(series)
