"""The visual field, divided into rings and sectors around the current gaze."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from foveate.core.arrays import Floats, Ints
from foveate.core.display import Origin, ViewingGeometry
from foveate.core.errors import FoveateError, UsageError

PUBLISHED_RADII_DEG = (5.3, 7.3, 9.0, 11.1, 14.3)


@dataclass(frozen=True)
class Regions:
    """Rings between `radii_deg` (the last has no outer edge), each cut into equal `sectors`.

    Sector 0 is centred on rightwards, and the others follow anticlockwise on the screen.
    """

    radii_deg: tuple[float, ...] = ()
    sectors: int = 1

    def __post_init__(self) -> None:
        if not all(inner < outer for inner, outer in pairwise((0, *self.radii_deg, np.inf))):
            raise UsageError(f"Ring radii must be above 0 and increase, unlike {self.radii_deg}.")
        if self.sectors < 1:
            raise UsageError("There must be at least one sector.")

    @classmethod
    def of_equal_counts(cls, saccades_deg: Floats, rings: int, sectors: int = 1) -> "Regions":
        """Rings that each hold as many saccade targets, by the rule of Kubota et al. (2012)."""
        radii = np.quantile(saccades_deg, np.arange(1, rings) / rings)
        if (np.diff(radii, prepend=0) <= 0).any():
            raise FoveateError(
                f"These {len(saccades_deg)} saccades have too few lengths for {rings} rings. "
                "Ask for fewer rings."
            )
        return cls(tuple(radii.tolist()), sectors)

    @property
    def rings(self) -> int:
        return len(self.radii_deg) + 1

    def __len__(self) -> int:
        return self.rings * self.sectors

    def locate(self, viewing: ViewingGeometry, gaze: Origin, x: Floats, y: Floats) -> Ints:
        """The number of each point's region, counted ring by ring. The arguments broadcast."""
        eccentricity_deg = viewing.angle_deg(gaze, x, y)
        region = np.zeros(eccentricity_deg.shape, np.int16)
        for radius in self.radii_deg:
            region += eccentricity_deg >= radius
        if self.sectors == 1:
            return region
        across, down = viewing.px_per_deg_xy
        turns = np.arctan2((gaze[1] - y) / down, (x - gaze[0]) / across) / (2 * np.pi)
        sector = np.floor(turns * self.sectors + 0.5).astype(np.int16) % self.sectors
        return region * self.sectors + sector
