"""Fitting Kubota's weights to a study: many fits in one pass over the stimuli."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from foveate.core.arrays import Bools, Floats
from foveate.core.errors import FoveateError, UsageError
from foveate.core.scanpath import Observations
from foveate.gaze.ring_regression import POSITIVES, gram_matrices, solve
from foveate.gaze.saccades import Saccades
from foveate.gaze.visual_field import PUBLISHED_RADII_DEG, Regions
from foveate.image.scrolling import by_screen
from foveate.models.feature_maps import kubota_features
from foveate.runtime.cache import caching
from foveate.runtime.jobs import run_jobs

MAX_REGIONS = 1024
MIN_SACCADES_PER_REGION = 5


@dataclass(frozen=True)
class RingWeights:
    regions: Regions
    divided: Floats
    """(regions, features)."""
    undivided: Floats
    """(features,): the fit with a single region."""
    distance_only: Floats
    """(regions,): the fit with no features, a control for the preference for short saccades."""


@dataclass(frozen=True)
class FitPlan:
    """How to divide the visual field, and which saccades to learn from."""

    rings: int | Sequence[float] | str = 6
    sectors: int = 1
    first_saccades: int | None = None
    scanpaths: Mapping[str, Bools] | None = None
    """For each stimulus, which of its scanpaths to use; all by default."""

    def __post_init__(self) -> None:
        if isinstance(self.rings, str) and self.rings != "published":
            raise UsageError(f'rings is a count, radii or "published", not {self.rings!r}.')
        count = self.rings if isinstance(self.rings, int) else self.regions(np.empty(0)).rings
        if not (count >= 1 and 1 <= count * self.sectors <= MAX_REGIONS):
            raise UsageError(f"Rings times sectors must be from 1 to {MAX_REGIONS}.")
        if self.first_saccades is not None and self.first_saccades < 1:
            raise UsageError("first_saccades must be 1 or more.")

    def choose(self, name: str, saccades: Saccades) -> Bools:
        early = saccades.index < (self.first_saccades or np.inf)
        return early if self.scanpaths is None else early & self.scanpaths[name][saccades.scanpath]

    def regions(self, lengths_deg: Floats) -> Regions:
        if isinstance(self.rings, int):
            return Regions.of_equal_counts(lengths_deg, self.rings, self.sectors)
        radii = PUBLISHED_RADII_DEG if isinstance(self.rings, str) else self.rings
        return Regions(tuple(map(float, radii)), self.sectors)


def study_saccades(study: Observations) -> dict[str, Saccades]:
    """Each stimulus's saccades, numbered from 0 wherever the study's own numbers start."""
    found = {name: Saccades.of(study.scanpaths(name), study.viewing(name)) for name in study.names}
    first = min(int(saccades.index.min()) for saccades in found.values())
    for saccades in found.values():
        saccades.index[:] -= first
    return found


def fit_weights(study: Observations, plans: Sequence[FitPlan], seed: int) -> list[RingWeights]:
    saccades = study_saccades(study)
    rng = np.random.default_rng(seed)
    regions, counts = zip(*(_prepare(plan, saccades, rng) for plan in plans), strict=True)

    def grams_of(numbered: tuple[int, str]) -> dict[int, Floats]:
        number, name = numbered
        image = study.stimulus(name)
        features = np.ascontiguousarray(by_screen(image, kubota_features).transpose(1, 2, 0))
        own_rng = np.random.default_rng([seed, number])
        grams = {}
        for n, plan in enumerate(plans):
            if counts[n][number]:
                chosen = np.flatnonzero(plan.choose(name, saccades[name]))
                drawn = saccades[name].where(
                    np.resize(own_rng.permutation(chosen), counts[n][number])
                )
                grams[n] = gram_matrices(
                    features, drawn, regions[n], image.shape, image.viewing, own_rng
                )
        return grams

    totals: dict[int, Floats] = {}
    with caching():
        for grams in run_jobs("Fitting", grams_of, list(enumerate(saccades)), dict[int, Floats]):
            totals |= {n: gram + totals.get(n, 0) for n, gram in grams.items()}
    return [_solve(regions[n], totals[n]) for n in range(len(plans))]


def _prepare(
    plan: FitPlan, saccades: Mapping[str, Saccades], rng: np.random.Generator
) -> tuple[Regions, list[int]]:
    """The plan's regions, and how many of the positive samples come from each stimulus."""
    lengths = [found.length_deg[plan.choose(name, found)] for name, found in saccades.items()]
    everyone = np.concatenate(lengths)
    rings = plan.rings if isinstance(plan.rings, int) else plan.regions(everyone).rings
    if len(everyone) < (needed := MIN_SACCADES_PER_REGION * rings * plan.sectors):
        raise FoveateError(
            f"{len(everyone)} saccades are too few for {rings * plan.sectors} regions, which need "
            f"{needed}. Use fewer rings or sectors, or more saccades."
        )
    shares = np.array([len(some) for some in lengths]) / len(everyone)
    return plan.regions(everyone), rng.multinomial(POSITIVES, shares).tolist()


def _solve(regions: Regions, grams: Floats) -> RingWeights:
    whole = grams.sum(axis=0, keepdims=True)
    if whole[0, -1, -1] == whole[0, -2, -2]:
        raise FoveateError(
            "Kubota's fit needs places more than 4° from each fixation, and these stimuli are too "
            "small to have any. Check the display in study.toml."
        )
    features, constant = slice(0, -2), slice(-2, -1)
    divided, undivided = solve(grams, features), solve(whole, features)[0]
    return RingWeights(regions, divided, undivided, solve(grams, constant)[:, 0])
