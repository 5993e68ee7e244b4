"""The saccades made on one stimulus."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foveate.core.arrays import Bools, Floats, Ints
from foveate.core.display import ViewingGeometry
from foveate.core.scanpath import Scanpath


@dataclass(frozen=True)
class Saccades:
    """A row for each saccade that ends on a target, scanpath by scanpath."""

    origins: Floats
    targets: Floats
    index: Ints
    """The number of the fixation that each one leads to."""
    scanpath: Ints
    """The place of each one's scanpath in the list that it came from."""
    length_deg: Floats

    @classmethod
    def of(cls, scanpaths: Sequence[Scanpath], viewing: ViewingGeometry) -> "Saccades":
        origins = np.vstack([path.origins(viewing.start)[path.is_target] for path in scanpaths])
        targets = np.vstack([path.targets for path in scanpaths])
        index = np.concatenate([path.index[path.is_target] for path in scanpaths])
        counts = [path.is_target.sum() for path in scanpaths]
        length_deg = viewing.angle_deg(origins.T, targets[:, 0], targets[:, 1])
        return cls(origins, targets, index, np.repeat(np.arange(len(counts)), counts), length_deg)

    def where(self, keep: Bools | Ints) -> "Saccades":
        return Saccades(*(column[keep] for column in vars(self).values()))

    def __len__(self) -> int:
        return len(self.index)
