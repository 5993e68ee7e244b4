"""Scoring any prediction against the fixations on one stimulus."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from foveate.core.arrays import Bools, Floats, Ints
from foveate.core.grid import Shape, as_density, cells_at, resample, within
from foveate.core.prediction import Prediction
from foveate.core.scanpath import Scanpath
from foveate.evaluate.viewer_influence import ViewerInfluence
from foveate.metrics import distribution, fixation
from foveate.metrics.calibration import Evidence, evidence
from foveate.metrics.chance_adjusted import disc_maximum, normalised_chance_adjusted
from foveate.metrics.references import StimulusGaze

MEASURED = (
    "nss", "auc", "shuffled_auc", "log_likelihood", "chance_adjusted",
    "normalised_chance_adjusted", "foreground_chance",
)  # fmt: skip
MAP_METRICS = distribution.MEASURES
LONGEST_SIDE_PX = 2048
"""Larger pictures are scored at this size, unless they are long pages."""


@dataclass
class MetricValues:
    """One model's scores on one stimulus."""

    per_fixation: Floats
    """(fixations, MEASURED)."""
    evidence: Evidence | None = None
    """What calibration needs, where the maps are not densities."""
    per_viewer: Floats | None = None
    """(viewers, MAP_METRICS): pseudo-values, whose mean is each metric."""


class FixationScorer:
    """Holds what all models' scores on a stimulus share."""

    def __init__(
        self,
        gaze: StimulusGaze,
        scanpaths: Sequence[Scanpath],
        elsewhere: Floats,
        centre_bias: Floats,
        foreground: Bools | None,
        accuracy_deg: float,
        sigma_deg: float,
    ) -> None:
        """`elsewhere` holds other stimuli's fixations, as fractions of the width and height."""
        self.gaze, self._scanpaths = gaze, scanpaths
        longest = LONGEST_SIDE_PX * max(1, gaze.shape[0] // gaze.shape[1])
        self.full_size = within(gaze.shape, longest)
        self._centre_lift = centre_bias * np.float32(centre_bias.size)
        self._accuracy_px = round(accuracy_deg * gaze.viewing.px_per_deg)
        # None of these may refer to self, or the maps would wait for the garbage collector.
        self._everyone = cache(lambda size: human_map(gaze, np.s_[:], size, sigma_deg))
        self._cells = cache(lambda size: cells_at(gaze.points, size, gaze.shape))
        self._negatives = cache(lambda size: np.sort(cells_at(elsewhere, size, (1, 1))))
        self._foreground = cache(
            lambda size: (
                None if foreground is None else resample(foreground * np.float32(1), size) > 0
            )
        )
        self.influence = ViewerInfluence(gaze, sigma_deg)
        self.is_off_mesh: Bools = np.zeros(len(gaze.points), bool)
        if foreground is not None:
            reach = disc_maximum(foreground, self._accuracy_px)
            self.is_off_mesh = reach.take(self._cells(gaze.shape)) == 0

    def blank(self) -> MetricValues:
        return MetricValues(np.full((len(self.gaze.points), len(MEASURED)), np.nan))

    def static(self, prediction: Prediction, size: Shape) -> MetricValues:
        """Every fixation against the map of the whole viewing."""
        marks, density = self.blank(), as_density(prediction.values, size)
        self._mark(marks, np.arange(len(self.gaze.points)), density, prediction.is_density)
        if not prediction.is_density:
            marks.evidence = self._evidence(prediction.values, np.s_[:])
        whole = distribution.compare(density, self._everyone(size))
        marks.per_viewer = whole + self.influence.on_model(prediction.values)
        return marks

    def by_history(
        self, prediction: Prediction, marks: MetricValues, rows: Ints, size: Shape
    ) -> None:
        """Each of these fixations against the map that follows the real ones before it."""
        found = []
        for row in rows[:, None]:
            values = prediction.values_given(self._histories[row[0]])
            coarse = resample(values, self.gaze.grid)
            self._mark(marks, row, as_density(values, size), prediction.is_density, coarse)
            if not prediction.is_density:
                found.append(self._evidence(coarse, row))
        marks.evidence = Evidence.joined(found) if found else None

    def some(self, marks: MetricValues, rows: Ints, density: Floats) -> None:
        """These fixations against a density."""
        self._mark(marks, rows, density, is_density=True)

    @cached_property
    def _histories(self) -> list[Floats]:
        """The fixations before each one that is scored."""
        return [path.points[:n] for path in self._scanpaths for n in np.flatnonzero(path.is_target)]

    def _evidence(self, values: Floats, rows: Ints | slice) -> Evidence:
        grid = self.gaze.grid
        return evidence(resample(values, grid), self._centre_lift, self._cells(grid)[rows])

    def _mark(
        self,
        marks: MetricValues,
        rows: Ints,
        density: Floats,
        is_density: bool,
        for_kim: Floats | None = None,
    ) -> None:
        """`for_kim` is a smaller copy of the map, for the costliest metric."""
        kim_map = density if for_kim is None else for_kim
        size, kim_size = density.shape[:2], kim_map.shape[:2]
        cells = self._cells(size)[rows]
        accuracy = self._accuracy_px * kim_size[1] / self.gaze.shape[1]
        normalised, chance = normalised_chance_adjusted(
            kim_map, self._cells(kim_size)[rows], accuracy, self._foreground(kim_size)
        )
        normalised[self.is_off_mesh[rows]] = np.nan
        measured = {
            "nss": fixation.nss(density, cells),
            "auc": fixation.auc(density, cells),
            "shuffled_auc": fixation.auc(density, cells, self._negatives(size)),
            "chance_adjusted": fixation.chance_adjusted(density, cells),
            "normalised_chance_adjusted": normalised,
            "foreground_chance": np.float64(chance),
        }
        if is_density:
            measured["log_likelihood"] = fixation.log_likelihood(density, cells)
        for name, scores in measured.items():
            marks.per_fixation[rows, MEASURED.index(name)] = scores


def human_map(gaze: StimulusGaze, rows: Ints | slice, size: Shape, sigma_deg: float) -> Floats:
    points = gaze.points[rows]
    return distribution.fixation_density(points, sigma_deg, size, gaze.shape, gaze.viewing)
