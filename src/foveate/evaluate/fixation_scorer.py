"""Measuring any map against the fixations on one picture."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from foveate.core.arrays import Bools, Floats, Ints
from foveate.core.grid import Shape, as_density, cells_at, resample, within
from foveate.core.prediction import Prediction
from foveate.core.scanpath import Scanpath
from foveate.evaluate.evaluator import MetricValues, ScoringOptions
from foveate.evaluate.viewer_influence import ViewerInfluence
from foveate.metrics.chance_adjusted import disc_maximum, normalised_chance_adjusted
from foveate.metrics.distribution import fixation_density
from foveate.metrics.map_calibration import Evidence, evidence
from foveate.metrics.references import OtherViewers, StimulusGaze
from foveate.metrics.registry import FixatedMap

LONGEST_SIDE_PX = 2048
"""Larger pictures are scored at this size, unless they are long pages."""


class FixationScorer:
    """Holds what all models' scores on a picture share."""

    def __init__(
        self,
        gaze: StimulusGaze,
        scanpaths: Sequence[Scanpath],
        elsewhere: Floats,
        centre_bias: Floats,
        foreground: Bools | None,
        options: ScoringOptions,
    ) -> None:
        """`elsewhere` holds other stimuli's fixations, as fractions of the width and height."""
        self.gaze, self._scanpaths, self._centre_bias = gaze, scanpaths, centre_bias
        self._metrics, self._sigma_deg = options.metrics, options.sigma_deg
        longest = LONGEST_SIDE_PX * max(1, gaze.shape[0] // gaze.shape[1])
        self.full_size, self.all_rows = within(gaze.shape, longest), np.arange(len(gaze.points))
        self._centre_lift = centre_bias * np.float32(centre_bias.size)
        self._accuracy_px = round(options.accuracy_deg * gaze.viewing.px_per_deg)
        # None of these may refer to self, or the maps would wait for the garbage collector.
        self._everyone = cache(lambda size: human_map(gaze, np.s_[:], size, options.sigma_deg))
        self._cells = cache(lambda size: cells_at(gaze.points, size, gaze.shape))
        self._negatives = cache(lambda size: np.sort(cells_at(elsewhere, size, (1, 1))))
        self._foreground = cache(
            lambda size: (
                None if foreground is None else resample(foreground * np.float32(1), size) > 0
            )
        )
        self._influence = ViewerInfluence(gaze, options.sigma_deg, options.metrics)
        self._no_maps = np.empty((len(gaze.rows_of_viewers), 0))
        self.is_off_mesh: Bools = np.zeros(len(gaze.points), bool)
        if foreground is not None and "normalised_chance_adjusted" in options.metrics:
            reach = disc_maximum(foreground, self._accuracy_px)
            self.is_off_mesh = reach.take(self._cells(gaze.shape)) == 0

    def static(self, prediction: Prediction, size: Shape) -> MetricValues:
        """Every fixation against the map of the whole viewing."""
        values, density = MetricValues(self._no_maps), as_density(prediction.values, size)
        self.measure(values, self.all_rows, density)
        if self._needs_calibration(prediction):
            values.evidence = self._evidence(prediction.values, self.all_rows)
        if self._metrics.of_kind("map"):
            whole = self._metrics.between_maps(density, self._everyone(size))
            values.per_viewer = whole + self._influence.on_model(prediction.values)
        return values

    def by_history(
        self, prediction: Prediction, values: MetricValues, rows: Ints, size: Shape
    ) -> None:
        """Each of these fixations against the map that follows the real ones before it."""
        found = []
        for row in rows[:, None] if self._metrics.of_kind("fixation") else ():
            following = prediction.values_given(self._histories[row[0]])
            coarse = resample(following, self.gaze.grid)
            self.measure(values, row, as_density(following, size), coarse)
            if self._needs_calibration(prediction):
                found.append(self._evidence(coarse, row))
        values.evidence = Evidence.joined(found) if found else None

    def between_halves(self, viewers: OtherViewers) -> Floats:
        """One viewer makes no map, so whole maps are compared between halves of the viewers."""
        if not self._metrics.of_kind("map"):
            return self._no_maps
        gaze, sigma_deg = self.gaze, self._sigma_deg
        halves = [np.flatnonzero(gaze.viewer % 2 == side) for side in (0, 1)]
        scores = [
            self._metrics.between_maps(others, human_map(gaze, rows, gaze.grid, sigma_deg))
            for rows, others in zip(halves, viewers.without(gaze, halves), strict=True)
        ]
        influence = self._influence.on_halves(*viewers.setting(gaze.number), self._centre_bias)
        return np.asarray(np.mean(scores, axis=0) + influence)

    def measure(
        self, values: MetricValues, rows: Ints, density: Floats, coarse: Floats | None = None
    ) -> None:
        """These fixations against a density. `coarse` is a copy for the costliest metric."""
        size, small = density.shape[:2], density if coarse is None else coarse
        found = {}

        def within_accuracy() -> Floats:
            grid = small.shape[:2]
            accuracy = self._accuracy_px * grid[1] / self.gaze.shape[1]
            normalised, chance = normalised_chance_adjusted(
                small, self._cells(grid)[rows], accuracy, self._foreground(grid)
            )
            found["foreground_chance"] = np.array(chance)
            return np.where(self.is_off_mesh[rows], np.nan, normalised)

        fixated = FixatedMap(
            density, self._cells(size)[rows], lambda: self._negatives(size), within_accuracy
        )
        for name, scores in (self._metrics.at_fixations(fixated) | found).items():
            if name not in values.per_fixation:
                values.per_fixation[name] = np.full(len(self.all_rows), np.nan)
            values.per_fixation[name][rows] = scores

    @cached_property
    def _histories(self) -> list[Floats]:
        """The fixations before each one that is scored."""
        return [path.points[:n] for path in self._scanpaths for n in np.flatnonzero(path.is_target)]

    def _needs_calibration(self, prediction: Prediction) -> bool:
        return "log_likelihood" in self._metrics and not prediction.is_density

    def _evidence(self, values: Floats, rows: Ints) -> Evidence:
        grid = self.gaze.grid
        return evidence(resample(values, grid), self._centre_lift, self._cells(grid)[rows])


def human_map(gaze: StimulusGaze, rows: Ints | slice, size: Shape, sigma_deg: float) -> Floats:
    return fixation_density(gaze.points[rows], sigma_deg, size, gaze.shape, gaze.viewing)
