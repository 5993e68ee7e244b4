"""The floor and the ceiling that scores stand beside: a centre bias, and the other viewers.

Every setting used on a stimulus is chosen on the other stimuli. No reference keeps the fixations,
so all are cheap to send to a worker.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.core.display import ViewingGeometry
from foveate.core.grid import Shape, as_density, cell_centres, cells_at, degree_grid
from foveate.core.prediction import NextFixation
from foveate.core.sample_spacing import evenly
from foveate.gaze.saccades import Saccades
from foveate.metrics.distribution import gaussians, reflected

MIN_FIXATIONS = 20
"""On the other stimuli, for a centre bias or a saccade-length prior."""
_SIDE = 64
_BANDWIDTHS = (0.02, 0.03, 0.045, 0.07, 0.1, 0.15, 0.25)
_UNIFORM_SHARE = 0.01
# The first of each is used where there is no other stimulus to choose on.
_SIGMAS_DEG = (1, 0.35, 0.5, 0.7, 1.4, 2, 3)
_CENTRE_SHARES = np.array([0.2, 0.03, 0.06, 0.12, 0.35, 0.6, 0.9])
_MAX_CHOOSING_FIXATIONS = 200
_LENGTH_EDGES_DEG = np.concatenate([[0], np.geomspace(0.35, 64, 16), [np.inf]])
_PRIOR_STEP_DEG = 0.05


@dataclass(frozen=True)
class StimulusGaze:
    """What the references need of one stimulus."""

    number: int
    """Its place in the list that the references were made from."""
    shape: Shape
    viewing: ViewingGeometry
    saccades: Saccades
    viewer: Ints
    """A number for each saccade's viewer."""

    @property
    def points(self) -> Floats:
        return self.saccades.targets

    @cached_property
    def grid(self) -> Shape:
        return degree_grid(self.shape, self.viewing.px_per_deg)

    @cached_property
    def rows_of_viewers(self) -> list[Ints]:
        return [np.flatnonzero(self.viewer == number) for number in np.unique(self.viewer)]

    def thinned(self) -> Ints:
        """Enough of the fixations to choose a setting by."""
        return evenly(len(self.points), _MAX_CHOOSING_FIXATIONS)


def _best_for_others(scores: Floats) -> Ints:
    """For each stimulus, the setting with the best total over all the rest."""
    return np.asarray((scores.sum(axis=0) - scores).argmax(axis=1))


class CentreBias:
    """Where people look on the other stimuli, in coordinates relative to each picture's size."""

    def __init__(self, stimuli: Sequence[StimulusGaze]) -> None:
        self._total = _counts(np.concatenate(list(map(_cells, stimuli))))
        self._blurs = np.stack(
            [reflected(np.arange(_SIDE), _SIDE, share * _SIDE) for share in _BANDWIDTHS]
        )
        densities = (
            self._without(gaze, self._blurs).reshape(len(_BANDWIDTHS), -1)[:, _cells(gaze)]
            for gaze in stimuli
        )
        self._chosen = _best_for_others(np.array([np.log(one).sum(axis=1) for one in densities]))

    def is_estimable(self, gaze: StimulusGaze) -> bool:
        return bool(self._total.sum() - len(gaze.points) >= MIN_FIXATIONS)

    def density(self, gaze: StimulusGaze) -> Floats:
        """On the stimulus's grid. Uniform where it is not estimable."""
        bias = self._without(gaze, self._blurs[self._chosen[gaze.number]])
        return as_density(bias if self.is_estimable(gaze) else np.ones((1, 1)), gaze.grid)

    def _without(self, gaze: StimulusGaze, blur: Floats) -> Floats:
        counts = self._total - _counts(_cells(gaze))
        blurred = blur @ (counts / max(counts.sum(), 1)) @ blur.mT
        return np.asarray((1 - _UNIFORM_SHARE) * blurred + _UNIFORM_SHARE / _SIDE**2)


def _cells(gaze: StimulusGaze) -> Ints:
    return cells_at(gaze.points, (_SIDE, _SIDE), gaze.shape)


def _counts(cells: Ints) -> Floats:
    return np.bincount(cells, minlength=_SIDE**2).reshape(_SIDE, _SIDE).astype(float)


class OtherViewers:
    """The other viewers' fixations on the same stimulus, blurred and mixed with the centre bias."""

    def __init__(self, stimuli: Sequence[StimulusGaze], centre_bias: CentreBias) -> None:
        self._centre_bias = centre_bias
        self._chosen = _best_for_others(np.array(list(map(self._try, stimuli))))

    def setting(self, n: int) -> tuple[float, float]:
        """The blur in degrees, and the centre bias's share."""
        sigma, share = divmod(int(self._chosen[n]), len(_CENTRE_SHARES))
        return _SIGMAS_DEG[sigma], float(_CENTRE_SHARES[share])

    def each_left_out(self, gaze: StimulusGaze) -> Iterator[tuple[Ints, Floats]]:
        """Each viewer's rows, and the density of everyone else."""
        if len(groups := gaze.rows_of_viewers) > 1:
            yield from zip(groups, self.without(gaze, groups), strict=True)

    def without(self, gaze: StimulusGaze, groups: Sequence[Ints]) -> Iterator[Floats]:
        """For each group of rows, the density of all the other rows."""
        sigma_deg, share = self.setting(gaze.number)
        down, across = gaussians(gaze.points, sigma_deg, gaze.grid, gaze.shape, gaze.viewing)
        everyone, floor = down.T @ across, np.float32(share) * self._centre_bias.density(gaze)
        for rows in groups:
            others = (everyone - down[rows].T @ across[rows]).clip(min=0)
            yield others * np.float32((1 - share) / (len(down) - len(rows))) + floor

    def _try(self, gaze: StimulusGaze) -> Floats:
        """The log-likelihood of each setting."""
        some = gaze.thinned()
        is_other = gaze.viewer[some, None] != gaze.viewer
        if not is_other.any():
            return np.zeros(len(_SIGMAS_DEG) * len(_CENTRE_SHARES))
        weights = (is_other / is_other.sum(axis=1, keepdims=True)).T.astype(np.float32)
        cells = cells_at(gaze.points[some], gaze.grid, gaze.shape)
        rows, columns = np.divmod(cells, gaze.grid[1])
        centre = self._centre_bias.density(gaze).take(cells)
        scores = []
        for sigma_deg in _SIGMAS_DEG:
            down, across = gaussians(gaze.points, sigma_deg, gaze.grid, gaze.shape, gaze.viewing)
            others = (down[:, rows] * across[:, columns] * weights).sum(axis=0)
            mixed = np.outer(1 - _CENTRE_SHARES, others) + np.outer(_CENTRE_SHARES, centre)
            scores.append(np.log(mixed).sum(axis=1))
        return np.concatenate(scores)


class SaccadePrior:
    """How much commoner each saccade length is than in jumps to other viewers' fixations."""

    def __init__(self, stimuli: Sequence[StimulusGaze]) -> None:
        self._counts = np.array([_length_counts(gaze) for gaze in stimuli])
        self._total = self._counts.sum(axis=0)

    def is_estimable(self, gaze: StimulusGaze) -> bool:
        return bool((self._total - self._counts[gaze.number])[0].sum() >= MIN_FIXATIONS)

    def times(self, gaze: StimulusGaze, density: Floats) -> NextFixation:
        """`density`, weighted by the prior around the current gaze."""
        observed, expected = self._total - self._counts[gaze.number]
        middles = np.minimum((_LENGTH_EDGES_DEG[:-1] + _LENGTH_EDGES_DEG[1:]) / 2, 90)
        lengths = np.arange(0, 180, _PRIOR_STEP_DEG)
        prior = np.interp(lengths, middles, (observed + 1) / (expected + 1)).astype(np.float32)
        x, y = cell_centres(gaze.grid, gaze.shape)

        def next_fixation(path: Floats) -> Floats:
            steps = gaze.viewing.angle_deg(path[-1], x, y) * np.float32(1 / _PRIOR_STEP_DEG)
            return np.asarray(density * prior.take(steps.astype(np.intp), mode="clip"))

        return next_fixation


def _length_counts(gaze: StimulusGaze) -> Floats:
    """Histograms of the real lengths, and of those from the same origins to others' fixations."""
    some = gaze.thinned()
    is_other = gaze.viewer[some, None] != gaze.viewer
    if not is_other.any():
        return np.zeros((2, len(_LENGTH_EDGES_DEG) - 1))
    x, y = gaze.saccades.origins[some].T
    jumps = gaze.viewing.angle_deg((x[:, None], y[:, None]), gaze.points[:, 0], gaze.points[:, 1])
    observed = np.histogram(gaze.saccades.length_deg[some], _LENGTH_EDGES_DEG)[0]
    expected = np.histogram(jumps[is_other], _LENGTH_EDGES_DEG)[0] * len(some) / is_other.sum()
    return np.array([observed, expected])
