"""Fitting what follows the network: the map's mix, the saccades and the durations.

Photographs set the weights, and each other kind of picture adds its own change to them.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from deep_readout import later_targets
from deep_saccades import trained_saccades

from foveate import Study
from foveate.gaze import durations
from foveate.gaze.conditional_logit import Choices, most_likely, variances
from foveate.gaze.durations import DurationWeights, duration_features
from foveate.gaze.next_fixation import READING_CUES, SimulatedObserver
from foveate.gaze.static_density import BLURS_DEG, FEATURES, FLOORS, SceneFeatures
from foveate.models.deep.observer_parameters import FIRMNESS, KindChanges, ObserverParameters

KINDS = PHOTOGRAPH, ADVERT, PAGE, RENDER = range(4)
HABIT_SHARES = {"osie-train": 0.6, "eyecrowd": 0.15, "scenes": 0.25}
"""How much each study of photographs counts in the viewer that the model assumes."""
KIND_FEATURES = np.flatnonzero(FIRMNESS == 1)
"""Those whose weights a kind may change: all but the tastes for content."""
READING = list(range(-READING_CUES, 0))
PAGE_CUES = [0, 2, 3, 4, 6, 7, 8, 9, 12, 16, 20, 22, *READING]
RENDER_BLUR = 0.85
"""On a render, this much weight moves from the sharpest map to that of 1.5°. Chosen on SAL3D."""

Scenes = Sequence[tuple[Study, str, SceneFeatures]]


def fit_photographs(photographs: Mapping[str, Scenes]) -> ObserverParameters:
    attraction = _attraction(photographs)
    rng = np.random.default_rng(0)
    alternatives, rows, durations_ms = [], [], []
    for source, scenes in photographs.items():
        own = []
        for study, name, scene in scenes:
            viewer = SimulatedObserver(scene, scene.log_density(attraction))
            paths = study.scanpaths(name)
            own.append([part.astype(np.float16) for part in viewer.alternatives(paths, 200, rng)])
            for path in paths:
                if rng.random() < HABIT_SHARES[source]:
                    points = np.vstack([scene.viewing.start, path.points])
                    rows.append(duration_features(viewer, points))
                    durations_ms.append(path.duration_ms)
        alternatives.append(tuple(map(np.concatenate, zip(*own, strict=True))))
    saccades = trained_saccades(alternatives, [HABIT_SHARES[source] for source in photographs])
    typical = DurationWeights(np.log(200) * np.eye(durations.FEATURES)[0], np.array([0.5]))
    by_kind = KindChanges(
        *(np.zeros((len(KINDS), len(each)), np.float32) for each in (attraction, saccades.last))
    )
    by_kind.attraction[RENDER, [0, BLURS_DEG.index(1.5) * len(FLOORS)]] = -RENDER_BLUR, RENDER_BLUR
    return ObserverParameters(attraction, saccades, typical.adapted(rows, durations_ms), by_kind)


def _attraction(photographs: Mapping[str, Scenes]) -> np.ndarray:
    choices = []
    for source, scenes in photographs.items():
        own = [scene.choices(later_targets(study, name)) for study, name, scene in scenes]
        gain = HABIT_SHARES[source] * 100_000 / sum(each.count for each in own)
        choices += [replace(c, chosen=c.chosen * gain, per_set=c.per_set * gain) for c in own]
    prior = np.eye(FEATURES)[0]
    # Tastes for content are the readout's job; here they are left for `fit`.
    precision = 100 * FIRMNESS**4 * variances(choices, prior)
    return most_likely(choices, prior, precision).astype(np.float32)


def with_map_of(
    kind: int, scenes: Scenes, parameters: ObserverParameters, free: Sequence[int], firmness: float
) -> ObserverParameters:
    """With the weights of the features `free` changed for this kind."""
    changes = parameters.by_kind.attraction
    problems = (
        (scene.choices(later_targets(study, name)), scene.kinds) for study, name, scene in scenes
    )
    changes = _changed(changes, kind, problems, parameters.attraction, free, firmness)
    return replace(parameters, by_kind=replace(parameters.by_kind, attraction=changes))


def with_page_saccades(scenes: Scenes, parameters: ObserverParameters) -> ObserverParameters:
    rng, saccades = np.random.default_rng(0), parameters.saccades

    def choices(study: Study, name: str, scene: SceneFeatures) -> Choices:
        return saccades.choices(
            *parameters.viewer(scene).alternatives(study.scanpaths(name), 999, rng)
        )

    problems = ((choices(*each), each[2].kinds) for each in scenes)
    changes = _changed(parameters.by_kind.saccades, PAGE, problems, saccades.last, PAGE_CUES, 50)
    # The gaze on adverts has no order, so their text is taken to be read as a page's is.
    changes[ADVERT, READING] = changes[PAGE, READING]
    return replace(parameters, by_kind=replace(parameters.by_kind, saccades=changes))


def _changed(
    changes: np.ndarray,
    kind: int,
    problems: Iterable[tuple[Choices, np.ndarray]],
    shared: np.ndarray,
    free: Sequence[int],
    firmness: float,
) -> np.ndarray:
    """A picture takes a kind's change only as far as it is of that kind, and so does the fit."""
    narrowed = []
    for choices, kinds in problems:
        given = choices.given(shared + kinds @ changes)
        features, chosen = kinds[kind] * given.features[:, free], kinds[kind] * given.chosen[free]
        narrowed.append(replace(given, features=features, chosen=chosen))
    none, changes = np.zeros(len(free)), changes.copy()
    changes[kind, free] += most_likely(narrowed, none, firmness * variances(narrowed, none))
    return changes
