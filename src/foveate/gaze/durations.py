"""How long each fixation lasts: log-normal, with a median that depends on the path."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.grid import lookup
from foveate.gaze.next_fixation import SimulatedObserver

FEATURES = 6
PRIOR_FIXATIONS = 30
"""How many fixations the starting weights are worth."""


def duration_features(viewer: SimulatedObserver, path: Floats) -> Floats:
    """A row for each point after the start: its number, its pull, and the saccades around it."""
    steps_deg = np.diff(path, axis=0) / viewer.scene.viewing.px_per_deg_xy
    length_deg = np.hypot(*steps_deg.T) + 0.1
    heading = steps_deg / length_deg[:, None]
    following = np.vstack([heading, [0, 0]])[1:]
    columns = [
        np.ones(len(heading)),
        1 / np.arange(1, len(path)),
        lookup(viewer.log_density, path[1:], viewer.scene.shape) / 2,
        np.log(length_deg) - 1,
        np.append(np.log(length_deg) - 1, 0)[1:],
        (heading * following).sum(axis=1),
    ]
    return np.column_stack(columns)


@dataclass(frozen=True)
class DurationWeights:
    log_median: Floats
    """(FEATURES,), giving the log of milliseconds."""
    log_spread: Floats
    """(1,): the standard deviation about it."""

    def draw(self, viewer: SimulatedObserver, path: Floats, rng: np.random.Generator) -> Floats:
        return rng.lognormal(duration_features(viewer, path) @ self.log_median, self.log_spread)

    def adapted(
        self, features: Sequence[Floats], durations_ms: Sequence[Floats]
    ) -> "DurationWeights":
        """A ridge regression that starts from these weights. Unknown durations are left out."""
        duration_ms = np.concatenate(durations_ms)
        known = np.isfinite(duration_ms) & (duration_ms > 0)
        rows = np.vstack(features)[known]
        error = np.log(duration_ms[known]) - rows @ self.log_median
        change = np.linalg.solve(rows.T @ rows + PRIOR_FIXATIONS * np.eye(FEATURES), rows.T @ error)
        squares = np.square(error - rows @ change).sum() + PRIOR_FIXATIONS * self.log_spread**2
        return DurationWeights(
            self.log_median + change, np.sqrt(squares / (len(rows) + PRIOR_FIXATIONS))
        )
