"""Sequences of fixations, and what a model needs of a study to learn from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from foveate.core.arrays import Bools, Floats, Ints
from foveate.core.display import Point, ViewingGeometry
from foveate.core.image import Image
from foveate.core.training_set import TrainingSet
from foveate.core.viewer_kinds import ViewerKind


@dataclass(frozen=True, eq=False)
class Scanpath:
    """One viewer's fixations on one stimulus, oldest first, without the start point.

    Examples
    --------
    >>> (path,) = fv.Prediction(np.ones((60, 80))).sample(1, 5, rng=0)
    >>> path.points.shape
    (5, 2)
    """

    subject: str
    points: Floats
    """(fixations, 2): x and y in stimulus pixels. On a mesh, (fixations, 3) in its own units."""
    duration_ms: Floats
    """NaN where unknown."""
    index: Ints
    """Each fixation's number; the first saccade leads to number 0."""
    is_target: Bools
    """False where a fixation is history only: off the stimulus, or begun before it appeared."""
    viewers: ViewerKind = field(default="people", kw_only=True)
    """Whose gaze it is, so that a figure can say so."""

    @property
    def x(self) -> Floats:
        return self.points[:, 0]

    @property
    def y(self) -> Floats:
        return self.points[:, 1]

    @property
    def targets(self) -> Floats:
        return self.points[self.is_target]

    def origins(self, start: Point) -> Floats:
        """Where the eye was before each fixation."""
        return np.vstack([start, self.points])[:-1]

    def __len__(self) -> int:
        return len(self.points)

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.points, dtype=dtype, copy=copy)


class Observations(Protocol):
    """Stimuli with the gaze recorded on them. A Study is one."""

    @property
    def names(self) -> Sequence[str]: ...

    def stimulus(self, name: str) -> Image: ...

    def viewing(self, name: str) -> ViewingGeometry: ...

    def scanpaths(self, name: str) -> Sequence[Scanpath]: ...

    @property
    def training_set(self) -> TrainingSet: ...
