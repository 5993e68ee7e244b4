"""Each viewer's part in the metrics that compare whole maps, for intervals over viewers.

Those metrics pool all viewers, so each is left out in turn. A coarse grid shows that change well.
"""

from functools import cached_property

import numpy as np

from foveate.core.arrays import Bools, Floats
from foveate.core.grid import as_density, scaled_shape, within
from foveate.metrics import distribution
from foveate.metrics.references import StimulusGaze
from foveate.metrics.registry import Metrics

_CELLS_PER_SIGMA = 2
_LONGEST_SIDE = 96


class ViewerInfluence:
    """Its results are (viewers, metrics): jackknife pseudo-values, less their mean."""

    def __init__(self, gaze: StimulusGaze, sigma_deg: float, metrics: Metrics) -> None:
        self._gaze, self._sigma_deg, self._compare = gaze, sigma_deg, metrics.between_maps
        scale = _CELLS_PER_SIGMA / (sigma_deg * gaze.viewing.px_per_deg)
        self._grid = within(
            scaled_shape(gaze.shape, max(scale, 16 / min(gaze.shape))), _LONGEST_SIDE
        )
        self._viewers = np.arange(gaze.viewer.max() + 1)

    def on_model(self, values: Floats) -> Floats:
        predicted = as_density(values, self._grid)
        return _pseudo_values(self._compare(predicted, self._everyone_else))

    def on_halves(self, sigma_deg: float, share: float, centre_bias: Floats) -> Floats:
        """Where the odd viewers, blurred so and mixed with a centre bias, predict the even."""
        floor, blurred = share * as_density(centre_bias, self._grid), self._maps(sigma_deg)
        scores = [
            self._compare(
                (1 - share) * _without_each(blurred, half) + floor, _without_each(self._own, ~half)
            )
            for half in (self._viewers % 2 == 0, self._viewers % 2 == 1)
        ]
        return _pseudo_values(np.mean(scores, axis=0))

    @cached_property
    def _own(self) -> Floats:
        return self._maps(self._sigma_deg)

    @cached_property
    def _everyone_else(self) -> Floats:
        return _without_each(self._own, self._viewers >= 0)

    def _maps(self, sigma_deg: float) -> Floats:
        gaze = self._gaze
        down, across = distribution.gaussians(
            gaze.points, sigma_deg, self._grid, gaze.shape, gaze.viewing
        )
        return np.stack([down[rows].T @ across[rows] for rows in gaze.rows_of_viewers])


def _without_each(maps: Floats, members: Bools) -> Floats:
    """For each viewer, the density of the members other than that one. A lone member stays."""
    is_removed = members & (members.sum() > 1)
    rest = (maps[members].sum(axis=0) - maps * is_removed[:, None, None]).clip(min=0)
    return np.asarray(rest / rest.sum(axis=(1, 2), keepdims=True))


def _pseudo_values(left_out: Floats) -> Floats:
    return np.asarray((len(left_out) - 1) * (left_out.mean(axis=0) - left_out))
