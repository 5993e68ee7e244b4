"""What differs between labs and kinds of picture in the deep model, and how a study adapts it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from foveate.core.arrays import Floats
from foveate.core.image import Image
from foveate.core.scanpath import Observations
from foveate.gaze.conditional_logit import Choices, adapted
from foveate.gaze.durations import DurationWeights, duration_features
from foveate.gaze.next_fixation import SaccadeWeights, SimulatedObserver
from foveate.gaze.static_density import CONTENT_MAPS, FEATURES, LAYOUT_MAPS, SceneFeatures
from foveate.runtime.cache import caching
from foveate.runtime.jobs import run_jobs

# A hundred weights gain nothing from more than these, and memory stays bounded.
MAX_STIMULI = 400
MAX_SACCADES = 12_000
FIRMNESS = np.repeat([1, 30, 1], [FEATURES - CONTENT_MAPS - LAYOUT_MAPS, CONTENT_MAPS, LAYOUT_MAPS])
"""A taste for some content shows only over many pictures, however many fixations each has."""

Result = TypeVar("Result")


@dataclass(frozen=True)
class KindChanges:
    """What each kind of picture adds to the weights, a row for each. `fit` leaves these alone."""

    attraction: Floats
    saccades: Floats
    """To the `last` weights."""


@dataclass(frozen=True)
class ObserverParameters:
    attraction: Floats
    saccades: SaccadeWeights
    durations: DurationWeights
    by_kind: KindChanges

    def viewer(self, scene: SceneFeatures) -> SimulatedObserver:
        attraction = self.attraction + scene.kinds @ self.by_kind.attraction
        return SimulatedObserver(scene, scene.log_density(attraction))

    def saccades_on(self, scene: SceneFeatures) -> SaccadeWeights:
        return replace(self.saccades, last=self.saccades.last + scene.kinds @ self.by_kind.saccades)

    def adapted(
        self, study: Observations, scene_of: Callable[[Image], SceneFeatures], seed: int
    ) -> "ObserverParameters":
        rng = np.random.default_rng(seed)
        names = [study.names[n] for n in rng.permutation(len(study.names))[:MAX_STIMULI]]

        def over_stimuli(
            task: str, work: Callable[[str, SceneFeatures], Result]
        ) -> Iterable[Result]:
            kind = work.__annotations__["return"]
            return run_jobs(
                task, lambda name: work(name, scene_of(study.stimulus(name))), names, kind
            )

        def places(name: str, scene: SceneFeatures) -> Choices:
            choices = scene.choices(np.vstack([path.targets for path in study.scanpaths(name)]))
            return choices.given(scene.kinds @ self.by_kind.attraction)

        def moves(name: str, scene: SceneFeatures) -> tuple[Choices, Floats, Floats]:
            own_rng = np.random.default_rng([seed, names.index(name)])
            viewer, paths = static.viewer(scene), study.scanpaths(name)
            cues, offset = viewer.alternatives(paths, MAX_SACCADES // len(names), own_rng)
            start = scene.viewing.start
            rows = [duration_features(viewer, np.vstack([start, p.points])) for p in paths]
            targets = np.concatenate([path.is_target for path in paths])
            duration_ms = np.concatenate([path.duration_ms for path in paths])
            choices = self.saccades.choices(cues, offset).given(scene.kinds @ self.by_kind.saccades)
            return choices, np.vstack(rows)[targets], duration_ms[targets]

        with caching():
            seen = list(over_stimuli("Fitting the map", places))
            static = replace(self, attraction=adapted(seen, self.attraction, FIRMNESS))
            del seen
            choices, rows, durations_ms = zip(*over_stimuli("Fitting saccades", moves), strict=True)
        saccades = replace(self.saccades, last=adapted(choices, self.saccades.last))
        durations = self.durations.adapted(rows, durations_ms)
        return replace(static, saccades=saccades, durations=durations)
